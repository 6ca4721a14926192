import type { DesignProblem, Outline, OutlineIndex, OutlinePart } from '../../api'
import { isLocalFault } from '../../documents/problems'
import { RuleError } from '../../documents/rule-error'
import { toProblem } from '../../errors'
import type { Source } from '../../model/source'
import { finderOf, tableId, type TableRef } from '../../model/table'
import type { Task } from '../../model/task'
import type { RefuseName } from '../../task/naming'
import { passedOver } from '../../task/passed-over'
import { selectorsOf, selectTables, type Member } from '../../task/selection'

/** The tables that exist, by source. */
export type Listing = ReadonlyMap<string, readonly TableRef[]>

export const refOf = ({ database, name }: TableRef): TableRef => ({ database, name })

/** A fault in the task as a problem to show. Anything else, such as a lost connection, is thrown on. */
export function designProblem(error: unknown): DesignProblem {
  if (!isLocalFault(error)) throw error
  return error instanceof RuleError ? { ...error.problem, path: error.path } : toProblem(error)
}

/** A table that a rule names may be readable without being listed, as a MapR table is. */
export async function listingOf(task: Task, sources: ReadonlyMap<string, Source>): Promise<Listing> {
  const { selectors } = selectorsOf(task)
  const list = async ([name, source]: [string, Source]): Promise<[string, TableRef[]]> => {
    const listed = await source.listTables()
    const [find, asked] = [finderOf(listed), new Set<string>()]
    const unlisted = selectors
      .flatMap(({ sources, pattern }) => (sources.includes(name) && pattern?.literal) || [])
      .filter((table) => !find(table) && asked.size < asked.add(tableId(table)).size)
    return [name, unlisted.length ? [...listed, ...(await source.describe(unlisted))] : listed]
  }
  return new Map(await Promise.all([...sources].map(list)))
}

function partsOf(members: readonly Member[]): OutlinePart[] {
  const parts = new Map<string, OutlinePart>()
  for (const { rule, source, table } of members) {
    const part = parts.get(`${rule} ${source}`) ?? { rule, source, tables: [] }
    if (table) part.tables.push(refOf(table))
    parts.set(`${rule} ${source}`, part)
  }
  return [...parts.values()]
}

/** Tables whose names clash are in it too: they are chosen, though they cannot run yet. */
export function outlineOf(task: Task, listing: Listing, refuseName?: RefuseName): Outline {
  let selected: ReturnType<typeof selectTables>
  try {
    selected = selectTables(task, listing, { refuseName })
  } catch (error) {
    // Only the naming and the views can fail the whole task. Without them the tables at least stay chosen.
    const outline = outlineOf({ ...task, naming: undefined, views: undefined }, listing, refuseName)
    return { ...outline, problems: [designProblem(error)] }
  }
  const problems: DesignProblem[] = [...selected.problems]
  const indices = new Map<string, OutlineIndex>()
  for (const { index, members, viewKey } of selected.groups) {
    const reason = refuseName?.(index)
    if (reason) {
      const [message, remedy] = [
        `The name "${index}" is not allowed. ${reason}`,
        'Choose another, or change the naming.',
      ]
      problems.push({ code: 'bad-task', message, remedy, rule: members[0]!.rule, path: ['to'] })
    }
    indices.set(index, { name: index, parts: partsOf(members), view: viewKey })
  }
  const chosen = [...selected.groups, ...selected.clashing]
  for (const name of new Set(selected.clashing.map(({ index }) => index))) {
    const members = chosen.flatMap(({ index, members }) => (index === name ? members : []))
    if (members.length > 0) indices.set(name, { name, parts: partsOf(members) })
  }
  return { indices: [...indices.values()], problems, passedOver: passedOver(task, listing) }
}
