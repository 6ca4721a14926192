import { isTemporal } from '../../../documents/columns'
import type { ColumnTotals, Selection } from '../../../model/source'
import type { Column } from '../../../model/table'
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
  const ask = async (aggregates: string[]): Promise<(number | undefined)[]> => {
    const sql = `SELECT ${aggregates.join(', ')} FROM ${quoteTable(selection.table)}${whereClause(filterOf(selection))}`
    const { rows } = await pool.use((session) => readSelection(session, selection, sql))
    return rows[0]!.map((cell) => (cell === null ? undefined : Number(cell)))
  }
  const totals: ColumnTotals[] = []
  for (let from = 0; from < names.length; from += COLUMNS_A_QUERY) {
    const columns = names.slice(from, from + COLUMNS_A_QUERY).map((name) => columnNamed(selection.table, name))
    const read = async (wary: boolean): Promise<ColumnTotals[]> => {
      const figures = await ask(columns.flatMap((column) => aggregatesOf(column, wary)))
      return columns.map((_, at) => {
        const [present, sum, min, max] = figures.slice(at * 4)
        return { present: present!, sum, min, max }
      })
    }
    const quick = await read(false)
    const spoilt = quick.some(
      ({ present, min, max }, at) => isTemporal(columns[at]!) && present && !isFinite(min! + max!),
    )
    totals.push(...(spoilt ? await read(true) : quick))
  }
  return totals
}

/**
 * Count, sum, minimum and maximum. A zero or impossible date counts as absent, as it is in a document. Only a `wary`
 * minimum or maximum passes over one, at three times the cost. Any other is then NULL.
 */
function aggregatesOf(column: Column, wary: boolean): string[] {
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
      // The year 0 is a leap year in documents, and a common year to the server.
      const beforeLeap = (date: string): string => `(YEAR(${date}) = 0 AND MONTH(${date}) < 3)`
      const lastDay = (date: string): string => `DAY(LAST_DAY(${date})) + (YEAR(${date}) = 0 AND MONTH(${date}) = 2)`
      const ifReal = (date: string, value: string): string =>
        `IF(MONTH(${date}) > 0 AND DAY(${date}) BETWEEN 1 AND ${lastDay(date)}, ${value}, NULL)`
      const millis = (date: string): string =>
        ifReal(date, `FLOOR(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', ${date}) / 1000) - ${beforeLeap(date)} * 86400000`)
      const extremes = ['MIN', 'MAX'].map((most) => (wary ? `${most}(${millis(name)})` : millis(`${most}(${name})`)))
      return [`COUNT(${ifReal(name, '1')})`, 'NULL', ...extremes]
    }
    default:
      return [`COUNT(${name})`, 'NULL', 'NULL', 'NULL']
  }
}
