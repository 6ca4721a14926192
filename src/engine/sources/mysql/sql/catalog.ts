import { MillraceError, retryOf } from '../../../errors'
import { foldedId, tableId, type TableRef, type TableSummary } from '../../../model/table'
import { among, groupBy, refOf, sortBy, type CatalogRow } from './catalog-rows'
import { columnOf, columnOfField, constantDefaultOf, derivedOf, type SqlTable } from './columns'
import { errnoOf, isGone } from './errors'
import { addForeignKeys } from './foreign-keys'
import type { Pool } from './pool'
import { quoteTable, quoteText } from './quote'
import { atLeast, type Server } from './server'
import { tokenize } from './tokens'

export const SYSTEM_DATABASES = [
  'mysql',
  'sys',
  'information_schema',
  'performance_schema',
  'metrics_schema',
  '__recycle_bin__',
]
const READABLE = "TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED', 'VIEW')"
const NAMES = 'TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE'
const SUMMARY = `${NAMES}, TABLE_ROWS, DATA_LENGTH`
const TABLES_A_BATCH = 2000
const TABLES_A_TOUCH = 250

const ignoresCase = (server: Server): boolean => Number(server.variables.lower_case_table_names ?? 0) !== 0

function summaryOf(server: Server, row: CatalogRow): TableSummary {
  const summary: TableSummary = {
    ...refOf(row),
    rows: Number(row.TABLE_ROWS ?? 0),
    bytes: Number(row.DATA_LENGTH ?? 0),
  }
  if (row.TABLE_TYPE === 'VIEW') summary.view = true
  if (ignoresCase(server)) summary.anyCase = true
  return summary
}

export async function listTables(pool: Pool, sizes: boolean): Promise<TableSummary[]> {
  const rows = await pool.records(
    `SELECT ${sizes ? SUMMARY : NAMES} FROM information_schema.TABLES
     WHERE ${READABLE} AND LOWER(TABLE_SCHEMA) NOT IN (${SYSTEM_DATABASES.map(quoteText).join(', ')})`,
  )
  const order = (a: string, b: string): number => (a < b ? -1 : Number(a > b))
  const server = await pool.server()
  return rows
    .map((row) => summaryOf(server, row))
    .sort((a, b) => order(a.database, b.database) || order(a.name, b.name))
}

export async function describeTables(pool: Pool, wanted: readonly TableRef[]): Promise<SqlTable[]> {
  // The catalog cannot hold such a name, and MySQL refuses to compare with one.
  const possible = wanted.filter((table) => !/[\ud800-\udfff]/.test(table.database + table.name))
  const described: SqlTable[] = []
  for (let i = 0; i < possible.length; i += TABLES_A_BATCH) {
    described.push(...(await describeBatch(pool, await pool.server(), possible.slice(i, i + TABLES_A_BATCH))))
  }
  return described
}

async function describeBatch(pool: Pool, server: Server, wanted: readonly TableRef[]): Promise<SqlTable[]> {
  const idOf = ignoresCase(server) ? foldedId : tableId
  const from = (view: string): string => `FROM information_schema.${view} WHERE ${among(wanted)}`

  const listed = await pool.records(`SELECT ${SUMMARY}, ENGINE ${from('TABLES')} AND ${READABLE}`)
  const found = new Map(listed.map((row) => [idOf(refOf(row)), row]))
  const summaries = [...new Set(wanted.map(idOf))].filter((id) => found.has(id)).map((id) => found.get(id)!)
  if (!summaries.length) return []
  const faults = new Map<string, string>()
  for (let i = 0; i < summaries.length; i += TABLES_A_TOUCH)
    await touch(pool, summaries.slice(i, i + TABLES_A_TOUCH).map(refOf), faults)

  const hasSrid = !server.mariadb && server.product !== 'TiDB' && atLeast(server, '8.0')
  const generated = server.mariadb || atLeast(server, '5.7.6') ? ', GENERATION_EXPRESSION' : ''
  const byTable = async (sql: string): Promise<Map<string, CatalogRow[]>> =>
    groupBy(await pool.records(sql), (row) => idOf(refOf(row)))
  const [columns, indexes, checks] = await Promise.all([
    byTable(
      `SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, ORDINAL_POSITION, DATA_TYPE, COLUMN_TYPE, IS_NULLABLE, EXTRA,
         NUMERIC_PRECISION, NUMERIC_SCALE, DATETIME_PRECISION, CHARACTER_MAXIMUM_LENGTH, CHARACTER_SET_NAME,
         COLLATION_NAME ${generated} ${hasSrid ? ', SRS_ID' : server.mariadb ? ', COLUMN_DEFAULT' : ''} ${from('COLUMNS')}`,
    ),
    byTable(
      `SELECT TABLE_SCHEMA, TABLE_NAME, INDEX_NAME, NON_UNIQUE, SEQ_IN_INDEX, COLUMN_NAME, COLLATION, SUB_PART,
         INDEX_TYPE ${from('STATISTICS')}`,
    ),
    server.mariadb
      ? byTable(
          `SELECT CONSTRAINT_SCHEMA AS TABLE_SCHEMA, TABLE_NAME, CHECK_CLAUSE
           FROM information_schema.CHECK_CONSTRAINTS WHERE ${among(wanted, 'CONSTRAINT_SCHEMA')}`,
        )
      : undefined,
  ])

  const tables = summaries.flatMap((summary) => {
    const id = idOf(refOf(summary))
    const own = columns.get(id)
    if (own) return tableOf(server, summary, own, indexes.get(id) ?? [], checks?.get(id) ?? [])
    const fault = faults.get(tableId(refOf(summary)))
    return fault ? { ...summaryOf(server, summary), columns: [], key: [], indexes: [], foreignKeys: [], fault } : []
  })
  await addForeignKeys(pool, tables)
  if (server.mariadb) for (const view of tables.filter(({ view }) => view)) await markJson(pool, view)
  return tables
}

/**
 * Opening a table waits for the DDL that holds it. One that cannot be opened fails the query for all, so the others
 * are opened without it, and `faults` gets the reason. A table that has gone meanwhile is left to the next query.
 */
async function touch(pool: Pool, tables: TableRef[], faults: Map<string, string>): Promise<void> {
  try {
    await pool.query(tables.map((table) => `SELECT 1 FROM ${quoteTable(table)} WHERE 0`).join(' UNION ALL '))
  } catch (error) {
    if (!(error instanceof MillraceError) || errnoOf(error) === undefined) throw error
    if (retryOf(error) === 'backoff') return
    const half = tables.length >> 1
    if (half > 0) for (const some of [tables.slice(0, half), tables.slice(half)]) await touch(pool, some, faults)
    else if (!isGone(error)) faults.set(tableId(tables[0]!), error.message)
  }
}

/** A view has no checks, so only a query's own description tells which of its columns are MariaDB's JSON. */
async function markJson(pool: Pool, view: SqlTable): Promise<void> {
  if (!view.columns.some(({ kind }) => kind === 'text')) return
  const fields = await pool
    .use(async (session) => (await session.read(`SELECT * FROM ${quoteTable(view)} LIMIT 0`)).fields)
    .catch((error: unknown) => {
      // The read of its rows meets the same refusal, and pauses the view.
      if (!['table', 'replan'].includes(retryOf(error))) throw error
      return []
    })
  const json = new Set(fields.map(columnOfField).flatMap(({ name, kind }) => (kind === 'json' ? name : [])))
  for (const column of view.columns) if (column.kind === 'text' && json.has(column.name)) column.kind = 'json'
}

/** The column of a check that is exactly `json_valid(column)`. The server quotes the name as the session's mode says. */
function validatedAsJson(clause: string): string | undefined {
  const [call, , name, , more] = tokenize(clause, { ansiQuotes: true })
  return call?.key === 'JSON_VALID' && !more ? name?.text : undefined
}

function tableOf(
  server: Server,
  summary: CatalogRow,
  columnRows: CatalogRow[],
  indexRows: CatalogRow[],
  checks: CatalogRow[],
): SqlTable {
  const columns = sortBy(columnRows, 'ORDINAL_POSITION').map(columnOf)
  // MariaDB's JSON is text with this check on it.
  const validated = new Set(checks.map(({ CHECK_CLAUSE }) => validatedAsJson(CHECK_CLAUSE ?? '')))
  for (const column of columns) if (column.kind === 'text' && validated.has(column.name)) column.kind = 'json'
  const table: SqlTable = { ...summaryOf(server, summary), columns, key: [], indexes: [], foreignKeys: [] }
  table.derived = derivedOf(columnRows, columns)
  if (server.mariadb) table.defaults = columnRows.map(constantDefaultOf)

  // A versioned table adds the end of each row's period to its unique keys. Current rows all share one.
  const rowEnd = columnRows.find((row) => row.GENERATION_EXPRESSION === 'ROW END')?.COLUMN_NAME
  table.versioned = summary.TABLE_TYPE === 'SYSTEM VERSIONED' || undefined
  const parts = indexRows.filter((row) => !table.versioned || row.COLUMN_NAME !== (rowEnd ?? 'row_end'))
  const byName = new Map(columns.map((column) => [column.name, column]))
  const indexes = [...groupBy(parts, (row) => row.INDEX_NAME!)]
    .map(([name, rows]) => ({ name, rows: sortBy(rows, 'SEQ_IN_INDEX'), type: rows[0]!.INDEX_TYPE }))
    .filter(({ rows, type }) => type !== 'FULLTEXT' && rows.every((row) => byName.has(row.COLUMN_NAME ?? '')))
    .map((index) => ({
      ...index,
      columns: index.rows.map((row) => row.COLUMN_NAME!),
      unique: index.rows[0]!.NON_UNIQUE === '0',
    }))
    .sort(
      (a, b) =>
        Number(b.name === 'PRIMARY') - Number(a.name === 'PRIMARY') ||
        a.columns.length - b.columns.length ||
        (a.name < b.name ? -1 : 1),
    )
  table.indexes = indexes.map(({ columns, unique }) => ({ columns, unique }))

  const key = indexes.find((index) => index.unique && index.columns.every((name) => !byName.get(name)!.nullable))
  if (key) {
    table.key = key.columns
    table.keyIndex = {
      name: key.name,
      descending: key.columns.filter((_, i) => (key.rows[i]!.COLLATION === 'D') !== (key.rows[0]!.COLLATION === 'D')),
      unordered: key.rows.some((row) => row.SUB_PART !== undefined),
    }
  }
  const hashes = server.mariadb && summary.ENGINE !== 'MEMORY' ? indexes.filter(({ type }) => type === 'HASH') : []
  table.hiddenColumns = hashes.length + (table.versioned && !rowEnd ? 2 : 0) || undefined
  return table
}
