import type { Loss } from '../api/consent'
import type { Dataset } from '../model/plan'
import type { Destination } from '../model/target'

/** An index up to this size is compared whole, and a larger one by a sample of this size. */
const MOST_COMPARED = 20_000
const KEYS_AT_ONCE = 2000

type Answered = () => Promise<void>

export async function countDocuments(destination: Destination): Promise<number> {
  await destination.refresh()
  return destination.count()
}

/** How many documents of an index no row of the datasets makes. It only reads, and calls `answered` after each query. */
export async function countLoss(
  datasets: readonly Dataset[],
  destination: Destination,
  answered?: Answered,
): Promise<Loss> {
  const documents = await countDocuments(destination)
  const approximate = documents > MOST_COMPARED
  const unmatched = new Set(
    approximate && destination.sample
      ? await destination.sample(MOST_COMPARED)
      : await everyNthId(destination, Math.ceil(documents / MOST_COMPARED)),
  )
  const compared = unmatched.size
  for (const dataset of datasets) {
    if (dataset.keyed && !dataset.linked) await matchByKey(dataset, unmatched, answered)
    // An id that is too long is hashed, and then names no key.
    if (!dataset.keyed || dataset.linked || [...unmatched].some((id) => id.startsWith('sha256-')))
      await matchByScan(dataset, unmatched, answered)
  }
  const lost = approximate ? Math.round((documents * unmatched.size) / Math.max(1, compared)) : unmatched.size
  return { documents, lost, approximate }
}

async function everyNthId(destination: Destination, step: number): Promise<string[]> {
  const ids: string[] = []
  let seen = 0
  for await (const page of destination.scan({ idsOnly: true }))
    for (const { id } of page) if (seen++ % step === 0) ids.push(id)
  return ids
}

async function matchByKey(dataset: Dataset, unmatched: Set<string>, answered?: Answered): Promise<void> {
  const named = [...unmatched].flatMap((id) => {
    const rowKey = dataset.rowKeyOf(id)
    return rowKey === undefined ? [] : { id, rowKey }
  })
  while (named.length > 0) {
    const part = named.splice(0, KEYS_AT_ONCE)
    const absent = new Set(await dataset.absent(part.map(({ rowKey }) => rowKey)))
    await answered?.()
    for (const { id, rowKey } of part) if (!absent.has(rowKey)) unmatched.delete(id)
  }
}

async function matchByScan(dataset: Dataset, unmatched: Set<string>, answered?: Answered): Promise<void> {
  for (const range of unmatched.size > 0 ? await dataset.split(1) : []) {
    for await (const { entries } of dataset.scan(range)) {
      await answered?.()
      for (const { docs } of entries) for (const { id, body } of docs) if (body !== null) unmatched.delete(id)
      if (unmatched.size === 0) return
    }
  }
}
