import { findColumn } from '../documents/columns'
import { cellsOf } from '../documents/keys'
import type { Effects } from '../model/plan'
import type { RowChange } from '../model/source'
import { storedBehind, tableId, tableLabel, type Row, type TableSchema } from '../model/table'
import { ownMembers } from './assembly'
import { canDefer } from './deferred'
import type { Entries } from './entries'
import { touchLink, touchRows } from './probes'
import { keyOf, usedBy, type Node } from './tree'

export type ChangeHandler = (change: RowChange, effects: Effects) => void

function hasAll(row: Row, places: readonly number[]): boolean {
  for (const at of places) if (row[at] === undefined) return false
  return true
}

function sameCells(before: Row, after: Row, places: readonly number[]): boolean {
  for (const at of places) if (after[at] === undefined || after[at] !== before[at]) return false
  return true
}

/**
 * Whether an update leaves the document as it was. Skipping it is safe during a load too: a read gives the same
 * document whether it sees the row before or after.
 */
function changesNothing(node: Node): (change: RowChange) => boolean {
  const used = usedBy(node)
  if (node.filter?.unstable) return () => false
  return ({ before, after, doubtful }) => !!before && !!after && !doubtful && sameCells(before, after, used)
}

/** Whether the change is an update that is known to have left these cells as they were. */
export function keeps({ table, before, after, kept }: RowChange, places: readonly number[]): boolean {
  if (!before || !after) return false
  return storedBehind(table, places).every((at) =>
    after[at] === undefined ? kept?.includes(at) : after[at] === before[at],
  )
}

/** The cells after an insert or update, as far as they are known. */
export function cellsAfter(change: RowChange, places: readonly number[]): Row {
  const { before, after } = change
  return places.map((at) => (after![at] === undefined && keeps(change, [at]) ? before![at] : after![at]))
}

/** Asks again for the documents that either image names. */
function askingHandler(node: Node): ChangeHandler {
  const { table, link } = node
  const key = keyOf(table)
  const byLink = touchLink(node)
  const byKey = touchRows(
    node,
    key,
    key.map((at) => table.columns[at]!),
  )
  const reason = `The log does not say which document a changed row of ${tableLabel(table)} belonged to.`
  return (change, effects) => {
    const { before, after } = change
    const old = before && cellsOf(before, link)
    const oldKnown = old !== undefined && !old.includes(undefined)
    if (oldKnown) byLink(old, effects)
    else if (before && !keeps(change, link)) return effects.rescan(reason)
    if (!after) return
    const now = cellsAfter(change, link)
    if (!now.includes(undefined)) {
      if (!oldKnown || now.some((value, at) => value !== old[at])) byLink(now, effects)
      return
    }
    const named = cellsAfter(change, key)
    if (key.length > 0 && !named.includes(undefined)) byKey(named, effects)
    else effects.rescan(reason)
  }
}

/** For a node of a keyed dataset. With `entries` the node is the dataset's only root, and whole images are written. */
export function rowHandler(node: Node, entries?: Entries): ChangeHandler {
  const skips = changesNothing(node)
  const ask = askingHandler(node)
  const { link } = node
  const reads = [...node.reads]
  const selfContained = !node.filter && node.embeds.length === 0
  const defers = canDefer(node)
  return (change, effects) => {
    if (skips(change)) return
    const { before, after } = change
    if (!entries || change.doubtful || (before && !hasAll(before, link))) return ask(change, effects)
    if (after && !(selfContained && hasAll(after, reads))) return ask(change, effects)
    const deferred = after && defers ? entries.deferred(after, node) : undefined
    const entry = deferred ?? (after && entries.of(after, ownMembers(node, after, '{', '}')))
    if (before) {
      const old = entry && sameCells(before, after!, link) ? entry.rowKey : entries.rowKeys.of(before)
      if (entry?.rowKey === old) return effects.write(entries.replacing(entry, before))
      effects.write(entries.replacing(entries.gone(old), before))
    }
    if (entry) effects.write(entry)
  }
}

/** For a node of a dataset without a key. */
export function rescanHandler(node: Node): ChangeHandler {
  const skips = changesNothing(node)
  const reason = `${tableLabel(node.table)} changed, and the rows have no key to find their documents by.`
  return (change, effects) => void (skips(change) || effects.rescan(reason))
}

interface TableHandlers {
  table: TableSchema
  handlers: ChangeHandler[]
}

/** A change that was decoded with other columns, such as another rule's choice of cells, only names its row. */
function translated({ table, handlers }: TableHandlers, theirs: TableSchema): ChangeHandler {
  const places = table.columns.map(({ name }) => (table.key.includes(name) ? findColumn(theirs.columns, name) : -1))
  return ({ before, after }, effects) => {
    const images = { before: before && cellsOf(before, places), after: after && cellsOf(after, places) }
    for (const handle of handlers) handle({ kind: 'row', table, ...images, doubtful: true }, effects)
  }
}

/** What a dataset does about each table that it watches. */
export class ChangeHandlers {
  private readonly watches = new Map<string, TableHandlers>()
  private readonly bySchema = new WeakMap<TableSchema, ChangeHandler[]>()

  get tables(): TableSchema[] {
    return [...this.watches.values()].map(({ table }) => table)
  }

  add(table: TableSchema, handler: ChangeHandler): void {
    const id = tableId(table)
    if (!this.watches.get(id)?.handlers.push(handler)) this.watches.set(id, { table, handlers: [handler] })
  }

  apply(change: RowChange, effects: Effects): void {
    for (const handle of this.bySchema.get(change.table) ?? this.learn(change.table)) handle(change, effects)
  }

  private learn(schema: TableSchema): ChangeHandler[] {
    const watch = this.watches.get(tableId(schema))
    const alike = JSON.stringify(watch?.table.columns) === JSON.stringify(schema.columns)
    const handlers = !watch ? [] : alike ? watch.handlers : [translated(watch, schema)]
    this.bySchema.set(schema, handlers)
    return handlers
  }
}
