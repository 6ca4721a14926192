import type { Entry, Feed } from '../plan/plan'
import type { FieldDifference } from './compare'
import type { Found } from './found'
import { detach, digestOf } from './spill'
import { keyOfRow, type SourceRow, type Subject, type Verdict } from './subject'

export interface Made extends SourceRow {
  digest: string
  /** In which the stored document differs; absent if there is none. */
  fields?: FieldDifference[]
}

/** What the source gives now. */
export interface Expected {
  /** By id, the rows that make the document: more than one if they collide. */
  made: Map<string, Made[]>
  /** By `keyOfRow`, the rows on which a rule fails. */
  rejected: Map<string, Verdict>
}

export function* chunks<Item>(items: readonly Item[], size: number): Iterable<Item[]> {
  for (let at = 0; at < items.length; at += size) yield items.slice(at, at + size)
}

/** Reads single rows where they have a key, and whole feeds. */
export async function* readRows(
  subject: Subject,
  rows: readonly Partial<SourceRow>[],
  whole: ReadonlySet<Feed>,
  signal: AbortSignal,
): AsyncIterable<[Feed, Entry[]]> {
  const slots = new Map<Feed, Set<string>>()
  for (const { feed, slot } of rows) {
    if (!feed?.keyed || slot === undefined || whole.has(feed)) continue
    slots.set(feed, (slots.get(feed) ?? new Set<string>()).add(slot))
  }
  for (const [feed, own] of slots) for await (const entries of subject.read(feed, [...own])) yield [feed, entries]
  for (const feed of whole) {
    for await (const entries of subject.entries(feed)) {
      signal.throwIfAborted()
      yield [feed, entries]
    }
  }
}

/** Keeps only what concerns these ids and rows, and no whole document, however much has to be read. */
export async function readExpected(
  subject: Subject,
  found: Found,
  ids: ReadonlySet<string>,
  rows: readonly Partial<SourceRow>[],
  whole: ReadonlySet<Feed>,
  signal: AbortSignal,
): Promise<Expected> {
  const { made, rejected }: Expected = { made: new Map(), rejected: new Map() }
  const asked = new Set(rows.map(keyOfRow))
  for await (const [feed, entries] of readRows(subject, rows, whole, signal)) {
    for (const verdict of subject.rejected(feed, entries))
      if (asked.has(keyOfRow(verdict))) rejected.set(keyOfRow(verdict), verdict)
    const differing = new Map<string, { body: string; row: Made }[]>()
    for (const entry of entries) {
      for (const { id, body } of subject.documents(entry)) {
        if (!ids.has(id)) continue
        const row: Made = { feed, slot: entry.slot, digest: digestOf(body) }
        if (row.digest === found.digest(id)) row.fields = []
        else if (!differing.get(id)?.push({ body, row })) differing.set(id, [{ body, row }])
        // A row that the server matches under two spellings may come twice.
        const others = made.get(id)?.filter((one) => one.feed !== feed || one.slot !== entry.slot) ?? []
        made.set(id, [...others, row])
      }
    }
    for await (const [id, stored] of found.bodies([...differing.keys()]))
      for (const { body, row } of differing.get(id)!) row.fields = detach(subject.differences(body, stored))
  }
  return { made, rejected }
}
