import { isHashed } from '../../documents/ids'
import type { Entry, Feed } from '../../plan/plan'
import { keyOf, toDifference } from '../differences'
import type { Suspect } from '../subject'
import { MOST_LISTED, Mender, type Turn } from './mender'

/** A large document costs as much as several rows. */
const BYTES_A_ROW = 4096

/** What a step has read, in rows of the rate, and whether the round has ended. */
export interface Step {
  rows: number
  /** `cut`: it ended before it had seen everything. */
  ended?: 'whole' | 'cut'
}

/** Source to index: the rows whose documents are missing or different, or on which a rule fails. */
async function compareEntries(
  { subject }: Turn,
  feed: Feed,
  entries: Entry[],
): Promise<{ rows: number; suspects: Suspect[] }> {
  const docs = entries.flatMap((entry) => subject.documents(entry).map((doc) => ({ ...doc, slot: entry.slot })))
  const bytes = docs.reduce((sum, { body }) => sum + body.length, 0)
  const failing = subject.rejected(feed, entries).map(({ slot }) => ({ id: '', feed, slot }))
  const rows = Math.max(entries.length, docs.length, bytes / BYTES_A_ROW)
  return { rows, suspects: [...failing, ...(await subject.mismatches(feed, docs))] }
}

/** Index to source: the documents that no row seems to make, but for those of other writers. */
async function compareIds({ subject, index, place }: Turn, mender: Mender, ids: string[]): Promise<Suspect[]> {
  const judged = ids.filter((id) => {
    const { feed } = subject.suspect(id)
    return feed ? index.loaded.has(feed) : !index.incomplete && !(index.sliced && isHashed(id))
  })
  const suspects = (await subject.unclaimed(judged)).map((suspect) => ({ ...suspect, linksKnown: true }))
  if (suspects.length === 0 || (await mender.owns())) return suspects
  // A link proves that the task wrote a document. An id like the task's own only suggests it.
  return suspects.filter(
    ({ feed }) => feed && (feed.linked || (place.accepted = (place.accepted ?? 0) + 1) > index.accepted),
  )
}

/** About `rows` more rows of a feed with a key. */
export async function stepThroughTable(turn: Turn, feed: Feed, rows: number): Promise<Step> {
  const { place } = turn
  const mender = new Mender(turn)
  const ranges = (place.ranges ??= await feed.split(1))
  let read = 0
  for await (const { entries, rest } of feed.scan(ranges[0]!)) {
    const page = await compareEntries(turn, feed, entries)
    read += page.rows
    await mender.mend(mender.unknown(page.suspects))
    if (mender.full) break
    if (rest) ranges[0] = rest
    else ranges.shift()
    if (read >= rows) break
  }
  return { rows: read, ended: ranges.length === 0 ? 'whole' : undefined }
}

/** About `rows` more ids of an index that can be listed in steps. */
export async function stepThroughIndex(turn: Turn, rows: number): Promise<Step> {
  const { place, index } = turn
  const mender = new Mender(turn)
  if (!place.bookmark) await index.destination.refresh()
  const { ids, misrouted, next } = await index.destination.audit!.list!(place.bookmark, rows)
  const { accepted } = place
  await mender.mend(mender.unknown(await compareIds(turn, mender, ids)))
  await mender.mendCopies(misrouted)
  if (mender.full) {
    place.accepted = accepted
    return { rows: ids.length }
  }
  place.bookmark = next
  return { rows: ids.length, ended: next ? undefined : 'whole' }
}

/**
 * A whole round at once, for what has no place to go on from: the feeds without a key, and then the index's ids.
 * Such a feed is repaired by reading all of it again, so a few of its suspects stand for the rest.
 */
export async function readAtOnce(turn: Turn): Promise<Step> {
  const { subject, index, place } = turn
  const { destination } = index
  const mender = new Mender(turn)
  const held: Suspect[] = []
  const listed = new Set(place.unrepaired.map(keyOf))
  const seen = new Set<string>()
  let rows = 0
  let cut = false
  const take = async (suspects: Suspect[]): Promise<void> => {
    for (const suspect of suspects) {
      const key = suspect.id || keyOf(toDifference({ ...suspect, kind: 'rejected' }, ''))
      if (listed.has(key)) seen.add(key)
    }
    const fresh = mender.unknown(suspects)
    const costly = fresh.filter((suspect) => subject.feedsToScan(suspect).length > 0)
    cut ||= held.length + costly.length > MOST_LISTED
    held.push(...costly.slice(0, MOST_LISTED - held.length))
    await mender.mend(fresh.filter((suspect) => subject.feedsToScan(suspect).length === 0))
    await turn.pass(0)
  }

  place.accepted = 0
  for (const feed of subject.feeds.filter((one) => !one.keyed && index.loaded.has(one))) {
    for await (const entries of subject.entries(feed)) {
      const page = await compareEntries(turn, feed, entries)
      rows += page.rows
      await take(page.suspects)
    }
  }
  await destination.refresh()
  for await (const page of destination.scan({ idsOnly: true })) {
    rows += page.length
    await take(
      await compareIds(
        turn,
        mender,
        page.map(({ id }) => id),
      ),
    )
  }
  place.unrepaired = place.unrepaired.filter(
    (one) => one.kind === 'misrouted' || seen.has(keyOf(one)) || !listed.has(keyOf(one)),
  )
  await mender.mend(held)
  for await (const copies of destination.audit?.misrouted() ?? []) await mender.mendCopies(copies)
  return { rows, ended: cut || mender.full ? 'cut' : 'whole' }
}
