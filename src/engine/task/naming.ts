import { RuleError } from '../documents/rule-error'
import { tableLabel, type TableRef } from '../sources/table'
import { quoteTable } from './patterns'
import type { Naming, Task } from './schema'

const DEFAULT_TEMPLATE = '{database}_{table}'
const DIGITS_SUFFIX = /(?<=.)_\d+$/s

function renamed(names: Record<string, string> | undefined, ...keys: string[]): string | undefined {
  const key = keys.find((candidate) => names !== undefined && Object.hasOwn(names, candidate))
  return key === undefined ? undefined : names?.[key]
}

/** The table after the task's renames. Tables that end up equal here were merged on purpose. */
export function mappedTable(naming: Naming | undefined, table: TableRef): TableRef {
  const name = renamed(naming?.tables, quoteTable(table), tableLabel(table))
  return {
    database: renamed(naming?.databases, table.database) ?? table.database,
    name: name ?? (isNumberedShard(naming, table) ? table.name.replace(DIGITS_SUFFIX, '') : table.name),
  }
}

export function isNumberedShard(naming: Naming | undefined, table: TableRef): boolean {
  return naming?.stripDigits === true && DIGITS_SUFFIX.test(table.name)
}

/** The index of a table whose rule has no `to`. */
export function indexName(task: Pick<Task, 'name' | 'naming'>, source: string, table: TableRef): string {
  const { template = DEFAULT_TEMPLATE, case: casing = 'lower' } = task.naming ?? {}
  const { database, name } = mappedTable(task.naming, table)
  const values = { task: task.name, source, database: database.replace(/^\//, '').replaceAll('/', '_'), table: name }
  const index = template.replace(/\{([^{}]*)\}/g, (token, key: string, offset: number) => {
    const value = renamed(values, key)
    if (value !== undefined) return value
    throw new RuleError(`The name template has no ${token}.`, 'Use {task}, {source}, {database} and {table}.', offset)
  })
  return casing === 'lower' ? index.toLowerCase() : casing === 'upper' ? index.toUpperCase() : index
}

/** The key columns of each data view, from `view1[id]; view2[user_id,name]`, by its name in lower case. */
export function parseViews(text: string | undefined): Map<string, string[]> {
  const views = new Map<string, string[]>()
  for (const { 0: entry, index } of (text ?? '').matchAll(/[^;]+/g)) {
    if (entry.trim() === '') continue
    const [, name, list] = /^([^[\]]+)\[([^[\]]*)\]$/.exec(entry.trim()) ?? []
    const columns = list?.split(',').map((column) => column.trim())
    if (!name || !columns || columns.includes('') || views.has(name.trim().toLowerCase())) {
      const remedy = 'Name each index once, with its key columns: view1[id]; view2[user_id,name].'
      throw new RuleError(`"${entry.trim()}" does not define a data view.`, remedy, index)
    }
    views.set(name.trim().toLowerCase(), columns)
  }
  return views
}
