import { retryOf, toProblem } from '../errors'
import type { Effects, Entry } from '../model/plan'
import type { Change, ChangeLog, LogConsumer, Position, RowChange } from '../model/source'
import { tableId, type TableRef, type TableSchema } from '../model/table'
import type { SourceCheckpoint } from '../store/checkpoint'
import { Condition } from '../util/condition'
import type { Supervisor } from '../util/supervisor'
import type { WriteOrigin } from './index-sync'
import type { Note } from './note'
import type { Reads } from './reads'
import type { TableSync } from './table-sync'
import { WatchedTables, type WatchedTable } from './watched-tables'
import type { WorkQueue } from './work-queue'
import type { WorkTracker } from './work-tracker'
import type { Writer } from './writer'

type SchemaChange = Extract<Change, { kind: 'schema' }>

export interface ConsumerNeeds {
  supervisor: Supervisor
  queue: WorkQueue
  tracker: Pick<WorkTracker, 'causedBy'>
  reads: Pick<Reads, 'write' | 'full' | 'room'>
  writer: Pick<Writer<WriteOrigin>, 'flush' | 'full' | 'room'>
  received(change: RowChange): void
  note: Note
}

/** A source's log, where to start in it, and what to do when it calls for a new plan. */
export interface ConsumedSource {
  name: string
  log: ChangeLog
  start: Pick<SourceCheckpoint, 'position'> & Partial<SourceCheckpoint>
  /** The log waits until the plan reflects the change. */
  schemaChanged(consumer: ChangeConsumer, change: SchemaChange, current: () => boolean): Promise<void>
  /** The log no longer holds the position. */
  positionLost(consumer: ChangeConsumer): Promise<void>
  /** Gives a promise if another server has answered: its changes wait until the task may write what it says. */
  admit(): Promise<void> | undefined
}

/** The log stamps commits in whole seconds. */
const STAMP_MS = 1000
/** A log that is alive says something more often than this. */
const SILENT_MS = 5000

/** Follows one source's log, and gives each change to the syncs that watch its table. */
export class ChangeConsumer {
  readonly name: string
  readonly log: ChangeLog
  readonly watched: WatchedTables
  /** The last commit that was consumed. */
  position: Position
  /** All that was committed up to this time has been consumed. */
  time?: number
  heardAt?: number
  changes = 0
  /** As in the checkpoint. */
  blind?: true
  /** How often the position was given up for a newer one. Marks from before a jump cannot be compared. */
  jumps = 0
  private readonly moved: Condition
  private session?: AbortController
  /** How old the last commit was when it arrived. Unknown until the log has said where it stands. */
  private behindMs?: number
  private blocked = false
  /** A log's first word says only that it is connected, not that it is idle. */
  private connecting = false
  private startedAt = 0
  /** Replaced, never cleared: V8 keeps what a cleared map held until its next full collection. */
  private images = new Map<TableSync, Entry[]>()
  private readonly effects = new WeakMap<TableSync, Effects>()

  constructor(
    private readonly source: ConsumedSource,
    private readonly needs: ConsumerNeeds,
  ) {
    const { start } = source
    this.name = source.name
    this.log = source.log
    this.watched = new WatchedTables(source.log, start.tables)
    this.position = start.position
    this.time = start.time
    this.blind = start.blind
    this.moved = new Condition(needs.supervisor.clock)
    needs.supervisor.onStop(() => {
      this.session?.abort()
      this.moved.notifyAll()
    })
  }

  get started(): boolean {
    return this.session !== undefined
  }

  /** How long the log has been listened to in vain, once that is too long. */
  get silentMs(): number | undefined {
    const quietMs = this.needs.supervisor.clock.now() - Math.max(this.heardAt ?? 0, this.startedAt)
    return !this.blocked && quietMs > SILENT_MS ? quietMs : undefined
  }

  /** How far the reading is behind the source; undefined if there is no telling. */
  get lagMs(): number | undefined {
    const { time, behindMs } = this
    const current = !this.blocked && this.silentMs === undefined && behindMs !== undefined
    return current ? behindMs : time === undefined ? undefined : Math.max(1, this.needs.supervisor.clock.now() - time)
  }

  /** Starts, or starts again from the last commit. */
  start(): void {
    const { supervisor } = this.needs
    this.session?.abort()
    if (!supervisor.active) return
    this.startedAt = supervisor.clock.now()
    const { signal } = (this.session = new AbortController())
    supervisor.spawn(() => this.follow(signal))
  }

  jump(position: Position): void {
    this.position = position
    this.jumps++
    this.moved.notifyAll()
  }

  /** Resolves once all that is committed now has been consumed. */
  async catchUp(): Promise<void> {
    const { supervisor } = this.needs
    const [{ jumps }, askedAt] = [this, supervisor.clock.now()]
    const mark = await supervisor.persist(() => this.log.visible())
    // Hearing from the log proves that it still holds the position.
    while (this.jumps === jumps && !(this.heardAt !== undefined && this.log.reached(this.position, mark))) {
      await this.moved.wait()
      supervisor.signal.throwIfAborted()
    }
    if (askedAt < (this.time ?? 0)) return
    this.time = askedAt
    this.behindMs = 0
  }

  checkpoint(): SourceCheckpoint {
    return { position: this.position, time: this.time, blind: this.blind, tables: this.watched.checkpoint() }
  }

  private async follow(signal: AbortSignal): Promise<void> {
    const { supervisor, note } = this.needs
    let failures = 0
    const consumer: LogConsumer = {
      schemaOf: (table) => this.watched.certain(tableId(table))?.schema,
      tables: () => this.watched.schemas(),
      deliver: (changes) => {
        if (signal.aborted) return undefined
        const admitted = this.source.admit()
        if (admitted)
          return admitted.then(
            () => consumer.deliver(changes),
            (error: unknown) => supervisor.stop(error),
          )
        failures = 0
        supervisor.retrying.delete(this)
        try {
          return this.needs.tracker.causedBy(this.timeOf(changes), () => this.deliver(changes, signal))
        } catch (error) {
          return void supervisor.stop(error)
        }
      },
    }
    while (!signal.aborted) {
      try {
        this.connecting = true
        await this.log.follow(this.position, consumer, signal)
      } catch (error) {
        if (!signal.aborted) this.behindMs = undefined
        const retry = retryOf(error)
        if (signal.aborted) return
        if (retry === 'never') throw error
        if (failures > 0 || retry !== 'rescan') await supervisor.backOff(this, error, failures + 1)
        failures++
        if (retry !== 'rescan' || signal.aborted) continue
        note('warning', `${toProblem(error).message} Every table of ${this.name} is read again.`)
        await this.source.positionLost(this)
      }
    }
  }

  /** About when the changes were committed. Only the last commit of a batch is stamped. */
  private timeOf(changes: readonly Change[]): number {
    const now = this.needs.supervisor.clock.now()
    const stamp = changes.findLast((change) => change.kind === 'commit')?.time
    return Math.min(now, stamp === undefined ? (this.time ?? now) : stamp + STAMP_MS)
  }

  private deliver(changes: Change[], signal: AbortSignal): Promise<void> | undefined {
    const { supervisor, writer, reads, queue } = this.needs
    const now = (this.heardAt = supervisor.clock.now())
    let schema: SchemaChange | undefined
    let table: TableSchema | undefined
    let watch: WatchedTable | undefined
    for (const change of changes) {
      if (change.kind === 'row') {
        if (change.table !== table) watch = this.watched.certain(tableId((table = change.table)))
        if (!watch) continue
        this.changes++
        this.needs.received(change)
        for (const sync of watch.syncs) if (sync.active) sync.dataset.apply(change, this.effectsOn(sync))
      } else if (change.kind === 'commit') {
        this.position = change.position
        if (change.time !== undefined || !this.connecting) {
          this.time = change.time ?? now
          this.behindMs = Math.max(0, now - this.time - STAMP_MS)
        }
        this.connecting = false
        for (const sync of this.watched.advance(change.position)) {
          queue.rescan(sync, 'schema-changed')
          table = undefined
        }
      } else if (change.kind === 'rescan') {
        this.rescan(change.tables, change.reason)
      } else {
        schema = change
      }
    }
    for (const [sync, entries] of this.images) reads.write(sync, entries)
    this.images = new Map()
    writer.flush()
    this.moved.notifyAll()
    if (!schema && !writer.full(true) && !queue.full && !reads.full) return undefined
    return this.hold(schema, signal).catch((error: unknown) => supervisor.stop(error))
  }

  private async hold(schema: SchemaChange | undefined, signal: AbortSignal): Promise<void> {
    const { supervisor, writer, reads, queue } = this.needs
    this.blocked = true
    if (schema) await this.source.schemaChanged(this, schema, () => !signal.aborted)
    await writer.room(true)
    await queue.room()
    await reads.room()
    this.startedAt = supervisor.clock.now()
    this.blocked = false
  }

  private rescan(tables: TableRef[] | undefined, reason: string): void {
    for (const sync of this.watched.syncsOf(tables)) this.effectsOn(sync).rescan(reason)
  }

  private effectsOn(sync: TableSync): Effects {
    let effects = this.effects.get(sync)
    if (effects) return effects
    const { queue, note } = this.needs
    let lastReason: string | undefined
    effects = {
      write: (entry) => {
        const entries = this.images.get(sync)
        if (entries) entries.push(entry)
        else this.images.set(sync, [entry])
      },
      reread: (rowKey) => queue.reread(sync, rowKey),
      resolve: (probe) => queue.probe(sync, probe),
      sweep: (field, value) => queue.sweep(sync.index, { feeds: [sync.dataset.id], where: { field, values: [value] } }),
      rescan: (reason) => {
        if (reason !== lastReason) note('info', `Reading ${sync.dataset.label} again: ${(lastReason = reason)}`)
        queue.rescan(sync, 'unknown-rows')
      },
    }
    this.effects.set(sync, effects)
    return effects
  }
}
