import { findColumn, isInteger } from '../documents/columns'
import { cellsOf, isWholeKey, KeyText } from '../documents/keys'
import { quoteName } from '../sources/mysql/sql/quote'
import type { Source } from '../sources/source'
import type { Column, Key, Row, TableSchema, Value } from '../sources/table'
import { DistinctKeys, lookUp } from './assembly'
import type { Effects, Probe, Slot } from './plan'
import { firstPortion } from './portions'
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
  const slots = new KeyText(node.table.columns, node.link)
  return (values, effects) => void (isWholeKey(values) && effects.reread(slots.of(slots.rowOf(values))))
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

/** A value as SQL, where that needs no escaping and means the same in every character set. */
function plainLiteral(column: Column, value: Value): string | undefined {
  const text = String(value)
  if (isInteger(column)) return /^-?\d+$/.test(text) ? text : undefined
  if (column.kind === 'binary') return `X'${Buffer.from(text, 'base64').toString('hex')}'`
  return column.kind === 'text' && /^[\w .:@/-]*$/.test(text) ? `'${text}'` : undefined
}

function condition(table: TableSchema, places: readonly number[], keys: readonly Key[]): string | undefined {
  const columns = places.map((at) => table.columns[at]!)
  const names = columns.map(({ name }) => quoteName(name))
  const literals = keys.map((key) => key.map((value, at) => plainLiteral(columns[at]!, value)))
  if (literals.some((key) => key.includes(undefined))) return undefined
  if (names.length === 1) return `${names[0]} IN (${literals.join(',')})`
  return literals.map((key) => `(${key.map((literal, at) => `${names[at]} = ${literal}`).join(' AND ')})`).join(' OR ')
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
  const pageable = source.sql !== undefined && table.key.length > 0 && !isUnique(table, places)
  const where = pageable ? condition(table, places, keys) : undefined
  if (where === undefined) {
    for (let left = keys; left.length > 0;) {
      const portion = await firstPortion(source, left, (reader, some) => lookUp(reader, selection, places, some))
      const rows = portion?.made.flat() ?? []
      left = left.slice(portion?.count)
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
): AsyncIterable<Slot[]> {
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
    // A probe from before the feed was redefined is covered by the reload that follows from that.
    if (!node || !places || places.includes(-1)) continue
    const touch = touchLink(node)
    for (let at = 0; at < keys.length; at += KEYS_PER_QUERY) {
      for await (const rows of rowsWith(source, node, places, keys.slice(at, at + KEYS_PER_QUERY))) {
        const slots = new Set<Slot>()
        const higher: Probe[] = []
        const collect = { reread: (slot: Slot) => slots.add(slot), resolve: (probe: Probe) => higher.push(probe) }
        for (const row of rows) touch(cellsOf(row, node.link), collect)
        if (slots.size > 0) yield [...slots]
        if (higher.length > 0) yield* resolveProbes(source, roots, higher)
      }
    }
  }
}
