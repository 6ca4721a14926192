import { RuleError } from '../documents/rule-error'
import type { PassReason } from '../model/plan'
import type { TableRef } from '../model/table'

/** A `database.table` in which `*` stands for any characters. */
export interface TablePattern {
  /** The one table that it names, if it has no wildcard. */
  literal?: TableRef
  /** The one database that it names, if that part has no wildcard. */
  database?: string
  /** Whether the name fits. */
  covers(table: TableRef): boolean
  /** Whether it fits, and is not passed over. */
  matches(table: TableRef): boolean
  /** In any case. */
  matchesDatabase(name: string): boolean
}

/** The working copies of gh-ost and pt-online-schema-change. */
const SCHEMA_CHANGE_HELPER = /^_.+_(gho|ghc|del|new|old)$/s

/** Why a wildcard does not stand for this table. */
export function whyPassedOver({ name, view }: TableRef): PassReason | undefined {
  return view ? 'view' : SCHEMA_CHANGE_HELPER.test(name) ? 'working-copy' : undefined
}

/** The parts between dots, each as the literal stretches between its wildcards. */
function partsOf(text: string): string[][] {
  const parts = [['']]
  for (const match of text.matchAll(/`((?:[^`]|``)*)`|./gs)) {
    const [token, quoted] = match
    const part = parts.at(-1)!
    if (token === '`') throw new RuleError('This backtick is never closed.', 'Close it, or double it.', match.index)
    if (token === '.') parts.push([''])
    else if (token === '*') part.push('')
    else part[part.length - 1] += quoted?.replaceAll('``', '`') ?? token
  }
  return parts
}

function fitsGlob(stretches: readonly string[], name: string): boolean {
  if (stretches.length === 1) return name === stretches[0]
  if (!name.startsWith(stretches[0]!)) return false
  let at = stretches[0]!.length
  for (const stretch of stretches.slice(1, -1)) {
    at = name.indexOf(stretch, at)
    if (at < 0) return false
    at += stretch.length
  }
  const last = stretches.at(-1)!
  return name.length - last.length >= at && name.endsWith(last)
}

/** A MapR-DB table is a path, and its folder stands for the database. */
function pathParts(path: string): string[][] {
  const slash = path.lastIndexOf('/')
  return [[path.slice(0, slash) || '/'], [path.slice(slash + 1)]]
}

/** A lone `*` is the whole server. A name without a database is in `home`, if one is given. */
export function parsePattern(text: string, home?: string): TablePattern {
  const parts = text.startsWith('/') ? pathParts(text) : partsOf(text === '*' ? '*.*' : text)
  if (parts.length === 1 && home !== undefined) parts.unshift([home])
  const [database, table] = parts
  if (!database || !table || parts.length > 2 || parts.some((part) => part.length === 1 && part[0] === '')) {
    const remedy = 'Write shop.orders, or shop.* for a whole database. Put a name that holds a dot in backticks.'
    throw new RuleError(`"${text}" is not of the form database.table.`, remedy, 0)
  }
  const oneDatabase = database.length === 1 ? database[0] : undefined
  const literal =
    oneDatabase !== undefined && table.length === 1 ? { database: oneDatabase, name: table[0]! } : undefined
  const [lowerDatabase, lowerTable] = parts.map((part) => part.map((stretch) => stretch.toLowerCase()))
  const matchesDatabase = (name: string): boolean => fitsGlob(lowerDatabase!, name.toLowerCase())
  const covers = (ref: TableRef): boolean =>
    ref.anyCase
      ? matchesDatabase(ref.database) && fitsGlob(lowerTable!, ref.name.toLowerCase())
      : fitsGlob(database, ref.database) && fitsGlob(table, ref.name)
  return {
    literal,
    database: oneDatabase,
    matchesDatabase,
    covers,
    matches: (ref) => covers(ref) && (!!literal || (table.length === 1 ? !ref.view : !whyPassedOver(ref))),
  }
}

/** The `from` that names exactly this table. */
export function quoteTable({ database, name }: TableRef): string {
  if (database.startsWith('/')) return `${database.replace(/\/$/, '')}/${name}`
  return [database, name].map((part) => (/[.*`]/.test(part) ? `\`${part.replaceAll('`', '``')}\`` : part)).join('.')
}
