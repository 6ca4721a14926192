import { tableId, type TableRef } from '../sources/table'
import type { Origin } from '../targets/claim'
import type { Selector } from '../task/selection'
import type { Ends } from './ends'
import type { Plan } from './plan'

export function tablesOf({ tables }: Pick<Origin, 'tables'>): TableRef[] {
  return tables.map(([database, name]) => ({ database, name }))
}

/**
 * By source, the tables that the rules took before and would take now, which are no longer listed and yet have not
 * been dropped. A revoked grant hides a table just as DROP does, but says nothing of its rows.
 */
export async function findUnreadable(
  sources: Ends['sources'],
  selectors: readonly Selector[],
  listed: ReadonlyMap<string, readonly TableRef[]>,
  known: Plan['tables'] = {},
  recorded: readonly Origin[],
): Promise<Map<string, TableRef[]>> {
  const found = new Map<string, TableRef[]>()
  for (const [name, source] of sources) {
    const earlier = [
      ...(Object.hasOwn(known, name) ? known[name]! : []),
      ...recorded.filter((origin) => origin.source === name).flatMap(tablesOf),
    ]
    const vanished = new Map(earlier.map((table) => [tableId(table), table]))
    for (const table of listed.get(name) ?? []) vanished.delete(tableId(table))
    const own = selectors.filter((selector) => selector.sources.includes(name))
    const wanted = [...vanished.values()].filter((table) => own.some(({ takes }) => takes(table)))
    const unreadable = (wanted.length > 0 && (await source.unreadable?.(wanted))) || []
    if (unreadable.length > 0) found.set(name, unreadable)
  }
  return found
}
