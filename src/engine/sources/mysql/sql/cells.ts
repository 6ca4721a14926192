import type { Column, Row, Value } from '../../../model/table'
import { shortestFloat } from '../../../util/float'
import { quoteName, quoteText } from './quote'

function expressionOf(column: Column): string {
  const name = quoteName(column.name)
  const { kind, sqlType } = column
  // The server prints a FLOAT with six digits, and a DOUBLE(M,D) with D decimals.
  if (kind === 'float' || (kind === 'double' && sqlType !== 'double')) return `${name} + 0e0`
  if (kind === 'bit' || (kind === 'integer' && sqlType.includes('zerofill'))) return `CAST(${name} AS UNSIGNED)`
  if (kind === 'decimal' && sqlType.includes('zerofill')) return `${name} + 0`
  if (kind === 'geometry' || sqlType.startsWith('vector')) return `CAST(${name} AS BINARY)`
  if ((kind === 'enum' || kind === 'set') && (column.charset ?? 'binary') === 'binary') {
    return `CONVERT(${name} USING utf8mb4)`
  }
  return name
}

export interface Projection {
  /** The select list. */
  list: string
  /** Makes the rows of that list canonical, in place. */
  finish(rows: unknown[][]): Row[]
}

/** Rows keep their width: a column that is not `needed` is selected as NULL. */
export function project(columns: readonly Column[], needed?: ReadonlySet<string>): Projection {
  const positions = (...kinds: Column['kind'][]): number[] =>
    [...columns.keys()].filter((i) => kinds.includes(columns[i]!.kind))
  const floats = positions('float')
  const bytes = positions('binary', 'geometry')
  const documents = positions('json').filter((i) => columns[i]!.parsed)
  return {
    list: columns.map((column) => (!needed || needed.has(column.name) ? expressionOf(column) : 'NULL')).join(', '),
    finish(rows) {
      for (const i of floats) for (const row of rows) if (row[i] !== null) row[i] = shortestFloat(row[i] as number)
      for (const i of bytes) for (const row of rows) if (row[i] !== null) row[i] = (row[i] as Buffer).toString('base64')
      // MySQL 5.7 leaves this one control character unescaped, which is not JSON.
      for (const i of documents) {
        for (const row of rows) {
          const text = row[i] as string | null
          if (text?.includes('\x1f')) row[i] = text.replaceAll('\x1f', '\\u001f')
        }
      }
      return rows as Row[]
    },
  }
}

const NUMBER = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i

/** SQL for a canonical value of the column. Anything that is not a plain number is quoted. */
export function literal(column: Column, value: Value): string {
  if (value === null) return 'NULL'
  const text = String(value)
  switch (column.kind) {
    case 'binary':
    case 'geometry':
      return `X'${Buffer.from(text, 'base64').toString('hex')}'`
    case 'float':
    case 'double': {
      const stored = column.kind === 'float' ? Math.fround(Number(value)) : Number(value)
      return NUMBER.test(text) && Number.isFinite(stored) ? stored.toExponential() : quoteText(text)
    }
    case 'integer':
    case 'year':
    case 'bit':
    case 'decimal':
      return NUMBER.test(text) ? text : quoteText(text)
    case 'time':
      return `CAST(${quoteText(text)} AS TIME(6))`
    default:
      return quoteText(text)
  }
}
