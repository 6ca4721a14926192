import type { Difference, IndexVerdict, Verification } from '../api/verification'
import type { Range } from '../plan/plan'
import type { Task } from '../task/schema'
import { compareCounts } from './counts'
import type { History, StoredDifference } from './history'
import { compareSample, compareSlice, confidenceOf } from './partial'
import { RECHECK_BATCH, Rechecker, type Verdict } from './recheck'
import type { Subject, Suspect } from './subject'
import { compareTotals } from './totals'
import { compareWhole, type SourcePage } from './whole'
import type { Workbench } from './workbench'

export const SAMPLE_SIZE = 3000
export const MASK = '"•••"'
const MOST_RANGES = 100

export interface Examination {
  task: Task
  verification: Verification
  verdict: IndexVerdict
  subject: Subject
  bench: Workbench
  history: History
  rangesOf(feed: string): Range[] | undefined
  /** The verdict has changed. */
  changed(): void
}

export function maskFields(fields: Difference['fields']): Difference['fields'] {
  return fields?.map(({ path, expected, found }) => ({ path, expected: expected && MASK, found: found && MASK }))
}

export function toDifference(verdict: Verdict, index: string, mask = false): Omit<StoredDifference, 'n'> {
  const { kind, id, feed, slot, fields } = verdict
  return { kind, index, id, table: feed?.label, feed: feed?.id, key: slot, fields: mask ? maskFields(fields) : fields }
}

export function wrongIn(verdict: IndexVerdict): number {
  return verdict.missing + verdict.different + verdict.extra + verdict.unverified
}

/** Counts both sides, and notes the outcome as far as the counts and the listed differences tell it. */
export async function recount(
  subject: Subject,
  bench: Workbench,
  verdict: IndexVerdict,
): Promise<IndexVerdict['outcome']> {
  const { source, target, outcome } = await compareCounts(subject, bench)
  verdict.sourceCount = source
  verdict.targetCount = target
  return outcome
}

export async function checkTotals(
  task: Task,
  subject: Subject,
  bench: Workbench,
  verdict: IndexVerdict,
): Promise<boolean> {
  verdict.totals = await compareTotals(subject, bench, {
    sources: bench.ends.sources,
    zoned: task.timeZone !== undefined,
  })
  return verdict.totals.every((check) => check.agree)
}

/** Verifies one index to the depth that the options ask for, and fills in its verdict. */
export async function examine(examination: Examination): Promise<void> {
  const { task, verification, verdict, subject, bench, history, changed } = examination
  const { id, options } = verification
  const rechecker = new Rechecker(subject, bench)
  const settle = async (suspects: Suspect[], pages?: SourcePage[]): Promise<void> => {
    // Each batch costs a table without a key a few scans, so those go all at once.
    const size = suspects.some((suspect) => subject.feedsToScan(suspect).length > 0) ? Infinity : RECHECK_BATCH
    for (let at = 0; at < suspects.length; at += size) {
      const verdicts = await rechecker.settle(suspects.slice(at, at + size))
      history.add(
        id,
        verdicts.map((one) => toDifference(one, verdict.index, options.mask)),
      )
      for (const one of verdicts) verdict[one.kind]++
      if (pages) noteRanges(verdict, verdicts, pages)
      changed()
    }
  }
  const whole = (idsOnly: boolean): Promise<number> => {
    const progress = history.progress.get(id)
    return compareWhole(subject, bench, {
      folder: history.folder(id),
      idsOnly,
      expectedRows: Math.max(verdict.sourceCount ?? 0, verdict.targetCount ?? 0),
      progress: progress?.index === verdict.index ? progress : undefined,
      save: (reached) => history.progress.put(id, { ...reached, index: verdict.index }),
      settle,
    })
  }

  verdict.owned = subject.destination.owned
  // The servers work out their totals while this thread compares.
  const summed = options.level !== 'counts' && !options.slice
  const totals = summed ? checkTotals(task, subject, bench, verdict) : Promise.resolve(true)
  // Its failure is thrown where it is awaited, unless the comparison has failed first.
  totals.catch(() => undefined)
  let counts: IndexVerdict['outcome'] = 'agree'
  if (options.slice) {
    await subject.destination.refresh()
    verdict.compared = await compareSlice(subject, bench, options.slice, examination.rangesOf, settle)
  } else {
    counts = await recount(subject, bench, verdict)
    changed()
    if (options.level === 'full') verdict.compared = await whole(false)
    else if (counts === 'differ') await whole(true)
    if (options.level === 'sample') {
      const before = wrongIn(verdict)
      verdict.compared = await compareSample(subject, bench, options.sampleSize ?? SAMPLE_SIZE, settle)
      verdict.confidence = confidenceOf(verdict.compared, verdict.targetCount ?? 0, wrongIn(verdict) - before)
    }
  }
  Object.assign(verdict, history.tally(id, verdict.index))
  const totalsAgree = await totals
  if (wrongIn(verdict) > 0 || !totalsAgree) verdict.outcome = 'differ'
  else verdict.outcome = counts === 'agree' || options.level === 'full' ? 'agree' : 'changing'
}

/** Only the server can order keys, so an extra document is placed in a range only if its key is a number. */
function noteRanges(verdict: IndexVerdict, verdicts: Verdict[], pages: SourcePage[]): void {
  const ranges = (verdict.ranges ??= [])
  for (const { kind, page, feed, slot } of verdicts) {
    if (kind !== 'missing' && kind !== 'extra') continue
    const holds = ({ table, from, to }: SourcePage): boolean =>
      table === feed?.label && Number(from) <= Number(slot) && Number(slot) <= Number(to)
    const found = page === undefined ? pages.find(holds) : pages[page]
    if (!found) continue
    const { table, from, to, rows } = found
    let range = ranges.find((one) => one.table === table && one.from === from)
    if (!range && ranges.length < MOST_RANGES) ranges.push((range = { table, from, to, source: rows, target: rows }))
    if (range) range.target += kind === 'extra' ? 1 : -1
  }
}
