import type { Change, LogConsumer } from '../../../model/source'
import { tableId, type TableRef, type TableSchema } from '../../../model/table'
import { positionOf, type BinlogPosition } from './position'
import type { Progress } from './progress'

/** Of decoded changes. A transaction up to this size is held until its end is known. */
const BATCH_BYTES = 2 << 20
const PREPARED_BYTES = 16 << 20

/** An XA transaction's changes, which count only from its commit on. */
interface XaBranch {
  /** Absent if they were too many to keep, or were prepared before this connection. */
  changes?: Change[]
  bytes: number
  /** Its tables, with the schema that each was decoded by. Null if they are unknown. */
  tables: Map<string, { table: TableRef; schema?: TableSchema }> | null
}

/** Gathers transactions into batches for the consumer, and takes back what was logged but not committed. */
export class TransactionBuffer {
  /** Counts deliveries. The consumer's schemas change only during one. */
  deliveries = 0
  deliveredAt = 0
  /** The commit time of the latest transaction since the last delivery. */
  time?: number
  /** Goes into every position from now on. */
  stamps: BinlogPosition['stamps']
  private ready: Change[] = []
  private readyBytes = 0
  private held: Change[] = []
  private heldBytes = 0
  /** The tables of the open transaction's rows that had to be delivered before its end. */
  private readonly spilled = new Set<TableSchema>()
  private branch?: XaBranch
  private readonly prepared = new Map<string, XaBranch>()

  constructor(
    private readonly consumer: LogConsumer,
    private readonly progress: Progress,
    prepared: BinlogPosition['prepared'] = {},
  ) {
    for (const [xid, tables] of Object.entries(prepared)) {
      this.prepared.set(xid, {
        bytes: 0,
        tables: tables && new Map(tables.map((table) => [tableId(table), { table }])),
      })
    }
  }

  get full(): boolean {
    return this.progress.open ? this.heldBytes > BATCH_BYTES : this.readyBytes > BATCH_BYTES
  }

  add(changes: readonly Change[], bytes = 256): void {
    const { branch } = this
    if (!branch) {
      for (const change of changes) this.held.push(change)
      this.heldBytes += bytes
    } else if ((branch.bytes += bytes) > BATCH_BYTES) branch.changes = undefined
    else branch.changes?.push(...changes)
  }

  /** No `tables` means any. Those that nobody follows are left out. */
  rescan(tables: readonly TableRef[] | undefined, reason: string): void {
    if (!tables && this.branch) this.branch.tables = null
    for (const table of tables ?? []) this.touch(table)
    const followed = tables?.filter((table) => this.consumer.schemaOf(table))
    if (followed?.length === 0) return
    this.add([{ kind: 'rescan', tables: followed?.map(({ database, name }) => ({ database, name })), reason }])
  }

  /** Notes a table of the open transaction, followed or not: it may be by the time an XA transaction commits. */
  touch(table: TableRef): void {
    this.branch?.tables?.set(tableId(table), { table, schema: this.consumer.schemaOf(table) })
  }

  /** Some or all of the open transaction's rows so far never took effect. */
  undo(): void {
    for (const change of this.held) if (change.kind === 'row') change.doubtful = true
    if (this.spilled.size)
      this.rescan([...this.spilled], 'A large transaction was rolled back after it had been logged.')
    this.spilled.clear()
  }

  commit(): void {
    if (this.held.length) {
      for (const change of this.held) this.ready.push(change)
      this.readyBytes += this.heldBytes
      this.held = []
      this.heldBytes = 0
    }
    if (this.spilled.size) this.spilled.clear()
    this.branch = undefined
    this.progress.close()
  }

  startBranch(): void {
    this.branch = { changes: [], bytes: 0, tables: new Map() }
  }

  prepareBranch(xid: string): void {
    const branch = this.branch ?? { bytes: 0, tables: null }
    const kept = [...this.prepared.values()].reduce((sum, other) => sum + (other.changes ? other.bytes : 0), 0)
    if (kept > PREPARED_BYTES) branch.changes = undefined
    this.prepared.set(xid, branch)
    this.branch = undefined
  }

  endBranch(xid: string, committed: boolean): void {
    const branch = this.prepared.get(xid)
    this.prepared.delete(xid)
    if (!committed) return
    const tables = branch?.tables ? [...branch.tables.values()] : undefined
    if (branch?.changes && tables?.every(({ table, schema }) => schema === this.consumer.schemaOf(table))) {
      this.add(branch.changes, branch.bytes)
      // They may hold rows that were rolled back to a savepoint.
      this.undo()
    } else {
      const reason = 'An XA transaction was committed whose rows are no longer at hand.'
      this.rescan(
        tables?.map(({ table }) => table),
        reason,
      )
    }
  }

  /** Delivers the ended transactions and their position, then what there is of the open one, then `last`. */
  flush(last?: Change): Promise<void> | undefined {
    const place = this.progress.place()
    place.stamps = this.stamps
    if (this.prepared.size) {
      place.prepared = {}
      for (const [xid, { tables }] of this.prepared) {
        place.prepared[xid] =
          tables && [...tables.values()].map(({ table: { database, name } }) => ({ database, name }))
      }
    }
    const changes = this.ready
    changes.push({ kind: 'commit', position: positionOf(place), time: this.time })
    for (const change of this.held) {
      changes.push(change)
      if (change.kind === 'row') this.spilled.add(change.table)
    }
    if (last) changes.push(last)
    this.ready = []
    this.held = []
    this.readyBytes = this.heldBytes = 0
    if (!this.progress.open) this.time = undefined
    this.deliveries++
    this.deliveredAt = performance.now()
    return this.consumer.deliver(changes)
  }
}
