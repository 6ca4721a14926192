import type { VerifyOptions } from '../api/verification'
import type { Range } from '../model/plan'
import type { IndexUnderCheck, VerifyEnvironment, Suspect, Verdict } from './index-under-check'
import { RECHECK_BATCH } from './recheck'
import { bucketOf } from './spill'

type Settle = (suspects: Suspect[]) => Promise<void>

/** Compares documents drawn at random from the index. Gives how many. Missing ones show in the counts. */
export async function compareSample(
  subject: IndexUnderCheck,
  around: VerifyEnvironment,
  size: number,
  settle: Settle,
): Promise<number> {
  const ids = (await subject.destination.sample?.(size)) ?? (await drawFromScan(subject, around, size))
  for (let at = 0; at < ids.length; at += RECHECK_BATCH) {
    const part = ids.slice(at, at + RECHECK_BATCH)
    await settle(part.map((id) => subject.suspect(id)))
    await around.pass(part.length)
  }
  return ids.length
}

/** Reservoir sampling. */
async function drawFromScan(subject: IndexUnderCheck, around: VerifyEnvironment, size: number): Promise<string[]> {
  const drawn: string[] = []
  let seen = 0
  for await (const page of subject.destination.scan({ idsOnly: true })) {
    around.signal.throwIfAborted()
    for (const { id } of page) {
      const place = seen < size ? seen : Math.floor(Math.random() * (seen + 1))
      if (place < size) drawn[place] = id
      seen++
    }
  }
  return drawn
}

/** What a sample proves, by the rule of three. */
export function confidenceOf(compared: number, total: number, wrong: number): string {
  const count = compared.toLocaleString('en')
  const percent = (share: number): string => `${Number((100 * share).toPrecision(2))}%`
  if (compared >= total) return `All ${count} documents of the index were compared.`
  if (wrong > 0)
    return `${wrong} of ${count} documents drawn at random are wrong: about ${percent(wrong / compared)} of the index.`
  const bound = 1 - 0.05 ** (1 / compared)
  return `None of ${count} documents drawn at random is wrong. With 95% confidence, fewer than ${percent(bound)} of all are.`
}

export function inSlice(id: string, slice: VerifyOptions['slice']): boolean {
  return !slice || bucketOf(id, slice.count) === slice.index
}

/**
 * Compares one of several slices, which together cover the index. Rows are shared out by `rangesOf`, or failing that
 * by a hash of their ids; the search for extra documents always is. Gives the number of documents compared.
 */
export async function compareSlice(
  subject: IndexUnderCheck,
  around: VerifyEnvironment,
  slice: { index: number; count: number },
  rangesOf: (dataset: string) => Range[] | undefined,
  { settle, list }: { settle: Settle; list(verdicts: Verdict[]): void },
): Promise<number> {
  const mine = (id: string): boolean => inSlice(id, slice)
  let suspects: Suspect[] = []
  const flush = async (least: number): Promise<void> => {
    if (suspects.length < least) return
    await settle(suspects)
    suspects = []
  }

  let compared = 0
  for (const dataset of subject.datasets) {
    const ranges = dataset.keyed ? rangesOf(dataset.id) : undefined
    for await (const entries of subject.entries(dataset, ranges)) {
      const docs = entries
        .flatMap((entry) => subject.documents(entry).map((doc) => ({ ...doc, rowKey: entry.rowKey })))
        .filter(({ id }) => ranges !== undefined || mine(id))
      list(subject.rejected(dataset, entries).filter(({ rowKey }) => ranges !== undefined || mine(rowKey!)))
      suspects.push(...(await subject.mismatches(dataset, docs)))
      compared += docs.length
      await around.pass(docs.length)
      if (dataset.keyed) await flush(RECHECK_BATCH)
    }
  }
  await flush(1)

  for await (const page of subject.destination.scan({ idsOnly: true })) {
    await around.pass(0)
    const unclaimed = await subject.unclaimed(page.map(({ id }) => id).filter(mine))
    suspects.push(...unclaimed)
    await flush(RECHECK_BATCH)
  }
  await flush(1)
  return compared
}
