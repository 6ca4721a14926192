import type { IndexVerdict, Verification, VerifyOptions } from '../api/verification'
import type { Range } from '../model/plan'
import type { Task } from '../model/task'
import { SAMPLE_SIZE, wrongIn } from '../summaries/verification'
import { compareCounts, type Counts } from './counts'
import { toDifference } from './differences'
import type { History } from './history'
import type { IndexUnderCheck, Suspect, Verdict } from './index-under-check'
import { compareSample, compareSlice, confidenceOf, inSlice } from './partial'
import { Rechecker } from './recheck'
import type { VerifySession } from './session'
import { compareTotals } from './totals'
import { compareWhole, type SourcePage } from './whole'

const MOST_RANGES = 100

export interface IndexComparison {
  task: Task
  verification: Verification
  verdict: IndexVerdict
  subject: IndexUnderCheck
  session: VerifySession
  history: History
  rangesOf(dataset: string): Range[] | undefined
  /** The verdict has changed. */
  changed(): void
}

/** Counts both sides, and notes the counts. */
export async function recount(
  subject: IndexUnderCheck,
  session: VerifySession,
  verdict: IndexVerdict,
): Promise<Counts> {
  const counts = await compareCounts(subject, session)
  verdict.sourceCount = counts.source
  verdict.targetCount = counts.target
  return counts
}

export async function checkTotals(
  task: Task,
  subject: IndexUnderCheck,
  session: VerifySession,
  verdict: IndexVerdict,
): Promise<void> {
  verdict.totals = await compareTotals(subject, session, {
    sources: session.ends.sources,
    zoned: task.timeZone !== undefined,
  })
}

/** Counts that differ are put down to writes under way only if there were some. A slice has no counts. */
export function outcomeOf(
  verdict: IndexVerdict,
  counts: Counts | undefined,
  level: VerifyOptions['level'],
): IndexVerdict['outcome'] {
  if (wrongIn(verdict) > 0 || verdict.totals?.some(({ agree }) => !agree)) return 'differ'
  if (verdict.problem) return 'failed'
  if (!counts || counts.outcome === 'agree') return 'agree'
  if (counts.quiet) return 'differ'
  return level === 'full' ? 'agree' : 'changing'
}

/** Verifies one index to the depth that the options ask for, and fills in its verdict. */
export async function examine(examination: IndexComparison): Promise<void> {
  const { task, verification, verdict, subject, session, history, changed } = examination
  const { id, options } = verification
  const { destination } = subject
  const rechecker = new Rechecker(subject, session)
  let kept = 0
  const list = (verdicts: Verdict[]): void => {
    if (verdicts.length === 0) return
    const wrong = verdicts.filter(({ kind }) => kind !== 'kept')
    kept += verdicts.length - wrong.length
    const differences = wrong.map((one) => toDifference(one, verdict.index, options.mask))
    for (const { kind } of history.add(id, differences)) verdict[kind]++
    changed()
  }
  const settle = async (suspects: Suspect[], pages?: SourcePage[]): Promise<void> => {
    for (const batch of rechecker.batches(suspects)) {
      const verdicts = await rechecker.settle(batch)
      if (pages) noteRanges(verdict, verdicts, pages)
      list(verdicts)
    }
  }
  const whole = (idsOnly: boolean): Promise<number> => {
    const progress = history.progress.get(id)
    return compareWhole(subject, session, {
      folder: history.folder(id),
      idsOnly,
      expectedRows: Math.max(verdict.sourceCount ?? 0, verdict.targetCount ?? 0),
      progress: progress?.index === verdict.index ? progress : undefined,
      save: (reached) => history.progress.put(id, { ...reached, index: verdict.index }),
      settle,
      list,
    })
  }

  // The servers work out their totals while this thread compares.
  const summed = options.level !== 'counts' && !options.slice && !subject.options.incomplete
  const totals = summed ? checkTotals(task, subject, session, verdict) : Promise.resolve()
  // Its failure is thrown where it is awaited, unless the comparison has failed first.
  totals.catch(() => undefined)
  let counts: Counts | undefined
  if (options.slice) {
    await destination.refresh()
    verdict.compared = await compareSlice(subject, session, options.slice, examination.rangesOf, { settle, list })
  } else {
    counts = await recount(subject, session, verdict)
    changed()
    if (options.level === 'full') verdict.compared = await whole(false)
    else if (counts.outcome === 'differ' || counts.rejected > 0) await whole(true)
  }
  verdict.kept = kept
  if (options.level === 'sample' && !options.slice) {
    const before = wrongIn(verdict)
    verdict.compared = await compareSample(subject, session, options.sampleSize ?? SAMPLE_SIZE, settle)
    verdict.confidence = confidenceOf(verdict.compared, verdict.targetCount ?? 0, wrongIn(verdict) - before)
  }
  for await (const page of destination.audit?.misrouted() ?? []) {
    const copies = page.filter((copy) => inSlice(copy.id, options.slice))
    list(copies.map((copy) => ({ ...subject.suspect(copy.id), ...copy, kind: 'misrouted' })))
    // A copy may have passed for the document itself.
    await settle([...new Set(copies.map((copy) => copy.id))].map((one) => subject.suspect(one)))
  }
  Object.assign(verdict, history.tally(id, verdict.index))
  await totals
  if (counts?.outcome === 'differ' && wrongIn(verdict) === 0) counts = await recount(subject, session, verdict)
  // Fails if the name has passed to another index meanwhile.
  else if (options.level !== 'counts') await destination.refresh()
  // A remark on the result, which stands without it. Of several slices, the first makes it.
  if (!options.slice?.index) {
    const fields = await destination.unsearchable?.(options.level === 'full').catch(() => undefined)
    verdict.unsearchable = fields?.length ? fields : undefined
  }
  verdict.outcome = outcomeOf(verdict, counts, options.level)
}

/** Only the server can order keys, so an extra document is placed in a range only if its key is a number. */
function noteRanges(verdict: IndexVerdict, verdicts: Verdict[], pages: SourcePage[]): void {
  const ranges = (verdict.ranges ??= [])
  for (const { kind, page, dataset, rowKey } of verdicts) {
    if (kind !== 'missing' && kind !== 'extra') continue
    const holds = ({ table, from, to }: SourcePage): boolean =>
      table === dataset?.label && Number(from) <= Number(rowKey) && Number(rowKey) <= Number(to)
    const found = page === undefined ? pages.find(holds) : pages[page]
    if (!found) continue
    const { table, from, to, rows } = found
    let range = ranges.find((one) => one.table === table && one.from === from)
    if (!range && ranges.length < MOST_RANGES) ranges.push((range = { table, from, to, source: rows, target: rows }))
    if (range) range.target += kind === 'extra' ? 1 : -1
  }
}
