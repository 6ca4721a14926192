import { findColumn, isInteger } from '../documents/columns'
import { cellsOf, isWholeKey, KeyText } from '../documents/keys'
import type { Effects, Probe, RowKey } from '../model/plan'
import type { Source } from '../model/source'
import type { Column, Key, Row } from '../model/table'
import { DistinctKeys, lookUp } from './assembly'
import { firstBatch } from './batches'
import { isUnique, keyOf, namesOf, nodesOf, rearranged, type Node } from './tree'

const PAGE_ROWS = 5000
const KEYS_PER_QUERY = 500

/** Asks for the documents that hold certain rows. */
export type Touch = (values: Row, effects: Pick<Effects, 'reread' | 'resolve'>) => void

/** Touches the documents of the rows of `node` that have, or had, these values in its link. */
export function touchLink(node: Node): Touch {
  if (node.parent)
    return touchRows(
      node.parent.node,
      node.parent.columns,
      node.link.map((at) => node.table.columns[at]!),
    )
  const rowKeys = new KeyText(node.table.columns, node.link)
  return (values, effects) => void (isWholeKey(values) && effects.reread(rowKeys.of(rowKeys.rowOf(values))))
}

/** Only integers have a single spelling: the server may match `abc` with a row that holds `ABC`. */
export function spelledAlike(node: Node, places: readonly number[], from: readonly Column[]): boolean {
  return from.every(isInteger) && places.every((at) => isInteger(node.table.columns[at]!))
}

/** Touches the documents of the rows of `node` that now have these values, which come from the columns `from`. */
export function touchRows(node: Node, places: readonly number[], from: readonly Column[]): Touch {
  if (spelledAlike(node, places, from) && rearranged([], places, node.link)) {
    const touch = touchLink(node)
    return (values, effects) => touch(rearranged(values, places, node.link)!, effects)
  }
  const name = JSON.stringify([node.id, ...namesOf(node.table, places)])
  return (values, effects) => void (isWholeKey(values) && effects.resolve({ node: name, values }))
}

/**
 * The rows with any of the keys, in pages. Filters are not applied: a row that a cascade has moved out of its filter
 * must be found too.
 */
async function* rowsWith(
  source: Source,
  node: Node,
  places: readonly number[],
  keys: readonly Key[],
): AsyncIterable<Row[]> {
  const { table } = node
  const selection = { table, columns: namesOf(table, node.link) }
  const pageable = table.key.length > 0 && !isUnique(table, places)
  const columns = places.map((at) => table.columns[at]!)
  const where = pageable ? source.dialect?.among(columns, keys) : undefined
  if (where === undefined) {
    for (let left = keys; left.length > 0;) {
      const batch = await firstBatch(source, left, (reader, some) => lookUp(reader, selection, places, some))
      const rows = batch?.made.flat() ?? []
      left = left.slice(batch?.count)
      for (let at = 0; at < rows.length; at += PAGE_ROWS) yield rows.slice(at, at + PAGE_ROWS)
    }
    return
  }
  for (let after: Key | undefined; ;) {
    const { rows, done } = await source.page({ ...selection, where }, { after }, PAGE_ROWS)
    if (!done && keys.length > 1) {
      // The server would sort all of them again for every page. One key's rows come from its index in order.
      yield* rowsWith(source, node, places, keys.slice(0, keys.length >> 1))
      yield* rowsWith(source, node, places, keys.slice(keys.length >> 1))
      return
    }
    yield rows
    if (done) return
    after = cellsOf(rows.at(-1)!, keyOf(table)) as Key
  }
}

/** Climbs from the probed rows to their roots, one level and one page at a time. */
export async function* resolveProbes(
  source: Source,
  roots: readonly Node[],
  probes: readonly Probe[],
): AsyncIterable<RowKey[]> {
  const byName = new Map<string, DistinctKeys>()
  for (const { node, values } of probes) {
    if (!byName.has(node)) byName.set(node, new DistinctKeys())
    byName.get(node)!.add(values)
  }
  const nodes = roots.flatMap(nodesOf)
  for (const [name, { keys }] of byName) {
    const [id, ...columns] = JSON.parse(name) as string[]
    const node = nodes.find((candidate) => candidate.id === id)
    const places = node && columns.map((column) => findColumn(node.table.columns, column))
    // A probe from before the dataset was redefined is covered by the reload that follows from that.
    if (!node || !places || places.includes(-1)) continue
    const touch = touchLink(node)
    for (let at = 0; at < keys.length; at += KEYS_PER_QUERY) {
      for await (const rows of rowsWith(source, node, places, keys.slice(at, at + KEYS_PER_QUERY))) {
        const rowKeys = new Set<RowKey>()
        const higher: Probe[] = []
        const collect = {
          reread: (rowKey: RowKey) => rowKeys.add(rowKey),
          resolve: (probe: Probe) => higher.push(probe),
        }
        for (const row of rows) touch(cellsOf(row, node.link), collect)
        if (rowKeys.size > 0) yield [...rowKeys]
        if (higher.length > 0) yield* resolveProbes(source, roots, higher)
      }
    }
  }
}
