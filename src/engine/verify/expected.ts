import type { Entry, Dataset } from '../model/plan'
import type { FieldDifference } from './compare'
import type { Found } from './found'
import { keyOfRow, type SourceRow, type IndexUnderCheck, type Verdict } from './index-under-check'
import { detach, digestOf } from './spill'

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

/** Reads single rows where they have a key, and whole datasets. */
export async function* readRows(
  subject: IndexUnderCheck,
  rows: readonly Partial<SourceRow>[],
  whole: ReadonlySet<Dataset>,
  signal: AbortSignal,
): AsyncIterable<[Dataset, Entry[]]> {
  const rowKeys = new Map<Dataset, Set<string>>()
  for (const { dataset, rowKey } of rows) {
    if (!dataset?.keyed || rowKey === undefined || whole.has(dataset)) continue
    rowKeys.set(dataset, (rowKeys.get(dataset) ?? new Set<string>()).add(rowKey))
  }
  for (const [dataset, own] of rowKeys)
    for await (const entries of subject.read(dataset, [...own])) yield [dataset, entries]
  for (const dataset of whole) {
    for await (const entries of subject.entries(dataset)) {
      signal.throwIfAborted()
      yield [dataset, entries]
    }
  }
}

/** Keeps only what concerns these ids and rows, and no whole document, however much has to be read. */
export async function readExpected(
  subject: IndexUnderCheck,
  found: Found,
  ids: ReadonlySet<string>,
  rows: readonly Partial<SourceRow>[],
  whole: ReadonlySet<Dataset>,
  signal: AbortSignal,
): Promise<Expected> {
  const { made, rejected }: Expected = { made: new Map(), rejected: new Map() }
  const asked = new Set(rows.map(keyOfRow))
  for await (const [dataset, entries] of readRows(subject, rows, whole, signal)) {
    for (const verdict of subject.rejected(dataset, entries))
      if (asked.has(keyOfRow(verdict))) rejected.set(keyOfRow(verdict), verdict)
    const differing = new Map<string, { body: string; row: Made }[]>()
    for (const entry of entries) {
      for (const { id, body } of subject.documents(entry)) {
        if (!ids.has(id)) continue
        const row: Made = { dataset, rowKey: entry.rowKey, digest: digestOf(body) }
        if (row.digest === found.digest(id)) row.fields = []
        else if (!differing.get(id)?.push({ body, row })) differing.set(id, [{ body, row }])
        // A row that the server matches under two spellings may come twice.
        const others = made.get(id)?.filter((one) => one.dataset !== dataset || one.rowKey !== entry.rowKey) ?? []
        made.set(id, [...others, row])
      }
    }
    for await (const [id, stored] of found.bodies([...differing.keys()]))
      for (const { body, row } of differing.get(id)!) row.fields = detach(subject.differences(body, stored))
  }
  return { made, rejected }
}
