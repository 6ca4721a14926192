import type { ColumnTotals, Selection } from '../../source'
import type { Column } from '../../table'
import { columnNamed, whereClause } from './keys'
import type { Pool } from './pool'
import { quoteName, quoteTable } from './quote'
import { filterOf, readSelection } from './selection'

const COLUMNS_A_QUERY = 200

export async function columnTotals(
  pool: Pool,
  selection: Selection,
  names: readonly string[],
): Promise<ColumnTotals[]> {
  const totals: ColumnTotals[] = []
  for (let from = 0; from < names.length; from += COLUMNS_A_QUERY) {
    const columns = names.slice(from, from + COLUMNS_A_QUERY).map((name) => columnNamed(selection.table, name))
    const sql = `SELECT ${columns.flatMap(aggregatesOf).join(', ')} FROM ${quoteTable(selection.table)}`
    const { rows } = await pool.use((session) =>
      readSelection(session, selection, sql + whereClause(filterOf(selection))),
    )
    const figures = rows[0]!.map((cell) => (cell === null ? undefined : Number(cell)))
    for (let i = 0; i < figures.length; i += 4) {
      totals.push({ present: figures[i]!, sum: figures[i + 1], min: figures[i + 2], max: figures[i + 3] })
    }
  }
  return totals
}

/** Count, sum, minimum and maximum. A zero or impossible date counts as absent, as it is in a document. */
function aggregatesOf(column: Column): string[] {
  const name = quoteName(column.name)
  switch (column.kind) {
    case 'integer':
    case 'year':
    case 'bit':
    case 'decimal':
    case 'float':
    case 'double': {
      const exact = column.kind === 'bit' ? `CAST(${name} AS UNSIGNED)` : `${name} + 0`
      const number = column.kind === 'float' || column.kind === 'double' ? `${name} + 0e0` : exact
      // A sum beyond the range of a double is an error, so huge values are left to the minimum and maximum.
      const sum =
        column.kind === 'double'
          ? `IF(MAX(ABS(${number})) < 1e280, SUM(IF(ABS(${number}) < 1e280, ${number}, 0)), NULL)`
          : `SUM(${number})`
      return [`COUNT(${name})`, sum, `MIN(${number})`, `MAX(${number})`]
    }
    case 'date':
    case 'datetime':
    case 'timestamp': {
      const real = `MONTH(${name}) > 0 AND DAY(${name}) BETWEEN 1 AND DAY(LAST_DAY(${name}))`
      const millis = `IF(${real}, FLOOR(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', ${name}) / 1000), NULL)`
      return [`COUNT(IF(${real}, 1, NULL))`, 'NULL', `MIN(${millis})`, `MAX(${millis})`]
    }
    default:
      return [`COUNT(${name})`, 'NULL', 'NULL', 'NULL']
  }
}
