import { isInteger } from '../../../documents/columns'
import type { SqlDialect } from '../../../model/dialect'
import type { Column, Key, Value } from '../../../model/table'
import { compileFilter, offsetIn } from './filter'
import { quoteName, quoteTable } from './quote'

/** A value as SQL, where that needs no escaping and means the same in every character set. */
function plainLiteral(column: Column, value: Value): string | undefined {
  const text = String(value)
  if (isInteger(column)) return /^-?\d+$/.test(text) ? text : undefined
  if (column.kind === 'binary') return `X'${Buffer.from(text, 'base64').toString('hex')}'`
  return column.kind === 'text' && /^[\w .:@/-]*$/.test(text) ? `'${text}'` : undefined
}

function among(columns: readonly Column[], keys: readonly Key[]): string | undefined {
  const names = columns.map(({ name }) => quoteName(name))
  const literals = keys.map((key) => key.map((value, at) => plainLiteral(columns[at]!, value)))
  if (literals.some((key) => key.includes(undefined))) return undefined
  if (names.length === 1) return `${names[0]} IN (${literals.join(',')})`
  return literals.map((key) => `(${key.map((literal, at) => `${names[at]} = ${literal}`).join(' AND ')})`).join(' OR ')
}

export const mysqlDialect: SqlDialect = {
  compileFilter,
  offsetIn,
  among,
  addKey: (table) => `ALTER TABLE ${quoteTable(table)} ADD millrace_id BIGINT AUTO_INCREMENT PRIMARY KEY;`,
  addIndex: (table, columns) => `ALTER TABLE ${quoteTable(table)} ADD INDEX (${columns.map(quoteName).join(', ')});`,
}
