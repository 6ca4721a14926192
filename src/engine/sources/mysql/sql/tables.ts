import type { ColumnTotals, KeyRange, Selection, ServerInfo, Source } from '../../../model/source'
import type { Spread } from '../../../model/spread'
import { tableId, type Key, type Row, type TableRef, type TableSchema, type TableSummary } from '../../../model/table'
import { BudgetExceeded, weightOf, type ByteBudget } from '../../../util/byte-budget'
import { describeTables, listTables } from './catalog'
import type { SqlTable } from './columns'
import { mysqlDialect } from './dialect'
import { alongKey, keyEquals, keyOrder, rangeConditions, whereClause } from './keys'
import { lookupRows } from './lookup'
import type { Pool } from './pool'
import { UserQueries } from './queries'
import { quoteTable } from './quote'
import { filterOf, projectionOf, readSelection } from './selection'
import { fingerprintOf } from './server'
import type { StopCondition } from './session'
import { keyAhead, splitTable } from './split'
import { spreadOver } from './spread'
import { serverTimeZone } from './time-zone'
import { columnTotals } from './totals'
import { unreadableTables } from './unreadable'

/** A page aims to stay under this size. One that turns out twice as large is cut off on the wire. */
const PAGE_BYTES = 2 << 20

/** All of a source that is plain SQL. A server that speaks MySQL's protocol adds its own log and pre-check. */
export class SqlTables implements Omit<Source, 'log' | 'check'> {
  readonly dialect = mysqlDialect
  readonly sql: UserQueries
  /** Bytes a row in each table's last page. */
  private readonly rowBytes = new Map<string, number>()

  constructor(readonly pool: Pool) {
    this.sql = new UserQueries(pool)
  }

  get roundTripMs(): number {
    return this.pool.roundTripMs
  }

  async info(): Promise<ServerInfo> {
    const { product, version } = await this.pool.server()
    return { product, version }
  }

  get serversSeen(): number {
    return this.pool.servers.size
  }

  async identify(): Promise<string | undefined> {
    return fingerprintOf(await this.pool.server())
  }

  timeZone(): Promise<string | undefined> {
    return serverTimeZone(this.pool)
  }

  unreadable(tables: readonly TableRef[]): Promise<TableRef[]> {
    return unreadableTables(this.pool, tables)
  }

  listTables(sizes = false): Promise<TableSummary[]> {
    return listTables(this.pool, sizes)
  }

  describe(tables: readonly TableRef[]): Promise<TableSchema[]> {
    return describeTables(this.pool, tables)
  }

  split(table: TableSchema, parts: number): Promise<Key[]> {
    return splitTable(this.pool, table, parts)
  }

  spread(table: TableSchema, parts: number, width: number): Promise<Spread> {
    return spreadOver(this.pool, table, parts, width)
  }

  async page(
    selection: Selection,
    range: KeyRange,
    most: number,
    budget?: ByteBudget,
  ): Promise<{ rows: Row[]; done: boolean }> {
    const table: SqlTable = selection.table
    const limit = Math.max(1, Math.min(most, Math.floor(PAGE_BYTES / (this.rowBytes.get(tableId(table)) ?? 1))))
    if (!table.keyIndex?.unordered) {
      const { rows, cut } = await this.readRange(selection, range, `${keyOrder(table)} LIMIT ${limit}`, budget)
      return { rows, done: !cut && rows.length < limit }
    }
    // An index on prefixes cannot sort, and MySQL 5.7 sorts TEXT otherwise than it compares it. So the index names
    // the page's last key, and the page is every row up to that key.
    for (let { after } = range; ;) {
      const last = await keyAhead(this.pool, table, { after, upTo: range.upTo }, limit)
      const order = [...(last ? [`(${keyEquals(table, last)})`] : []), keyOrder(table)].join(', ')
      const { rows, cut } = await this.readRange(selection, { after, upTo: last ?? range.upTo }, order, budget)
      if (rows.length || !last) return { rows, done: !cut && !last }
      after = last
    }
  }

  lookup(
    selection: Selection,
    columns: readonly string[],
    probes: readonly Key[],
    budget?: ByteBudget,
  ): Promise<Row[][]> {
    return lookupRows(this.pool, selection, columns, probes, budget)
  }

  async *stream(selection: Selection): AsyncIterable<Row[]> {
    const { list, finish } = projectionOf(selection)
    const sql = `SELECT ${list} FROM ${quoteTable(selection.table)}${whereClause(filterOf(selection))}`
    const { session } = await this.pool.connect()
    try {
      if (selection.where) await readSelection(session, selection, `${sql} LIMIT 0`)
      for await (const rows of session.chunks(sql)) yield finish(rows)
    } finally {
      session.close()
    }
  }

  async count(selection: Selection, range: KeyRange = {}): Promise<number> {
    const where = whereClause([...rangeConditions(selection.table, range), ...filterOf(selection)])
    const sql = `SELECT COUNT(*) FROM ${quoteTable(selection.table)}${where}`
    return Number((await this.pool.use((session) => readSelection(session, selection, sql))).rows[0]![0])
  }

  totals(selection: Selection, columns: readonly string[]): Promise<ColumnTotals[]> {
    return columnTotals(this.pool, selection, columns)
  }

  async close(): Promise<void> {
    this.pool.close()
  }

  private async readRange(
    selection: Selection,
    range: KeyRange,
    order: string,
    budget?: ByteBudget,
  ): Promise<{ rows: Row[]; cut: boolean }> {
    const { table } = selection
    const { list, finish } = projectionOf(selection)
    const where = whereClause([...rangeConditions(table, range), ...filterOf(selection)])
    const sql = `SELECT ${list} FROM ${alongKey(table)}${where} ORDER BY ${order}`
    const enough: StopCondition = (bytes, rows) =>
      rows > 0 ? bytes > 2 * PAGE_BYTES : budget?.covers(weightOf(bytes, 1, table.columns.length)) === false
    const { rows, bytes, cut } = await this.pool.use((session) => readSelection(session, selection, sql, enough))
    if (cut && rows.length === 0) throw new BudgetExceeded()
    // In a short answer, the column definitions would pass for the size of its rows.
    if (bytes > PAGE_BYTES / 16) this.rowBytes.set(tableId(table), bytes / Math.max(1, rows.length))
    else this.rowBytes.delete(tableId(table))
    return { rows: finish(rows), cut }
  }
}
