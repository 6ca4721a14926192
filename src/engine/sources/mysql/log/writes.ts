import { tableId, type TableRef } from '../../../model/table'
import { objectOf, type SqlTerm } from './terms'

/** The names in a statement, trigger, routine or view. Either list may hold names that turn out to be something else. */
export interface Writes {
  /** The tables or views that it may write to. */
  targets: TableRef[]
  /** Every name, since a routine that it calls, or a view that it reads, may write too. */
  mentions: TableRef[]
}

const MODIFIERS = new Set([
  'LOW_PRIORITY',
  'HIGH_PRIORITY',
  'DELAYED',
  'CONCURRENT',
  'QUICK',
  'IGNORE',
  'INTO',
  'TABLE',
])
const BEFORE_TABLE = new Set([',', '(', 'JOIN', 'STRAIGHT_JOIN', 'FROM', 'USING'])

/** One pass that keeps only names, since a statement may hold megabytes of values. */
export function writesOf(terms: Iterable<SqlTerm>, database: string): Writes {
  const targets = new Map<string, TableRef>()
  const mentions = new Map<string, TableRef>()
  let expectsTable = false
  /** Inside the table list of an UPDATE or DELETE: the keyword that ends it, and at which depth. */
  let list: { until: string; depth: number } | undefined
  let depth = 0
  let previous = ''
  for (const term of terms) {
    const { key } = term
    if (key === '(') depth++
    if (key === ')') depth--
    if (key === ';' || (key === list?.until && depth === list.depth)) list = undefined
    const isNumber =
      term.parts.every((part) => /^(\d+|0x[\da-f]+)$/i.test(part)) && (key !== '' || term.parts.length > 1)
    const [named] = isNumber ? [] : objectOf(term, database)
    if (named) mentions.set(tableId(named), named)

    if (key === 'INSERT' || key === 'REPLACE' || (key === 'TABLE' && previous === 'INTO')) expectsTable = true
    else if ((key === 'UPDATE' && previous !== 'KEY' && previous !== 'FOR') || key === 'DELETE') {
      list = { until: key === 'UPDATE' ? 'SET' : 'WHERE', depth }
      expectsTable = true
    } else if (list && BEFORE_TABLE.has(key)) expectsTable = true
    else if (expectsTable) {
      // QUICK and CONCURRENT are not reserved, and may be the table.
      if (named && (!MODIFIERS.has(key) || key === 'QUICK' || key === 'CONCURRENT')) targets.set(tableId(named), named)
      expectsTable = MODIFIERS.has(key)
    }
    previous = key
  }
  return { targets: [...targets.values()], mentions: [...mentions.values()] }
}
