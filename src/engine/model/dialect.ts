import type { Column, Key, TableRef, TableSchema } from './table'

/** A row filter. The server evaluates it; this only says what it depends on. */
export interface Filter {
  sql: string
  /** The places of the columns that it may read. */
  inputs: number[]
  /** It reads another table or the clock, so its answer can change while the row does not. */
  unstable: boolean
}

/** All that a source knows of writing its server's SQL. It does no I/O. */
export interface SqlDialect {
  /** Throws `RuleError`. */
  compileFilter(where: string, columns: readonly Column[]): Filter
  /** Where in the filter the server's message points, if that can be told. */
  offsetIn(where: string, table: TableSchema, message: string): number | undefined
  /** A condition for the rows that have one of the keys in these columns. Undefined if a key needs `lookup`. */
  among(columns: readonly Column[], keys: readonly Key[]): string | undefined
  /** Statements that a finding offers to the user. Millrace never runs them. */
  addKey(table: TableRef): string
  addIndex(table: TableRef, columns: readonly string[]): string
}
