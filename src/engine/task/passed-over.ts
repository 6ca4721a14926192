import type { PassedOver } from '../model/plan'
import { finderOf, tableId } from '../model/table'
import type { Task } from '../model/task'
import { whyPassedOver } from './patterns'
import { selectorsOf, type TablesBySource } from './selection'

/** Leaves out those that a rule takes, and those that `except` names. */
export function passedOver(task: Task, tables: TablesBySource): PassedOver[] {
  const { selectors } = selectorsOf(task)
  return [...tables].flatMap(([source, listed]) => {
    const unusual = listed.filter(whyPassedOver)
    if (unusual.length === 0) return []
    const own = selectors.filter(({ sources }) => sources.includes(source))
    const find = finderOf(unusual)
    const named = new Set(own.flatMap(({ pattern }) => (pattern?.literal && find(pattern.literal)) ?? []).map(tableId))
    const wild = own.filter(({ pattern }) => pattern && !pattern.literal)
    return unusual.flatMap((table) => {
      if (named.has(tableId(table)) || wild.some(({ takes }) => takes(table))) return []
      const { rule } = wild.find(({ covers }) => covers(table)) ?? {}
      const { database, name } = table
      return rule === undefined ? [] : { rule, source, table: { database, name }, reason: whyPassedOver(table)! }
    })
  })
}
