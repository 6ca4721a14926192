import { BaseDataset, type PlannedDataset } from '../datasets/base-dataset'
import { nodesOf } from '../datasets/tree'
import type { Plan } from '../model/plan'
import type { Embed, Holding, Rule, Task } from '../model/task'
import { quoteTable } from '../task/patterns'

/** By rule or embed, and by its key under `fields`: what was seen in each table that it shapes. */
type Seen = Map<object, Map<string, Set<Holding>>>

function seenIn(datasets: readonly PlannedDataset[]): Seen {
  const seen: Seen = new Map()
  for (const { shape, fields } of datasets.flatMap(({ compiledRule }) => compiledRule.trees.flatMap(nodesOf))) {
    for (const { entry, spec } of fields) {
      if (!shape || !spec.sample) continue
      const entries = seen.get(shape) ?? new Map<string, Set<Holding>>()
      seen.set(shape, entries.set(entry, (entries.get(entry) ?? new Set<Holding>()).add(spec.sample.holds)))
    }
  }
  return seen
}

function pinned<Shape extends Rule | Embed>(shape: Shape, written: Shape, seen: Seen): Shape {
  const agreed = [...(seen.get(shape) ?? [])].filter(([, all]) => all.size === 1)
  const pins = agreed.map(([entry, [holds]]) => [entry, { ...written.fields?.[entry], holds }])
  return {
    ...written,
    ...(pins.length > 0 && { fields: { ...written.fields, ...Object.fromEntries(pins) } }),
    ...(shape.embed && { embed: shape.embed.map((embed, at) => pinned(embed, written.embed![at]!, seen)) }),
  }
}

/**
 * The task, with `holds` on each field that the plan mapped by its first rows. Where the tables of a pattern disagree
 * on a column, each of them gets a copy of the rule. `written` is the task before its variables were expanded.
 */
export function withPins(task: Task, { indices }: Pick<Plan, 'indices'>, written = task): Task {
  const planned = indices.map(({ datasets }) =>
    datasets.filter((dataset): dataset is PlannedDataset => dataset instanceof BaseDataset),
  )
  const seen = seenIn(planned.flat())
  const copies = planned.flatMap(([dataset, ...shards]): Rule[] => {
    const rule = dataset && task.tables[dataset.rule]!
    if (!rule || rule.to !== undefined || shards.length > 0 || dataset.compiledRule.trees.length > 1) return []
    const own = seenIn([dataset])
    const disputed = [...own].some(([shape, entries]) =>
      [...entries.keys()].some((entry) => seen.get(shape)!.get(entry)!.size > 1),
    )
    if (!disputed) return []
    const { except: _except, only: _only, ...copy } = pinned(rule, written.tables[dataset.rule]!, own)
    const source = Object.keys(task.sources).length > 1 && { source: dataset.source }
    return [{ ...copy, ...source, from: quoteTable(dataset.compiledRule.trees[0]!.table) }]
  })
  return { ...written, tables: [...task.tables.map((rule, at) => pinned(rule, written.tables[at]!, seen)), ...copies] }
}
