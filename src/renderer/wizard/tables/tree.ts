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

/** `tables` must be sorted. */
export function treeOf(source: string, tables: TableSummary[]): TreeNode {
  const node = (
    kind: TreeNode['kind'],
    label: string,
    tables: TableSummary[],
    children: TreeNode[] = [],
  ): TreeNode => ({
    key: [kind, source, kind === 'server' ? '' : tables[0]!.database, label].join('\0'),
    kind,
    label,
    source,
    tables,
    rows: tables.reduce((sum, { rows }) => sum + rows, 0),
    bytes: tables.reduce((sum, { bytes }) => sum + bytes, 0),
    children,
  })
  const leaf = (table: TableSummary): TreeNode => node('table', table.name, [table])
  const contents = (tables: TableSummary[]): TreeNode[] =>
    [...groupBy(tables, ({ name }) => name.replace(/(?<=._)\d+$/, '\0'))].flatMap(([stem, alike]) => {
      if (alike.length < FEWEST_SHARDS) return alike.map(leaf)
      return node('shards', `${alike[0]!.name}..${alike.at(-1)!.name.slice(stem.length - 1)}`, alike, alike.map(leaf))
    })
  const databases = [...groupBy(tables, ({ database }) => database)]
  return node(
    'server',
    source,
    tables,
    databases.map(([name, inside]) => node('database', name, inside, contents(inside))),
  )
}

/** Finds its parts in order anywhere in `database.table`, in any case; `*` separates the parts. */
export function searchFor(text: string): (table: TableSummary) => boolean {
  const parts = text.trim().toLowerCase().split('*')
  return ({ database, name }) => {
    const label = `${database}.${name}`.toLowerCase()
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
