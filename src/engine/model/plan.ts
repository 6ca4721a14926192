import type { Problem } from '../errors'
import type { KeyRange, RowChange, Selection } from './source'
import type { Key, Row, TableRef, TableSchema } from './table'
import type { DocumentAddress, ExistingIndex, IndexRequest } from './target'

/**
 * The exact text of a row's key, unique within its dataset: `abc` and `ABC` are two row keys, whatever the collation.
 * Only the dataset that made it looks inside. It is also how a key is shown to people and typed by them.
 */
export type RowKey = string

export interface Doc extends DocumentAddress {
  /** JSON text on one line; null if the document must not exist. */
  readonly body: string | null
  /** Present if `body` is made anew each time it is read: about how large it will be. */
  readonly deferredBytes?: number
}

/** What the target must hold for one row key. */
export interface Entry {
  rowKey: RowKey
  /** Unless `linked`, exactly one, whose body is null if the row is gone or filtered out. */
  docs: Doc[]
  /** Its ids cannot be turned back into the row key, so the store keeps the link. Ids that it had before are deleted. */
  linked?: boolean
  /** The row makes no document, because its expression or code failed. It is listed as a reject. */
  problem?: Problem
}

/** An entry with the root rows that it was made from, every column included. */
export interface Sample extends Entry {
  rows: { table: TableSchema; row: Row }[]
}

/** A stretch of one of the dataset's tables, or one of its queries. Plain data, kept in the checkpoint. */
export interface Range extends KeyRange {
  part: number
}

export interface Page {
  entries: Entry[]
  /** What is left to read after a restart; absent on the last page. A streamed read repeats its whole range. */
  rest?: Range
}

/** Row keys that have to be looked up: those whose documents hold the rows of `node` with these values. Plain data. */
export interface Probe {
  node: string
  values: Key
}

/** How a dataset answers a change. */
export interface Effects {
  /** The row image was enough. */
  write(entry: Entry): void
  reread(rowKey: RowKey): void
  resolve(probe: Probe): void
  /** Look for documents whose row has gone or changed, among those whose integer field holds the value. */
  sweep(field: string, value: string | number): void
  rescan(reason: string): void
}

/** What a dataset can tell of a document that an earlier rule made. */
export interface StoredDocuments {
  /** Differs whenever the rule may leave out or mask other values. */
  readonly exposure: string
  /** The row that the document's own fields name, if they hold the whole key. */
  rowKeyIn(body: string): RowKey | undefined
  /** The document without the values that today's rule leaves out or masks. Undefined if it holds none. */
  redact(body: string): string | undefined
}

/** One table, data view or list of queries, with all that it embeds, on its way into one index. */
export interface Dataset {
  /** The same in every run, and unique within its index. */
  readonly id: string
  /** For people, such as `shop.orders`. */
  readonly label: string
  /** The source's name in the task. */
  readonly source: string
  /** Its place in the task's `tables`. */
  readonly rule: number
  /** Changes when the same rows would give other documents or ids. */
  readonly fingerprint: string
  readonly estimatedRows: number
  /** The tables whose rows make documents: one, a view's members, or none for queries. */
  readonly roots: readonly Selection[]
  /** Every table whose changes matter: roots, embedded and link tables, and parents that cascade into those. */
  readonly watches: readonly TableSchema[]
  /** False for a table without a key and for queries: `read` is not available, and any change means a rescan. */
  readonly keyed: boolean
  /** Its ids cannot in general be turned back into row keys. False if that holds only for hashed ones. */
  readonly linked: boolean
  /** How many zero or impossible dates it has written as null. */
  readonly impossibleDates: number
  readonly stored: StoredDocuments
  /** Ranges that cover the dataset, about `parts` for each table. */
  split(parts: number): Promise<Range[]>
  /** Reads nothing ahead: each page is queried when it is asked for. A page is a few megabytes at most, or one row. */
  scan(range: Range): AsyncIterableIterator<Page>
  /** An entry for each row key, and for each row that the server matched under another spelling. */
  read(rowKeys: readonly RowKey[]): Promise<Entry[]>
  /**
   * The same for only the first `count` row keys, as many as fit into a few megabytes. That is none if it had to wait for
   * another large document: ask again once the target has room. Use it wherever there may be many row keys.
   */
  readSome(rowKeys: readonly RowKey[]): Promise<{ entries: Entry[]; count: number }>
  /** The row keys that have no row, or none that passes the filter. An unkeyed dataset answers from its last whole scan. */
  absent(rowKeys: readonly RowKey[]): Promise<RowKey[]>
  /** The affected row keys, in pages of bounded size. */
  resolve(probes: readonly Probe[]): AsyncIterable<RowKey[]>
  /** Answers a change to one of `watches`, without I/O. */
  apply(change: RowChange, effects: Effects): void
  /** The row key that has exactly this id, if the id belongs to this dataset and is not linked. */
  rowKeyOf(id: string): RowKey | undefined
  /** The number of documents, where the source can count them without building them. */
  count(range?: Range): Promise<number | undefined>
  /** The root rows behind a row key, to show beside its documents. */
  rows(rowKey: RowKey): Promise<{ table: TableSchema; row: Row }[]>
  /** The first few entries, for a preview. */
  sample(limit: number): Promise<Sample[]>
}

export interface IndexPlan {
  spec: IndexRequest
  datasets: Dataset[]
  /** The index that had the name when the plan was made. */
  existing?: ExistingIndex
  /** What people see, where that is not the spec's name: a rebuild has two indices of one name. */
  label?: string
}

/** Something in the task that cannot run. The rest can. */
export interface PlanProblem extends Problem {
  rule: number
  /** The table or pattern. */
  label: string
  /** The index that lacks a dataset because of it. */
  index?: string
  /** In place of `index`: the one that it would go to, if another table did not have that name. */
  contested?: string
  /** Where in the rule, such as `['fields', 'total', 'value']`, and the offset in that text. */
  path?: (string | number)[]
  offset?: number
}

export type PassReason = 'view' | 'working-copy'

/** A table or view whose name fits a rule's pattern, and which only a rule that names it would copy. */
export interface PassedOver {
  rule: number
  source: string
  table: TableRef
  reason: PassReason
}

/** A task, resolved against today's schemas. */
export interface Plan {
  indices: IndexPlan[]
  problems: PlanProblem[]
  /** How many indices the task has, whichever were planned. */
  indexCount?: number
  /** By source, the tables that the rules take, with those that have become unreadable. */
  tables: Record<string, TableRef[]>
  passedOver?: PassedOver[]
  /** Whether the task names this table or has a pattern that matches it, in any case and whether or not it exists. */
  concerns(source: string, table: TableRef): boolean
  /** The same, for any table of a database. */
  concernsDatabase(source: string, database: string): boolean
}

/** Counts texts on disk, for datasets that have no key. */
export interface Tally {
  /** Counts each text once more, and gives its count after that. */
  add(texts: readonly string[]): number[]
  counts(texts: readonly string[]): number[]
  /** Gives back most of its memory. Call it once, after the last `add`. */
  rest(): void
  close(): void
}
