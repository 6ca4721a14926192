import type { TableRef } from '../../../model/table'
import { quoteText } from './quote'

/** A row of `information_schema`, as text by column name. */
export type CatalogRow = Partial<Record<string, string>>

export function refOf(row: CatalogRow): TableRef {
  return { database: row.TABLE_SCHEMA!, name: row.TABLE_NAME! }
}

/** A condition that older servers can apply before they open a table. It may match more than `tables`. */
export function among(tables: readonly TableRef[], databaseColumn = 'TABLE_SCHEMA'): string {
  const oneOf = (names: string[]): string => {
    const distinct = [...new Set(names)].map(quoteText)
    return distinct.length === 1 ? `= ${distinct[0]}` : `IN (${distinct.join(', ')})`
  }
  return `${databaseColumn} ${oneOf(tables.map((t) => t.database))} AND TABLE_NAME ${oneOf(tables.map((t) => t.name))}`
}

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>()
  for (const item of items) {
    const key = keyOf(item)
    const group = groups.get(key)
    if (group) group.push(item)
    else groups.set(key, [item])
  }
  return groups
}

export function sortBy(rows: CatalogRow[], position: string): CatalogRow[] {
  return rows.sort((a, b) => Number(a[position]) - Number(b[position]))
}
