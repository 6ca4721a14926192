import { isUnique } from '../datasets/tree'
import { findColumn } from '../documents/columns'
import { tableId, type ForeignKey, type TableSchema } from '../model/table'
import type { Embed } from '../model/task'
import { quoteTable } from '../task/patterns'

function pairs(left: readonly string[], right: readonly string[]): Record<string, string> {
  return Object.fromEntries(left.map((name, at) => [name, right[at]!]))
}

function plural(name: string): string {
  if (/(?<!s|u)s$/i.test(name)) return name
  return /[^aeiou]y$/i.test(name) ? `${name.slice(0, -1)}ies` : /(s|x|ch|sh)$/i.test(name) ? `${name}es` : `${name}s`
}

/** `original_language_id` names the role better than its table does. */
function roleOf({ columns, parent }: ForeignKey): string {
  return (columns.length === 1 && /^(.+?)(?:_id|_ID|Id|_code)$/.exec(columns[0]!)?.[1]) || parent.name
}

/** The other foreign key, if the table only links two others: the two keys identify its rows. */
function farSide(table: TableSchema, near: ForeignKey): ForeignKey | undefined {
  const [far, ...more] = table.foreignKeys.filter((key) => key !== near)
  if (!far || more.length > 0) return undefined
  const both = [...near.columns, ...far.columns]
  const bare = table.columns.every(({ name }) => both.includes(name) || table.key.includes(name))
  return bare || identifies(table, both) ? far : undefined
}

function identifies(table: TableSchema, names: readonly string[]): boolean {
  return isUnique(
    table,
    names.map((name) => findColumn(table.columns, name)),
  )
}

/** The embeds that the foreign keys suggest: the table's parents, its children, and what lies beyond a link table. */
export function proposeEmbeds(table: TableSchema, others: readonly TableSchema[]): Embed[] {
  const proposals: Embed[] = table.foreignKeys.map((key) => ({
    as: roleOf(key),
    from: quoteTable(key.parent),
    match: pairs(key.parentColumns, key.columns),
  }))
  for (const child of new Map([...others, table].map((schema) => [tableId(schema), schema])).values()) {
    for (const key of child.foreignKeys.filter(({ parent }) => tableId(parent) === tableId(table))) {
      const direct = { from: quoteTable(child), match: pairs(key.columns, key.parentColumns) }
      const far = farSide(child, key)
      if (identifies(child, key.columns)) {
        proposals.push({ as: child.name, ...direct })
      } else if (far) {
        const match = pairs(far.parentColumns, far.columns)
        proposals.push({ as: plural(roleOf(far)), from: quoteTable(far.parent), match, many: true, through: direct })
      } else {
        proposals.push({ as: plural(child.name), ...direct, many: true })
      }
    }
  }
  const taken = new Set(table.columns.map(({ name }) => name))
  return proposals.map((embed) => {
    let { as } = embed
    for (let count = 2; taken.has(as); count++) as = `${embed.as}_${count}`
    taken.add(as)
    return { ...embed, as }
  })
}
