import type { Origin } from '../model/claim'
import type { Ends } from '../model/ends'
import type { Plan } from '../model/plan'
import { finderOf, tableId, type TableRef } from '../model/table'
import type { CopyHistory } from '../task/clashes'
import type { Selector } from '../task/selection'

export function tablesOf({ tables }: Pick<Origin, 'tables'>): TableRef[] {
  return tables.map(([database, name]) => ({ database, name }))
}

/** Which tables have been copied before: by the records of the indices, and failing that by the state folder. */
export function precedentsOf(
  recorded: ReadonlyMap<string, readonly Origin[]>,
  known: Plan['tables'] = {},
): CopyHistory {
  const among = (tables: readonly TableRef[], table: TableRef): boolean =>
    tables.some(({ database, name }) => database === table.database && name === table.name)
  return [
    (source, table, index) =>
      !!recorded.get(index)?.some((one) => one.source === source && among(tablesOf(one), table)),
    (source, table) => Object.hasOwn(known, source) && among(known[source]!, table),
  ]
}

/**
 * By source, the tables that the rules took before and would take now, which are no longer listed and yet have not
 * been dropped. A revoked grant hides a table just as DROP does, but says nothing of its rows. Nor does a view that
 * has taken its name.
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
    const today = listed.get(name) ?? []
    const anyCase = today[0]?.anyCase
    const earlier = [
      ...recorded.filter((origin) => origin.source === name).flatMap(tablesOf),
      ...(Object.hasOwn(known, name) ? known[name]! : []),
    ].map((table) => (anyCase ? { ...table, anyCase } : table))
    const own = selectors.filter((selector) => selector.sources.includes(name))
    const taken = (table?: TableRef): boolean => !!table && own.some(({ takes }) => takes(table))
    const find = finderOf(today)
    const wanted = [...new Map(earlier.map((table) => [tableId(table), table])).values()].filter(
      (table) => (!find(table) || (find(table)!.view && !taken(find(table)))) && taken(table),
    )
    const unreadable = (wanted.length > 0 && (await source.unreadable?.(wanted))) || []
    if (unreadable.length > 0) found.set(name, unreadable)
  }
  return found
}
