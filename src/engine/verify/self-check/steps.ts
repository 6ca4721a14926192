import { isHashed } from '../../documents/ids'
import type { Entry, Dataset } from '../../model/plan'
import { keyOf, toDifference } from '../differences'
import type { Suspect } from '../index-under-check'
import { MOST_LISTED, AutoRepairer, type Turn } from './repairer'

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
  dataset: Dataset,
  entries: Entry[],
): Promise<{ rows: number; suspects: Suspect[] }> {
  const docs = entries.flatMap((entry) => subject.documents(entry).map((doc) => ({ ...doc, rowKey: entry.rowKey })))
  const bytes = docs.reduce((sum, { body }) => sum + body.length, 0)
  const failing = subject.rejected(dataset, entries).map(({ rowKey }) => ({ id: '', dataset, rowKey }))
  const rows = Math.max(entries.length, docs.length, bytes / BYTES_A_ROW)
  return { rows, suspects: [...failing, ...(await subject.mismatches(dataset, docs))] }
}

/** Index to source: the documents that no row seems to make, but for those of other writers. */
async function compareIds({ subject, index, place }: Turn, repairer: AutoRepairer, ids: string[]): Promise<Suspect[]> {
  const judged = ids.filter((id) => {
    const { dataset } = subject.suspect(id)
    return dataset ? index.loaded.has(dataset) : !index.incomplete && !(index.sliced && isHashed(id))
  })
  const suspects = (await subject.unclaimed(judged)).map((suspect) => ({ ...suspect, linksKnown: true }))
  if (suspects.length === 0 || (await repairer.owns())) return suspects
  // A link proves that the task wrote a document. An id like the task's own only suggests it.
  return suspects.filter(
    ({ dataset }) => dataset && (dataset.linked || (place.accepted = (place.accepted ?? 0) + 1) > index.accepted),
  )
}

/** About `rows` more rows of a dataset with a key. */
export async function stepThroughTable(turn: Turn, dataset: Dataset, rows: number): Promise<Step> {
  const { place } = turn
  const repairer = new AutoRepairer(turn)
  const ranges = (place.ranges ??= await dataset.split(1))
  let read = 0
  for await (const { entries, rest } of dataset.scan(ranges[0]!)) {
    const page = await compareEntries(turn, dataset, entries)
    read += page.rows
    await repairer.mend(repairer.unknown(page.suspects))
    if (repairer.full) break
    if (rest) ranges[0] = rest
    else ranges.shift()
    if (read >= rows) break
  }
  return { rows: read, ended: ranges.length === 0 ? 'whole' : undefined }
}

/** About `rows` more ids of an index that can be listed in steps. */
export async function stepThroughIndex(turn: Turn, rows: number): Promise<Step> {
  const { place, index } = turn
  const repairer = new AutoRepairer(turn)
  if (!place.bookmark) await index.destination.refresh()
  const { ids, misrouted, next } = await index.destination.audit!.list!(place.bookmark, rows)
  const { accepted } = place
  await repairer.mend(repairer.unknown(await compareIds(turn, repairer, ids)))
  await repairer.mendCopies(misrouted)
  if (repairer.full) {
    place.accepted = accepted
    return { rows: ids.length }
  }
  place.bookmark = next
  return { rows: ids.length, ended: next ? undefined : 'whole' }
}

/**
 * A whole round at once, for what has no place to go on from: the datasets without a key, and then the index's ids.
 * Such a dataset is repaired by reading all of it again, so a few of its suspects stand for the rest.
 */
export async function readAtOnce(turn: Turn): Promise<Step> {
  const { subject, index, place } = turn
  const { destination } = index
  const repairer = new AutoRepairer(turn)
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
    const fresh = repairer.unknown(suspects)
    const costly = fresh.filter((suspect) => subject.datasetsToScan(suspect).length > 0)
    cut ||= held.length + costly.length > MOST_LISTED
    held.push(...costly.slice(0, MOST_LISTED - held.length))
    await repairer.mend(fresh.filter((suspect) => subject.datasetsToScan(suspect).length === 0))
    await turn.pass(0)
  }

  place.accepted = 0
  for (const dataset of subject.datasets.filter((one) => !one.keyed && index.loaded.has(one))) {
    for await (const entries of subject.entries(dataset)) {
      const page = await compareEntries(turn, dataset, entries)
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
        repairer,
        page.map(({ id }) => id),
      ),
    )
  }
  place.unrepaired = place.unrepaired.filter(
    (one) => one.kind === 'misrouted' || seen.has(keyOf(one)) || !listed.has(keyOf(one)),
  )
  await repairer.mend(held)
  for await (const copies of destination.audit?.misrouted() ?? []) await repairer.mendCopies(copies)
  return { rows, ended: cut || repairer.full ? 'cut' : 'whole' }
}
