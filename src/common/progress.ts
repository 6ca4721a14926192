import type { TableStatus, TaskStatus } from '../engine/api'

export const isLoaded = ({ phase }: TableStatus): boolean => phase === 'following' || phase === 'done'

/** Totals are estimates, so a load that has not ended never shows as complete. */
export function shareLoaded(table: TableStatus): number {
  return isLoaded(table) ? 1 : Math.min(0.99, table.rowsRead / Math.max(1, table.rowsTotal))
}

export interface LoadProgress {
  rowsRead: number
  rowsTotal: number
  tablesLoaded: number
  complete: boolean
  share: number
}

/** Rows that were read but not yet acknowledged do not count as loaded. */
export function progressOf({ tables, pendingWrites }: Pick<TaskStatus, 'tables' | 'pendingWrites'>): LoadProgress {
  let [rowsRead, rowsTotal, tablesLoaded, weighted] = [0, 0, 0, 0]
  for (const table of tables) {
    const total = Math.max(table.rowsRead, isLoaded(table) && table.rowsRead > 0 ? 0 : table.rowsTotal)
    rowsRead += table.rowsRead
    rowsTotal += total
    weighted += total * shareLoaded(table)
    if (isLoaded(table)) tablesLoaded++
  }
  const complete = tables.length > 0 && tablesLoaded === tables.length
  const share = complete ? 1 : Math.min(0.99, Math.max(0, weighted - pendingWrites) / Math.max(1, rowsTotal))
  return { rowsRead, rowsTotal, tablesLoaded, complete, share }
}
