import { createHash } from 'node:crypto'
import type { ChangeLog, Position } from '../model/source'
import { tableId, type TableRef, type TableSchema } from '../model/table'
import type { SourceCheckpoint } from '../store/checkpoint'
import type { TableSync } from './table-sync'

export interface WatchedTable {
  schema: TableSchema
  shape: string
  syncs: TableSync[]
}

const shapes = new WeakMap<TableSchema, string>()

/** Differs whenever the log's row images would have to be read differently. */
export function shapeOf(table: TableSchema): string {
  let shape = shapes.get(table)
  if (shape === undefined) {
    shape = createHash('sha256')
      .update(JSON.stringify([table.columns, table.key]))
      .digest('base64url')
      .slice(0, 16)
    shapes.set(table, shape)
  }
  return shape
}

/**
 * The tables of one source that the task watches, and from where on their row images can be trusted.
 *
 * Only today's schema is known. So when a table has changed, its images are ignored up to a position at which that
 * schema held, and a rescan that starts after the position stands for them.
 */
export class WatchedTables {
  private watches = new Map<string, WatchedTable>()
  private readonly doubts = new Map<string, Position>()
  private known?: Map<string, string>

  /** Without `stored` tables, the log is followed from a position at which today's schemas hold. */
  constructor(
    private readonly log: Pick<ChangeLog, 'reached'>,
    stored: SourceCheckpoint['tables'] = {},
  ) {
    const tables = Object.entries(stored)
    if (tables.length > 0) this.known = new Map(tables.map(([id, { shape }]) => [id, shape]))
    for (const [id, { certainFrom }] of tables) if (certainFrom !== undefined) this.doubts.set(id, certainFrom)
  }

  certain(id: string): WatchedTable | undefined {
    return this.doubts.has(id) ? undefined : this.watches.get(id)
  }

  schemas(): TableSchema[] {
    return [...this.watches.values()].map((watch) => watch.schema)
  }

  /** Without `tables`, every sync. */
  syncsOf(tables: readonly TableRef[] = this.schemas()): Set<TableSync> {
    return new Set(tables.flatMap((table) => this.watches.get(tableId(table))?.syncs ?? []))
  }

  /** Watches the tables of these syncs, and gives those that are new or have changed. */
  update(syncs: readonly TableSync[]): TableSchema[] {
    this.watches = new Map()
    for (const sync of syncs) {
      for (const schema of sync.dataset.watches) {
        const id = tableId(schema)
        const watch = this.watches.get(id) ?? { schema, shape: shapeOf(schema), syncs: [] }
        if (watch.syncs.at(-1) !== sync) watch.syncs.push(sync)
        this.watches.set(id, watch)
      }
    }
    const { known } = this
    const changed = [...this.watches].filter(([id, { shape }]) => known && known.get(id) !== shape)
    this.known = new Map([...this.watches].map(([id, { shape }]) => [id, shape]))
    for (const id of this.doubts.keys()) if (!this.watches.has(id)) this.doubts.delete(id)
    return changed.map(([, watch]) => watch.schema)
  }

  /** Ignores the tables' images until `mark`. Gives the syncs that are owed a rescan for it. */
  distrust(tables: readonly TableRef[], mark: Position): Set<TableSync> {
    const fresh = tables.filter((table) => this.watches.has(tableId(table)) && this.doubts.get(tableId(table)) !== mark)
    for (const table of fresh) this.doubts.set(tableId(table), mark)
    return this.syncsOf(fresh)
  }

  doubted(sync: TableSync): boolean {
    return this.doubts.size > 0 && sync.dataset.watches.some((table) => this.doubts.has(tableId(table)))
  }

  /** Gives the syncs of the tables that are certain from `position` on. */
  advance(position: Position): TableSync[] {
    const syncs: TableSync[] = []
    if (this.doubts.size === 0) return syncs
    const reached = new Map<Position, boolean>()
    for (const [id, mark] of this.doubts) {
      if (!reached.has(mark)) reached.set(mark, this.log.reached(position, mark))
      if (!reached.get(mark)) continue
      this.doubts.delete(id)
      syncs.push(...(this.watches.get(id)?.syncs ?? []))
    }
    return syncs
  }

  checkpoint(): SourceCheckpoint['tables'] {
    return Object.fromEntries(
      [...this.watches].map(([id, { shape }]) => [id, { shape, certainFrom: this.doubts.get(id) }]),
    )
  }
}
