import type { Selection } from '../../../model/source'
import type { Column, Key, Row, Value } from '../../../model/table'
import { BudgetExceeded, weightOf, type ByteBudget } from '../../../util/byte-budget'
import { literal } from './cells'
import { integerOf, isInteger, oneOf, type Integer } from './integers'
import { columnNamed, whereClause } from './keys'
import type { Pool } from './pool'
import { quoteName, quoteTable } from './quote'
import { filterOf, projectionOf, readSelection } from './selection'
import type { StopCondition } from './session'

const INTEGERS_A_QUERY = 5000
const PROBES_A_QUERY = 500
const PROBES = '`millrace probes`'

interface LookupKey {
  values: Key
  /** Filled with the rows that match. */
  rows: Row[]
}

export async function lookupRows(
  pool: Pool,
  selection: Selection,
  names: readonly string[],
  keys: readonly Key[],
  budget?: ByteBudget,
): Promise<Row[][]> {
  const { table } = selection
  const columns = names.map((name) => columnNamed(table, name))
  const { list, finish } = projectionOf(selection, names)
  const unique = table.key.every((name) => names.includes(name))
  const read = async (sql: string, order: readonly string[]): Promise<Row[]> => {
    const sorted = unique ? sql : `${sql} ORDER BY ${order.map(quoteName).join(', ')}`
    let spent = 0
    const enough: StopCondition = (bytes, rows) => {
      const more = weightOf(bytes, rows, table.columns.length) - spent
      spent += more
      return budget?.spend(more) === false
    }
    const { rows, cut } = await pool.use((session) => readSelection(session, selection, sorted, enough))
    if (cut) throw new BudgetExceeded()
    return finish(rows)
  }

  // Two integers are equal when their digits are, so here the rows themselves say which probe they answer.
  if (
    columns.length === 1 &&
    columns[0]!.kind === 'integer' &&
    keys.every(([one]) => one === null || isInteger(one!))
  ) {
    const position = table.columns.indexOf(columns[0]!)
    const found = new Map<Integer, Row[]>()
    for (const [value] of keys) if (value !== null) found.set(integerOf(value!), [])
    // An index on the column gives its rows in this order, so the server need not sort them.
    const order = [...new Set([...names, ...table.key])]
    for (const batch of batches([...found.keys()], INTEGERS_A_QUERY)) {
      const where = whereClause([oneOf(quoteName(names[0]!), batch), ...filterOf(selection)])
      for (const row of await read(`SELECT ${list} FROM ${quoteTable(table)}${where}`, order)) {
        found.get(integerOf(row[position]!))?.push(row)
      }
    }
    return keys.map(([value]) => (value === null ? [] : found.get(integerOf(value!))!.slice()))
  }

  const probes = keys.map((values): LookupKey => ({ values, rows: [] }))
  const possible = probes.filter(({ values }) => !values.includes(null))
  const matches = names.map((name, i) => `${quoteName(name)} = ${PROBES}.\`millrace ${i}\``).join(' AND ')
  for (const batch of batches(possible, PROBES_A_QUERY)) {
    const selects = batch.map(({ values }, n) => {
      const cells = columns.map((column, i) => probeCell(column, values[i]!) + (n ? '' : ` AS \`millrace ${i}\``))
      return `SELECT ${n}${n ? '' : ' AS `millrace probe`'}, ${cells.join(', ')}`
    })
    const rows = await read(
      `SELECT ${list}, \`millrace probe\` FROM (${selects.join(' UNION ALL ')}) AS ${PROBES}
       JOIN ${quoteTable(table)} ON ${matches}${whereClause(filterOf(selection))}`,
      table.key,
    )
    for (const row of rows) batch[(row as Value[]).pop() as number]!.rows.push(row)
  }
  return probes.map(({ rows }) => rows)
}

/** Text takes the column's collation, so that the server compares by it and can use the index. */
function probeCell(column: Column, value: Value): string {
  const sql = literal(column, value)
  // MySQL 5.7 gives a UNION of signed and unsigned integers a type that holds only the signed ones.
  if (column.bits === 64 && isInteger(value)) {
    const fits = (column.unsigned ? BigInt.asUintN : BigInt.asIntN)(64, BigInt(value!)) === BigInt(value!)
    return `CAST(${fits ? sql : 'NULL'} AS ${column.unsigned ? 'UNSIGNED' : 'SIGNED'})`
  }
  const { charset, collation } = column
  if (!charset || !collation || charset === 'binary') return sql
  const converted = `CONVERT(${sql} USING ${quoteName(charset)})`
  // A character that the charset lacks becomes a question mark, and must not match one.
  const exact =
    charset === 'utf8mb4' || /^[ -?]*$|^\w*$/.test(String(value))
      ? converted
      : `IF(HEX(CONVERT(${converted} USING utf8mb4)) = HEX(${sql}), ${converted}, NULL)`
  return `${exact} COLLATE ${quoteName(collation)}`
}

function* batches<T>(items: T[], size: number): Generator<T[]> {
  for (let i = 0; i < items.length; i += size) yield items.slice(i, i + size)
}
