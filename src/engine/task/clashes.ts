// Tables can fall on one index name by accident, as `a` and `A` do. They are never merged, and at most one gets it.
import { tableId, type TableRef } from '../model/table'
import type { Task } from '../model/task'
import { indexName, mappedTable } from './naming'

export interface Contender {
  rule: number
  source: string
  table?: TableRef
  index: string
  selector: { sources: string[]; pattern?: { literal?: TableRef } }
}

/** What is known of the tables' past. Each says whether a table has been copied, the surest first. */
export type CopyHistory = ((source: string, table: TableRef, index: string) => boolean)[]

/** The claimants of one index, parted into those that the task means to merge. */
export function partiesOf<One extends Contender>(task: Task, claimants: readonly One[]): One[][] {
  const parties = new Map<string, One[]>()
  for (const one of claimants) {
    const { to, source } = task.tables[one.rule]!
    const server = source === undefined || one.selector.sources.length === 1 ? one.source : ''
    const intent = to === undefined ? server + tableId(mappedTable(task.naming, one.table!)) : 'to'
    if (!parties.get(intent)?.push(one)) parties.set(intent, [one])
  }
  return [...parties.values()]
}

/**
 * The party that gets the index: the one that fills it already, else the one that a rule names, else the one that is
 * spelt as the index is. Undefined if that does not decide it.
 */
export function winnerOf<One extends Contender>(
  task: Task,
  parties: One[][],
  precedents: CopyHistory,
): One[] | undefined {
  const passing = (some: One[][], test: (one: One) => boolean): One[][] => some.filter((party) => party.some(test))
  for (const copied of precedents) {
    const holders = passing(parties, ({ source, table, index }) => !!table && copied(source, table, index))
    // Of two that have both written to the index, neither can have it without deleting the other's documents.
    if (holders.length > 0) return holders.length === 1 ? holders[0] : undefined
  }
  const named = passing(parties, ({ rule, selector }) => !!(task.tables[rule]!.to ?? selector.pattern?.literal))
  if (named.length > 0) return named.length === 1 ? named[0] : undefined
  const asSpelt = { ...task, naming: { ...task.naming, case: 'keep' as const } }
  // They may share a database whose own name has to be changed, so the table's name is tried by itself too.
  for (const naming of [asSpelt.naming, { ...asSpelt.naming, template: '{table}' }]) {
    const spelt = passing(parties, (one) => one.index.includes(indexName({ ...task, naming }, one.source, one.table!)))
    if (spelt.length === 1) return spelt[0]
  }
  return undefined
}
