import mysql from 'mysql2'
import type { TableRef } from '../../../model/table'

export function quoteName(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``
}

export function quoteTable(table: TableRef): string {
  return `${quoteName(table.database)}.${quoteName(table.name)}`
}

/** Every session has backslash escapes on, and speaks utf8mb4. */
export function quoteText(text: string): string {
  return mysql.escape(text)
}
