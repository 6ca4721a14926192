import { findColumn, isInteger, sameColumns } from '../documents/columns'
import { cellsOf } from '../documents/keys'
import type { Effects } from '../model/plan'
import {
  storedBehind,
  tableId,
  tableLabel,
  type ForeignKey,
  type Row,
  type TableRef,
  type TableSchema,
} from '../model/table'
import { cellsAfter, keeps, type ChangeHandlers } from './change-handlers'
import { spelledAlike, touchLink, touchRows } from './probes'
import type { SchemaCache } from './schema-cache'
import { isUnique, rearranged, usedBy, type Node } from './tree'

/** A foreign-key action that changes documents, for the pre-check. The log holds only the parent's row. */
export interface Cascade {
  parent: TableRef
  child: TableRef
  on: 'delete' | 'update'
  /** `unreadable` means that the parent cannot be watched. */
  answer: 'exact' | 'rescan' | 'unreadable'
}

export interface CascadeScope {
  schemaCache: SchemaCache
  handlers: ChangeHandlers
  /** Without a key, every answer is a rescan. */
  keyed: boolean
  /** Custom code may change any field, so none can be searched for a column's value. */
  searchable: boolean
}

/** Takes the referenced values from before the change, and from after it. */
type Answer = (old: Row, now: Row, effects: Effects) => void

const overlap = (some: readonly number[], others: readonly number[]): boolean => some.some((at) => others.includes(at))
const placesOf = (table: TableSchema, names: readonly string[]): number[] =>
  names.map((name) => findColumn(table.columns, name))

/** Whether the parent is the node above, joined by this very key: then its own change touches the same documents. */
function coveredByParent(node: Node, key: ForeignKey): boolean {
  const above = node.parent
  if (!above || tableId(above.node.table) !== tableId(key.parent)) return false
  const referenced = placesOf(above.node.table, key.parentColumns)
  const joined = rearranged(referenced, placesOf(node.table, key.columns), node.link)
  return (
    joined !== undefined &&
    joined.every((at, place) => at === above.columns[place]) &&
    isUnique(above.node.table, referenced)
  )
}

/** Finds a root's documents in the target by the old value of an integer column of the key. */
function sweeper(node: Node, columns: readonly number[]): Answer | undefined {
  if (node.parent) return undefined
  for (const { at, spec } of node.fields) {
    const { type, index } = spec.options
    if (at === undefined || !columns.includes(at) || !isInteger(spec.column) || type || index === false) continue
    const place = columns.indexOf(at)
    return (old, _now, effects) => effects.sweep(spec.name, old[place]!)
  }
  return undefined
}

/** The cheapest right answers to a parent's delete and update. Where there is none, a rescan is owed. */
function answersOf(
  node: Node,
  key: ForeignKey,
  parent: TableSchema,
  searchable: boolean,
): Record<Cascade['on'], Answer | undefined> {
  const columns = placesOf(node.table, key.columns)
  const from = placesOf(parent, key.parentColumns).map((at) => parent.columns[at]!)
  if (sameColumns(columns, node.link) && (node.parent || spelledAlike(node, columns, from))) {
    const touch = touchLink(node)
    const both: Answer = (old, now, effects) => {
      for (const values of [old, now]) touch(rearranged(values, columns, node.link)!, effects)
    }
    return { delete: both, update: both }
  }
  const sweep = searchable ? sweeper(node, columns) : undefined
  const alters = (places: readonly number[]): boolean => overlap(columns, storedBehind(node.table, places))
  // A row that SET NULL brings into the filter, or gives a computed row key, has no document to be found by.
  const computed = node.link.filter((at) => node.table.columns[at]!.virtual)
  const nulling = alters([...(node.filter?.inputs ?? []), ...computed]) ? undefined : sweep
  const onDelete = key.onDelete === 'set' ? nulling : sweep
  if (key.onUpdate === 'set') return { delete: onDelete, update: nulling }

  // The moved rows are found by their new value. Their old documents must be found too if they have other row keys,
  // or if a later delete will look for them by a value that they do not hold yet.
  const moved = touchRows(node, columns, from)
  const needsOld = alters(node.link) || (key.onDelete !== 'none' && onDelete !== undefined)
  const update: Answer = (old, now, effects) => {
    if (needsOld) sweep!(old, now, effects)
    moved(now, effects)
  }
  // A nullable referenced column can cascade a NULL, by which no row can be found.
  const findable = from.every(({ nullable }) => !nullable)
  return { delete: onDelete, update: (needsOld && !sweep) || !findable ? undefined : update }
}

/** Watches the tables whose changes reach a dataset's rows through foreign keys. */
export function watchCascades(
  nodes: readonly Node[],
  { schemaCache, handlers, keyed, searchable }: CascadeScope,
): Cascade[] {
  const found: Cascade[] = []
  const visited = new Set<string>()

  const watch = (child: TableSchema, key: ForeignKey, on: Cascade['on'], answer: Answer | undefined): void => {
    const parent = schemaCache.get(key.parent)
    found.push({ parent: key.parent, child, on, answer: !parent ? 'unreadable' : answer ? 'exact' : 'rescan' })
    if (!parent) return
    const referenced = placesOf(parent, key.parentColumns)
    const reason = `A change to ${tableLabel(parent)} cascaded into ${tableLabel(child)}, which the log does not show.`
    handlers.add(parent, (change, effects) => {
      if (!change.before || (on === 'delete' ? change.after : !change.after || keeps(change, referenced))) return
      const old = cellsOf(change.before, referenced)
      if (old.includes(null)) return
      const now = change.after ? cellsAfter(change, referenced) : []
      if (answer && !old.includes(undefined)) answer(old, now, effects)
      else effects.rescan(reason)
    })
    // The parent's rows may themselves change unlogged. Which of them did is never known.
    const unlogged = JSON.stringify([tableId(parent), on === 'update' && referenced])
    if (visited.size === visited.add(unlogged).size) return
    for (const higher of parent.foreignKeys) {
      const writes = on === 'update' && overlap(placesOf(parent, higher.columns), referenced)
      if (on === 'delete' ? higher.onDelete === 'cascade' : writes && higher.onDelete === 'set') {
        watch(parent, higher, 'delete', undefined)
      }
      if (writes && higher.onUpdate !== 'none') watch(parent, higher, 'update', undefined)
    }
  }

  for (const node of nodes) {
    for (const key of node.table.foreignKeys) {
      if (coveredByParent(node, key)) continue
      const parent = schemaCache.get(key.parent)
      const answers = keyed && parent ? answersOf(node, key, parent, searchable) : undefined
      const used = overlap(placesOf(node.table, key.columns), storedBehind(node.table, usedBy(node)))
      if (key.onDelete === 'cascade' || (key.onDelete === 'set' && used))
        watch(node.table, key, 'delete', answers?.delete)
      if (key.onUpdate !== 'none' && used) watch(node.table, key, 'update', answers?.update)
    }
  }
  return found
}
