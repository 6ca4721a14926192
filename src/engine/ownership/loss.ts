import type { Loss } from '../api/consent'
import type { Feed } from '../plan/plan'
import type { Destination } from '../targets/target'

/** An index up to this size is compared whole, and a larger one by a sample of this size. */
const MOST_COMPARED = 20_000
const KEYS_AT_ONCE = 2000

type Answered = () => Promise<void>

export async function countDocuments(destination: Destination): Promise<number> {
  await destination.refresh()
  return destination.count()
}

/** How many documents of an index no row of the feeds makes. It only reads, and calls `answered` after each query. */
export async function countLoss(feeds: readonly Feed[], destination: Destination, answered?: Answered): Promise<Loss> {
  const documents = await countDocuments(destination)
  const approximate = documents > MOST_COMPARED
  const unmatched = new Set(
    approximate && destination.sample
      ? await destination.sample(MOST_COMPARED)
      : await everyNthId(destination, Math.ceil(documents / MOST_COMPARED)),
  )
  const compared = unmatched.size
  for (const feed of feeds) {
    if (feed.keyed && !feed.linked) await matchByKey(feed, unmatched, answered)
    // An id that is too long is hashed, and then names no key.
    if (!feed.keyed || feed.linked || [...unmatched].some((id) => id.startsWith('sha256-')))
      await matchByScan(feed, unmatched, answered)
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

async function matchByKey(feed: Feed, unmatched: Set<string>, answered?: Answered): Promise<void> {
  const named = [...unmatched].flatMap((id) => {
    const slot = feed.slotOf(id)
    return slot === undefined ? [] : { id, slot }
  })
  while (named.length > 0) {
    const part = named.splice(0, KEYS_AT_ONCE)
    const absent = new Set(await feed.absent(part.map(({ slot }) => slot)))
    await answered?.()
    for (const { id, slot } of part) if (!absent.has(slot)) unmatched.delete(id)
  }
}

async function matchByScan(feed: Feed, unmatched: Set<string>, answered?: Answered): Promise<void> {
  for (const range of unmatched.size > 0 ? await feed.split(1) : []) {
    for await (const { entries } of feed.scan(range)) {
      await answered?.()
      for (const { docs } of entries) for (const { id, body } of docs) if (body !== null) unmatched.delete(id)
      if (unmatched.size === 0) return
    }
  }
}
