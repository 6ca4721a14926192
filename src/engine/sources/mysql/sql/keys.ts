import { MillraceError } from '../../../errors'
import type { KeyRange } from '../../../model/source'
import { tableLabel, type Column, type Key, type TableSchema, type Value } from '../../../model/table'
import { literal } from './cells'
import type { SqlTable } from './columns'
import { quoteName, quoteTable } from './quote'

type ComparisonOperator = '=' | '>' | '<'

/** The optimizer makes no range from `>` on an ENUM or SET, but does from a list of ordinals up to this long. */
const MAX_ORDINALS = 1024

export function columnNamed(table: TableSchema, name: string): Column {
  const column = table.columns.find((candidate) => candidate.name === name)
  if (!column) throw new MillraceError('schema-changed', `${tableLabel(table)} has no column ${name}.`)
  return column
}

export function keyColumns(table: TableSchema): Column[] {
  return table.key.map((name) => columnNamed(table, name))
}

/** The table, to be read along its key. */
export function alongKey(table: SqlTable): string {
  // Only a primary key is sure to be usable: another may be invisible.
  return quoteTable(table) + (table.keyIndex?.name === 'PRIMARY' ? ' FORCE INDEX (PRIMARY)' : '')
}

/** The order of the key's index, which is the order of pages and ranges. */
export function keyOrder(table: SqlTable): string {
  return keyColumns(table)
    .map(({ name, kind, labels }) => {
      // MySQL sorts a SET's 64th label as a sign.
      const value = kind === 'set' && labels!.length === 64 ? `CAST(${quoteName(name)} AS UNSIGNED)` : quoteName(name)
      return isDescending(table, name) ? `${value} DESC` : value
    })
    .join(', ')
}

export function rangeConditions(table: SqlTable, range: KeyRange): string[] {
  return [
    ...(range.after ? [boundCondition(table, range.after, 'after')] : []),
    ...(range.upTo ? [boundCondition(table, range.upTo, 'upTo')] : []),
  ]
}

export function keyEquals(table: SqlTable, key: Key): string {
  return keyColumns(table)
    .map((column, i) => compare(column, '=', key[i]!))
    .join(' AND ')
}

export function whereClause(conditions: readonly string[]): string {
  return conditions.length ? ` WHERE ${conditions.join(' AND ')}` : ''
}

function isDescending(table: SqlTable, name: string): boolean {
  return table.keyIndex?.descending.includes(name) ?? false
}

/** Spelt out part by part, because servers scan the whole index for `(a, b) > (1, 2)`. */
function boundCondition(table: SqlTable, key: Key, bound: keyof KeyRange): string {
  const columns = keyColumns(table)
  if (key.length !== columns.length) {
    throw new MillraceError('schema-changed', `The key of ${tableLabel(table)} has changed.`)
  }
  const equal = columns.map((column, i) => compare(column, '=', key[i]!))
  const branches = columns.map((column, i) => {
    const beyond = (bound === 'after') !== isDescending(table, column.name) ? '>' : '<'
    return [...equal.slice(0, i), compare(column, beyond, key[i]!)].join(' AND ')
  })
  if (bound === 'upTo') branches.push(keyEquals(table, key))
  return `(${branches.join(' OR ')})`
}

function compare(column: Column, comparison: ComparisonOperator, value: Value): string {
  const name = quoteName(column.name)
  if (column.kind !== 'enum' && column.kind !== 'set') return `${name} ${comparison} ${literal(column, value)}`
  // Sorted by ordinal, yet compared as text with a label.
  const ordinal = ordinalOf(column, String(value))
  const count = column.kind === 'enum' ? column.labels!.length + 1 : 2 ** column.labels!.length
  if (count > MAX_ORDINALS) return `CAST(${name} AS UNSIGNED) ${comparison} ${ordinal}`
  const at = Number(ordinal)
  const [from, to] = comparison === '=' ? [at, at + 1] : comparison === '>' ? [at + 1, count] : [0, at]
  if (from >= to) return 'FALSE'
  const ordinals = Array.from({ length: to - from }, (_, i) => from + i)
  // MySQL 8 turns a list of one into an equality, and then sorts instead of following the index.
  return `${name} IN (${(ordinals.length > 1 ? ordinals : [from, from]).join(', ')})`
}

function ordinalOf(column: Column, value: string): bigint {
  const labels = column.labels!
  const indexOf = (label: string): number => {
    // The catalog prints a question mark for a character beyond U+FFFF.
    const listed = labels.includes(label) ? label : label.replace(/[\u{10000}-\u{10ffff}]/gu, '?')
    const index = labels.indexOf(listed)
    if (index < 0) throw new MillraceError('schema-changed', `The labels of column ${column.name} have changed.`)
    if (index !== labels.lastIndexOf(listed)) {
      throw new MillraceError('query-failed', `The server lists two labels of key column ${column.name} alike.`, {
        remedy: 'Give the table a key without this column.',
      })
    }
    return index
  }
  if (value === '' && (column.kind === 'set' || !labels.includes(''))) return 0n
  if (column.kind === 'enum') return BigInt(indexOf(value) + 1)
  return value.split(',').reduce((bits, label) => bits | (1n << BigInt(indexOf(label))), 0n)
}
