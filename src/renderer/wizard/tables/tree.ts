import type { TableSummary } from '../../../engine/api'

export interface TreeNode {
  key: string
  /** `shards` folds tables whose names differ only in a trailing number. */
  kind: 'server' | 'database' | 'shards' | 'table'
  label: string
  source: string
  /** Itself, or all below it. */
  tables: TableSummary[]
  rows: number
  bytes: number
  children: TreeNode[]
}

const FEWEST_SHARDS = 3
const byName = new Intl.Collator('en', { numeric: true }).compare

function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>()
  for (const item of items) {
    const key = keyOf(item)
    if (!groups.get(key)?.push(item)) groups.set(key, [item])
  }
  return groups
}

export function sortTables(tables: readonly TableSummary[]): TableSummary[] {
  return tables.toSorted((one, other) =>
    one.database === other.database ? byName(one.name, other.name) : byName(one.database, other.database),
  )
}

function nodeOf(kind: TreeNode['kind'], label: string, source: string, tables: TableSummary[]): TreeNode {
  const key = [kind, source, kind === 'server' ? '' : tables[0]!.database, label].join('\0')
  const total = (of: 'rows' | 'bytes'): number => tables.reduce((sum, table) => sum + table[of], 0)
  return { key, kind, label, source, tables, rows: total('rows'), bytes: total('bytes'), children: [] }
}

/** Works something out once for each table, since every key of a search goes through them all. */
function remembered<Rest extends unknown[], Value>(
  work: (table: TableSummary, ...rest: Rest) => Value,
): (table: TableSummary, ...rest: Rest) => Value {
  const known = new WeakMap<TableSummary, Value>()
  return (table, ...rest) => known.get(table) ?? known.set(table, work(table, ...rest)).get(table)!
}

const leafOf = remembered((table, source: string) => nodeOf('table', table.name, source, [table]))
const stemOf = remembered(({ name, view }) => (view ? name : name.replace(/(?<=._)\d+$/, '\0')))
const searchedIn = remembered(({ database, name }) => `${database}.${name}`.toLowerCase())

/** `tables` must be sorted. */
export function treeOf(source: string, tables: TableSummary[]): TreeNode {
  const leaves = (tables: TableSummary[]): TreeNode[] => tables.map((table) => leafOf(table, source))
  function contents(tables: TableSummary[]): TreeNode[] {
    const numbered = groupBy(
      tables.filter((table) => stemOf(table) !== table.name),
      stemOf,
    )
    const nodes: TreeNode[] = []
    for (const table of tables) {
      const alike = numbered.get(stemOf(table)) ?? []
      if (alike.length < FEWEST_SHARDS) nodes.push(leafOf(table, source))
      else if (table === alike[0]) {
        const label = `${table.name}..${alike.at(-1)!.name.slice(stemOf(table).length - 1)}`
        nodes.push({ ...nodeOf('shards', label, source, alike), children: leaves(alike) })
      }
    }
    return nodes
  }
  const databases = [...groupBy(tables, ({ database }) => database)].map(([name, inside]) => ({
    ...nodeOf('database', name, source, inside),
    children: contents(inside),
  }))
  return { ...nodeOf('server', source, source, tables), children: databases }
}

/** Finds its parts in order anywhere in `database.table`, in any case; `*` separates the parts. */
export function searchFor(text: string): (table: TableSummary) => boolean {
  const parts = text.trim().toLowerCase().split('*')
  return (table) => {
    const label = searchedIn(table)
    let at = 0
    return parts.every((part) => {
      const found = label.indexOf(part, at)
      at = found + part.length
      return found >= 0
    })
  }
}

export interface TreeLine {
  node: TreeNode
  level: number
  open: boolean
}

export function linesOf(nodes: readonly TreeNode[], isOpen: (node: TreeNode) => boolean): TreeLine[] {
  const lines: TreeLine[] = []
  function add(node: TreeNode, level: number): void {
    const open = node.children.length > 0 && isOpen(node)
    lines.push({ node, level, open })
    if (open) for (const child of node.children) add(child, level + 1)
  }
  for (const node of nodes) add(node, 1)
  return lines
}
