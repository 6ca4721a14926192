import type { Finding } from '../errors/finding'
import type { ByteBudget } from '../util/byte-budget'
import type { SqlDialect } from './dialect'
import type { Spread } from './spread'
import type { Column, Key, Row, TableRef, TableSchema, TableSummary } from './table'
import type { Rule } from './task'

export interface ServerInfo {
  /** Such as `MariaDB` or `OpenSearch`. */
  product: string
  version: string
}

export interface Selection {
  table: TableSchema
  /** SQL that the server evaluates. */
  where?: string
  /** The columns that are needed, besides the key. Rows keep their full width; other cells may be null. */
  columns?: readonly string[]
}

/** Keys above `after`, up to and including `upTo`, in the server's order. A missing bound is open. */
export interface KeyRange {
  after?: Key
  upTo?: Key
}

/** The server's own figures for a column. Numbers and dates have a minimum and maximum; only numbers a sum. */
export interface ColumnTotals {
  present: number
  sum?: number
  /** Dates as epoch milliseconds, with a DATETIME read as UTC. */
  min?: number
  max?: number
}

export interface SourceCheck {
  /** The source's name in the task. */
  name: string
  follow: boolean
  selections: readonly Selection[]
  queries: readonly string[]
  estimatedSeconds: number
}

/** A server to read. It never writes. Methods throw `MillraceError`, connect on demand and do not retry. */
export interface Source {
  /** Absent if the source cannot be followed. */
  readonly log?: ChangeLog
  /** The least that a question has taken so far. */
  readonly roundTripMs?: number
  /** How many different servers have answered at the address so far. */
  readonly serversSeen?: number
  info(): Promise<ServerInfo>
  /** Tells the server that answered last from others. Absent where servers cannot be told apart. */
  identify?(): Promise<string | undefined>
  /** Of tables that are not listed, those that the user may not read. The server says that the others do not exist. */
  unreadable?(tables: readonly TableRef[]): Promise<TableRef[]>
  check(request: SourceCheck): Promise<Finding[]>
  /** Every table and view that the user may read, but the server's own. Sizes can take seconds, and are optional. */
  listTables(sizes?: boolean): Promise<TableSummary[]>
  /** Today's schemas, once any DDL under way on them has ended. A table that does not exist is left out. */
  describe(tables: readonly (TableRef & Pick<Rule, 'cells'>)[]): Promise<TableSchema[]>
  /** Up to `parts - 1` ascending keys that cut the table into roughly equal ranges. */
  split(table: TableSchema, parts: number): Promise<Key[]>
  /** Up to `parts` ranges of `width` rows each, from all over the table, at a cost that does not grow with it. */
  spread?(table: TableSchema, parts: number, width: number): Promise<Spread>
  /**
   * The range's first rows in key order: at most `limit`, and fewer if they are large. It spends nothing of
   * `budget`, but may stop with `BudgetExceeded` if the first row alone is beyond it.
   */
  page(
    selection: Selection,
    range: KeyRange,
    limit: number,
    budget?: ByteBudget,
  ): Promise<{ rows: Row[]; done: boolean }>
  /**
   * For each probe, the rows in key order whose `columns` equal it by the server's own comparison. They are paid for
   * from `budget` as they arrive, and it stops with `BudgetExceeded` when that runs out.
   */
  lookup(
    selection: Selection,
    columns: readonly string[],
    probes: readonly Key[],
    budget?: ByteBudget,
  ): Promise<Row[][]>
  /**
   * A whole table in one read, in chunks of bounded size. A slow caller never holds the server up. A chunk may be
   * emptied when the next is asked for.
   */
  stream(selection: Selection): AsyncIterable<Row[]>
  count(selection: Selection, range?: KeyRange): Promise<number>
  totals?(selection: Selection, columns: readonly string[]): Promise<ColumnTotals[]>
  /** The zone of the server's clock, as a name or an offset. Undefined where that is UTC. */
  timeZone?(): Promise<string | undefined>
  /** Absent, like `sql`, if the source speaks no SQL. */
  readonly dialect?: SqlDialect
  readonly sql?: {
    describe(query: string): Promise<Column[]>
    stream(query: string): AsyncIterable<Row[]>
    count(query: string): Promise<number>
    /** The number of distinct values of `columns` across the selections: the documents of a data view. */
    countDistinct(selections: readonly Selection[], columns: readonly string[]): Promise<number>
  }
  /** Ends every connection at once; calls under way fail. */
  close(): Promise<void>
}

/** A place between two transactions. Only the source that made it looks inside. */
export type Position = string

export type LogPoint = { time: string } | { file: string; offset: number } | { gtid: string }

export interface RowChange {
  kind: 'row'
  table: TableSchema
  before?: Row
  after?: Row
  /** The places that an update's after-image omits because they stayed as they were. Any other gap may hide a change. */
  kept?: readonly number[]
  /** The images only name the row: it was rolled back, or they may differ from what a query gives. */
  doubtful?: boolean
}

export type Change =
  | RowChange
  /** Rows changed and the log does not say which. No `tables` means any table. */
  | { kind: 'rescan'; tables?: TableRef[]; reason: string }
  /** DDL may have created, dropped, emptied, swapped or redefined these tables, or any table of these databases. */
  | { kind: 'schema'; tables: TableRef[]; databases: string[] }
  /** All before `position` has been delivered. `time` is in epoch ms; without it, this is an idle heartbeat. */
  | { kind: 'commit'; position: Position; time?: number }

export interface LogConsumer {
  /** The tables to decode now. The answer changes only during a `deliver` that holds a `commit` or `schema`. */
  schemaOf(table: TableRef): TableSchema | undefined
  /** Every table that the task reads, for a source that has to poll them or subscribe to them. */
  tables(): readonly TableSchema[]
  /**
   * Takes changes in log order, a few megabytes at most; a `schema` change is the last of its batch. If it returns
   * a promise, the source stops reading and decoding until that settles.
   */
  deliver(changes: Change[]): Promise<void> | undefined
}

/**
 * How a position relates to a server's log. `continues`: the server has every commit up to it. `reset`: it is from
 * this server, whose log was begun again since. `foreign`: it is from another server, as far as anything shows.
 * `unknown`: too much has been purged to tell.
 */
export type Lineage = 'continues' | 'reset' | 'foreign' | 'unknown'

export interface ChangeLog {
  /** A position up to which every commit is visible to reads: following from it misses nothing. */
  visible(): Promise<Position>
  /** Whether `position` is at or past `mark`. */
  reached(position: Position, mark: Position): boolean
  /** Resolves once every change that `follow` has delivered, or started after, is visible to reads. */
  settled(): Promise<void>
  /**
   * Resolves when `signal` aborts. Rejects on any failure, a silent socket included, and with `position-lost` if
   * the log no longer holds `from`. Sends a `commit` once connected, and at least every few seconds after.
   */
  follow(from: Position, consumer: LogConsumer, signal: AbortSignal): Promise<void>
  /** Today's position, with all that `lineage` needs to know it again. */
  bookmark?(): Promise<Position>
  lineage?(position: Position): Promise<Lineage>
  /** Rejects with `position-lost` if the log does not hold the point. */
  locate(point: LogPoint): Promise<Position>
  /** For people, such as `bin.000012:4711`. */
  format(position: Position): string
  /** How long the server keeps its log; undefined if for ever or unknown. */
  retentionSeconds(): Promise<number | undefined>
}
