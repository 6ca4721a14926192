// What both the pre-check and a running task ask about a source.
import type { Finding } from '../errors/finding'
import type { Selection, SourceCheck } from '../sources/source'
import { tableId, tableLabel } from '../sources/table'
import type { Task } from '../task/schema'
import type { Feed } from './plan'
import { nodesOf } from './tree'
import { TreeFeed } from './tree-feed'

/** Every table that a feed reads: its roots with their filters, and the others whole. */
function selectionsOf({ roots, watches }: Feed): Selection[] {
  const others = watches.filter((table) => !roots.some((root) => tableId(root.table) === tableId(table)))
  return [...roots, ...others.map((table) => ({ table }))]
}

export function sourceCheckOf(task: Task, name: string, feeds: readonly Feed[], estimatedSeconds: number): SourceCheck {
  const own = feeds.filter((feed) => feed.source === name)
  const queries = own.flatMap((feed) => task.tables[feed.rule]?.querySql ?? [])
  return { name, follow: task.mode !== 'load', selections: own.flatMap(selectionsOf), queries, estimatedSeconds }
}

export function unreadableParents(feed: Feed): Finding[] {
  const cascades = feed instanceof TreeFeed ? feed.cascades.filter(({ answer }) => answer === 'unreadable') : []
  return [...new Set(cascades.map(({ parent }) => tableLabel(parent)))].map((parent) => ({
    id: 'cascade',
    level: 'error',
    subject: feed.label,
    title: `${parent} cascades into this table, and cannot be read.`,
    remedy: `Grant SELECT on ${parent}.`,
  }))
}

/** Whether its documents can change with no event in the log: it reads a SQL view, or its filter reads the clock. */
export function hasUnstableFilter(feed: Feed): boolean {
  const nodes = feed instanceof TreeFeed ? feed.blueprint.trees.flatMap(nodesOf) : []
  return nodes.some(({ filter, table }) => filter?.unstable || table.view)
}
