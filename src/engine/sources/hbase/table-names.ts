import type { TableRef } from '../../model/table'

/** A namespace is a database. So is the folder of a MapR table, whose name is a path. */
export function hbaseName({ database, name }: TableRef): string {
  if (database.startsWith('/')) return `${database.replace(/\/$/, '')}/${name}`
  return database === 'default' ? name : `${database}:${name}`
}

export function refOf(table: string): TableRef {
  const cut = table.startsWith('/') ? table.lastIndexOf('/') : table.indexOf(':')
  return { database: cut < 0 ? 'default' : table.slice(0, cut) || '/', name: table.slice(cut + 1) }
}
