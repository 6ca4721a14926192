// What both the pre-check and a running task ask about a source.
import { BaseDataset } from '../datasets/base-dataset'
import { nodesOf } from '../datasets/tree'
import type { Finding } from '../errors/finding'
import type { Dataset } from '../model/plan'
import type { Selection, SourceCheck } from '../model/source'
import { tableId, tableLabel } from '../model/table'
import type { Task } from '../model/task'

/** Every table that a dataset reads: its roots with their filters, and the others whole. */
function selectionsOf({ roots, watches }: Dataset): Selection[] {
  const others = watches.filter((table) => !roots.some((root) => tableId(root.table) === tableId(table)))
  return [...roots, ...others.map((table) => ({ table }))]
}

export function sourceCheckOf(
  task: Task,
  name: string,
  datasets: readonly Dataset[],
  estimatedSeconds: number,
): SourceCheck {
  const own = datasets.filter((dataset) => dataset.source === name)
  const queries = own.flatMap((dataset) => task.tables[dataset.rule]?.querySql ?? [])
  return { name, follow: task.mode !== 'load', selections: own.flatMap(selectionsOf), queries, estimatedSeconds }
}

export function unreadableParents(dataset: Dataset): Finding[] {
  const cascades =
    dataset instanceof BaseDataset ? dataset.cascades.filter(({ answer }) => answer === 'unreadable') : []
  return [...new Set(cascades.map(({ parent }) => tableLabel(parent)))].map((parent) => ({
    id: 'cascade',
    level: 'error',
    subject: dataset.label,
    title: `${parent} cascades into this table, and cannot be read.`,
    remedy: `Grant SELECT on ${parent}.`,
  }))
}

/** Whether its documents can change with no event in the log: it reads a SQL view, or its filter reads the clock. */
export function hasUnstableFilter(dataset: Dataset): boolean {
  const nodes = dataset instanceof BaseDataset ? dataset.compiledRule.trees.flatMap(nodesOf) : []
  return nodes.some(({ filter, table }) => filter?.unstable || table.view)
}
