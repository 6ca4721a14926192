import { MillraceError } from '../../../errors'
import type { Finding } from '../../../errors/finding'
import type { Selection, SourceCheck } from '../../../model/source'
import { tableLabel } from '../../../model/table'
import { Grants } from '../sql/grants'
import { whereClause } from '../sql/keys'
import { quoteTable } from '../sql/quote'
import { filterOf, projectionOf, readSelection } from '../sql/selection'
import type { SqlTables } from '../sql/tables'

const TABLES_A_QUERY = 100

/** Whether the server lets this user run each selection and query. It reads no rows. */
export async function readFindings(tables: SqlTables, request: SourceCheck): Promise<Finding[]> {
  const { pool } = tables
  const { account } = await pool.use(Grants.of)
  const findings: Finding[] = []

  const probe = async (selection: Selection): Promise<void> => {
    const { table } = selection
    const fault = await faultOf(() => {
      const sql = `SELECT ${projectionOf(selection).list} FROM ${quoteTable(table)}${whereClause(filterOf(selection))} LIMIT 0`
      return pool.use((session) => readSelection(session, selection, sql))
    })
    if (!fault) return
    const denied = fault.code !== 'query-failed' && !selection.where
    findings.push({
      id: denied ? 'table-rights' : 'filter',
      level: 'error',
      subject: tableLabel(table),
      title: denied ? 'The table cannot be read' : 'The filter does not run',
      found: fault.message,
      needed: denied ? 'SELECT on the table' : 'A condition that the server accepts',
      remedy: fault.remedy,
      fix: denied ? `GRANT SELECT ON ${quoteTable(table)} TO ${account};` : undefined,
    })
  }

  // One query answers for many plain tables. Only if it fails is each asked by itself.
  const plain = request.selections.filter(({ where }) => !where)
  for (let i = 0; i < plain.length; i += TABLES_A_QUERY) {
    const batch = plain.slice(i, i + TABLES_A_QUERY)
    const reads = batch.map(({ table }) => `SELECT 1 FROM (SELECT * FROM ${quoteTable(table)} WHERE 0) AS t`)
    if (await faultOf(() => pool.query(reads.join(' UNION ALL ')))) await Promise.all(batch.map(probe))
  }
  await Promise.all(request.selections.filter(({ where }) => where).map(probe))
  findings.sort((a, b) => a.subject.localeCompare(b.subject))

  for (const query of request.queries) {
    const fault = await faultOf(() => tables.sql.describe(query))
    if (!fault) continue
    const { message: found, remedy } = fault
    findings.push({ id: 'query', level: 'error', subject: request.name, title: 'A query does not run', found, remedy })
  }
  if (findings.length) return findings
  return [
    { id: 'table-rights', level: 'pass', subject: request.name, title: 'Every table, filter and query can be read' },
  ]
}

/** The server's objection, if it has one. A failed connection is thrown. */
export async function faultOf(attempt: () => Promise<unknown>): Promise<MillraceError | undefined> {
  try {
    await attempt()
    return undefined
  } catch (error) {
    const objections = ['query-failed', 'table-missing', 'schema-changed', 'forbidden', 'log-off']
    if (error instanceof MillraceError && objections.includes(error.code)) return error
    throw error
  }
}
