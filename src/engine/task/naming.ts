import { sha256 } from '../documents/ids'
import { RuleError } from '../documents/rule-error'
import { tableLabel, type TableRef } from '../model/table'
import type { Naming, Task } from '../model/task'
import { quoteTable } from './patterns'

const DEFAULT_TEMPLATE = '{database}_{table}'
const DIGITS_SUFFIX = /(?<=.)_\d+$/s

/** Of a part of a name that is too long. Four such parts fit into an index's name. */
const LONGEST_PART = 40

/** Why the target cannot have a name, if it cannot. */
export type RefuseName = (name: string) => string | undefined

function renamed(names: Record<string, string> = {}, keys: string[], anyCase = false): string | undefined {
  const exact = keys.find((key) => Object.hasOwn(names, key))
  const folded = anyCase ? keys.map((key) => key.toLowerCase()) : []
  const key = exact ?? (anyCase ? Object.keys(names).find((name) => folded.includes(name.toLowerCase())) : undefined)
  return key === undefined ? undefined : names[key]
}

const digestOf = (part: string): string => sha256(part).slice(0, 8)
const wordsOf = (part: string, word: RegExp): string[] => part.match(word) ?? []
const plain = (part: string): string => wordsOf(part, /[\p{L}\p{M}\p{N}_-]+/gu).join('_') || digestOf(part)

/** A part that loses letters gets a digest in their place, so that it stays apart from its like. */
function shortened(part: string, word: RegExp): string {
  const kept = [...wordsOf(plain(part), word).join('_')].slice(0, LONGEST_PART / 2).join('')
  const whole = wordsOf(plain(part), word).join('_') === plain(part) && Buffer.byteLength(plain(part)) <= LONGEST_PART
  return whole ? plain(part) : [kept, digestOf(part)].filter(Boolean).join('_')
}

/** Ever stronger changes to the parts of a name that the target refuses. Indices bear these names: never alter one. */
const REPAIRS: ((part: string) => string)[] = [
  plain,
  (part) => shortened(part, /[\p{L}\p{N}_-]+/gu),
  (part) => shortened(part, /[\w-]+/g),
]

/** The table after the task's renames. Tables that end up equal here were merged on purpose. */
export function mappedTable(naming: Naming | undefined, table: TableRef): TableRef {
  const name = renamed(naming?.tables, [quoteTable(table), tableLabel(table)], table.anyCase)
  return {
    database: renamed(naming?.databases, [table.database], table.anyCase) ?? table.database,
    name: name ?? (isNumberedShard(naming, table) ? table.name.replace(DIGITS_SUFFIX, '') : table.name),
  }
}

export function isNumberedShard(naming: Naming | undefined, table: TableRef): boolean {
  return naming?.stripDigits === true && DIGITS_SUFFIX.test(table.name)
}

/** The index of a table whose rule has no `to`. A name is changed only if the target refuses it and takes the new one. */
export function indexName(
  task: Pick<Task, 'name' | 'naming'>,
  source: string,
  table: TableRef,
  refuseName?: RefuseName,
): string {
  const { template = DEFAULT_TEMPLATE, case: casing = 'lower' } = task.naming ?? {}
  const { database, name } = mappedTable(task.naming, table)
  const values = { task: task.name, source, database: database.replace(/^\//, '').replaceAll('/', '_'), table: name }
  const nameWith = (repair: (part: string) => string): string => {
    const index = template.replace(/\{([^{}]*)\}/g, (token, key: string, offset: number) => {
      const value = renamed(values, [key])
      if (value !== undefined) return repair(value)
      throw new RuleError(`The name template has no ${token}.`, 'Use {task}, {source}, {database} and {table}.', offset)
    })
    return casing === 'lower' ? index.toLowerCase() : casing === 'upper' ? index.toUpperCase() : index
  }
  const index = nameWith((part) => part)
  if (!refuseName?.(index)) return index
  const repaired = REPAIRS.map(nameWith).flatMap((one) => [
    one,
    template.startsWith('{') ? one.replace(/^[-_]+/, '') : one,
  ])
  return repaired.find((one) => !refuseName(one)) ?? index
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
