/**
 * A cell in canonical form. A source gives the same value for the same stored cell, by query and by log.
 *
 * | Kind                | Value                                                                     |
 * |---------------------|---------------------------------------------------------------------------|
 * | integer, year, bit  | a number if it is a safe integer, else its digits as a string             |
 * | decimal             | its digits as a string, with the column's scale: `-0.50`                  |
 * | float, double       | the shortest number that reads back to the stored value                   |
 * | text, enum          | the string; the label                                                     |
 * | set                 | the labels, joined by commas                                              |
 * | date                | `YYYY-MM-DD`; zero and impossible dates as stored                         |
 * | datetime, timestamp | `YYYY-MM-DD HH:MM:SS[.f]` with the column's digits; a timestamp is in UTC |
 * | time                | `[-]HH:MM:SS[.f]`                                                         |
 * | json, object        | the text as the server prints it; MariaDB may hold text that is not JSON  |
 * | binary              | base64                                                                    |
 * | geometry            | base64 of MySQL's stored form: a 4-byte SRID, then WKB                    |
 */
export type Value = string | number | null

/** One cell for each of the table's columns; `undefined` where the log left it out. */
export type Row = readonly (Value | undefined)[]

/** The values of some columns, in the order in which those columns were named. */
export type Key = readonly Value[]

export type ColumnKind =
  | 'integer'
  | 'year'
  | 'bit'
  | 'decimal'
  | 'float'
  | 'double'
  | 'text'
  | 'enum'
  | 'set'
  | 'date'
  | 'datetime'
  | 'timestamp'
  | 'time'
  | 'json'
  | 'object'
  | 'binary'
  | 'geometry'

export interface Column {
  name: string
  kind: ColumnKind
  /** The type in the server's words, such as `int unsigned` or `point`. */
  sqlType: string
  nullable: boolean
  /** Width of an integer or bit column. */
  bits?: number
  unsigned?: boolean
  /** Total digits of a decimal. */
  precision?: number
  /** Digits after the point, of a decimal or of seconds. */
  scale?: number
  /** Most characters of text, or bytes of binary data. */
  length?: number
  labels?: string[]
  charset?: string
  collation?: string
  srid?: number
  /** Of JSON: the server stores it parsed, so its text repeats no key. */
  parsed?: boolean
  /** Computed as it is read, so the log's value is not to be trusted. */
  virtual?: boolean
  /** The typed members of an `object` (an HBase family). Its other members are text, and may appear at any time. */
  members?: Column[]
}

export interface TableRef {
  database: string
  name: string
  /** From a source's catalog: it is a SQL view. */
  view?: true
  /** From a source's catalog: the server takes its name, and its database's, in any case. */
  anyCase?: true
}

export interface TableSummary extends TableRef {
  /** Estimates. */
  rows: number
  bytes: number
}

export interface ForeignKey {
  columns: string[]
  parent: TableRef
  parentColumns: string[]
  /** `set` is SET NULL or SET DEFAULT; `none` changes no child row. */
  onDelete: 'cascade' | 'set' | 'none'
  onUpdate: 'cascade' | 'set' | 'none'
}

export interface TableSchema extends TableSummary {
  columns: Column[]
  /** The primary key, else a unique key without nullable columns, else empty. */
  key: string[]
  indexes: { columns: string[]; unique: boolean }[]
  foreignKeys: ForeignKey[]
  /** By the place of each virtual column, the places of the stored ones that it may be computed from. */
  derived?: Record<number, number[]>
  /** The server's reason, if it lists the table but cannot open it. There are no columns then. */
  fault?: string
}

/** The places of the stored columns that decide these columns' values. */
export function storedBehind(table: TableSchema, places: readonly number[]): number[] {
  return places.flatMap((at) => table.derived?.[at] ?? at)
}

/** Identifies a table within its source, for use as a map key. */
export function tableId(table: TableRef): string {
  return JSON.stringify([table.database, table.name])
}

/** The same for every spelling that a server which ignores case would take. */
export function foldedId(table: TableRef): string {
  return tableId({ database: table.database.toLowerCase(), name: table.name.toLowerCase() })
}

/** Finds the table that a name stands for on its server. */
export function finderOf<Table extends TableRef>(tables: readonly Table[]): (named: TableRef) => Table | undefined {
  const byId = new Map(tables.map((table) => [table.anyCase ? foldedId(table) : tableId(table), table]))
  return (named) => {
    const exact = byId.get(tableId(named))
    const folded = exact ? undefined : byId.get(foldedId(named))
    return exact ?? (folded?.anyCase && folded)
  }
}

/** Without its sizes and its schema. */
export function bareRef({ database, name, view, anyCase }: TableRef): TableRef {
  return { database, name, ...(view && { view }), ...(anyCase && { anyCase }) }
}

export function tableLabel(table: TableRef): string {
  return `${table.database}.${table.name}`
}
