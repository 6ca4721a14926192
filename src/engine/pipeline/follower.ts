import { retryOf, toProblem } from '../errors'
import type { Effects, Entry } from '../plan/plan'
import type { Change, ChangeLog, LogConsumer, Position, RowChange } from '../sources/source'
import { tableId, type TableRef, type TableSchema } from '../sources/table'
import type { SourceCheckpoint } from '../store/checkpoint'
import { Bell } from './clock'
import type { Context } from './context'
import type { Lane } from './lane'
import type { Watch, Watchlist } from './watchlist'

type SchemaChange = Extract<Change, { kind: 'schema' }>

export interface FollowerHooks {
  /** The log waits until the plan reflects the change. */
  schemaChanged(follower: Follower, change: SchemaChange, current: () => boolean): Promise<void>
  /** The log no longer holds the position. */
  positionLost(follower: Follower): Promise<void>
  /** Gives a promise if another server has answered: its changes wait until the task may write what it says. */
  admit(): Promise<void> | undefined
  received(change: RowChange): void
}

/** The log stamps commits in whole seconds. */
const STAMP_MS = 1000
/** A log that is alive says something more often than this. */
const SILENT_MS = 5000

/** Follows one source's log, and gives each change to the lanes that watch its table. */
export class Follower {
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
  private readonly moved: Bell
  private session?: AbortController
  /** How old the last commit was when it arrived. Unknown until the log has said where it stands. */
  private behindMs?: number
  private blocked = false
  /** A log's first word says only that it is connected, not that it is idle. */
  private connecting = false
  private startedAt = 0
  /** Replaced, never cleared: V8 keeps what a cleared map held until its next full collection. */
  private images = new Map<Lane, Entry[]>()
  private readonly effects = new WeakMap<Lane, Effects>()

  constructor(
    readonly name: string,
    readonly log: ChangeLog,
    readonly watchlist: Watchlist,
    start: Pick<SourceCheckpoint, 'position' | 'time' | 'blind'>,
    private readonly context: Context,
    private readonly hooks: FollowerHooks,
  ) {
    this.position = start.position
    this.time = start.time
    this.blind = start.blind
    this.moved = new Bell(context.supervisor.clock)
    context.supervisor.onStop(() => {
      this.session?.abort()
      this.moved.ring()
    })
  }

  get started(): boolean {
    return this.session !== undefined
  }

  /** How long the log has been listened to in vain, once that is too long. */
  get silentMs(): number | undefined {
    const quietMs = this.context.supervisor.clock.now() - Math.max(this.heardAt ?? 0, this.startedAt)
    return !this.blocked && quietMs > SILENT_MS ? quietMs : undefined
  }

  /** How far the reading is behind the source; undefined if there is no telling. */
  get lagMs(): number | undefined {
    const { time, behindMs } = this
    const current = !this.blocked && this.silentMs === undefined && behindMs !== undefined
    return current ? behindMs : time === undefined ? undefined : Math.max(1, this.context.supervisor.clock.now() - time)
  }

  /** Starts, or starts again from the last commit. */
  start(): void {
    const { supervisor } = this.context
    this.session?.abort()
    if (!supervisor.active) return
    this.startedAt = supervisor.clock.now()
    const { signal } = (this.session = new AbortController())
    supervisor.spawn(() => this.follow(signal))
  }

  jump(position: Position): void {
    this.position = position
    this.jumps++
    this.moved.ring()
  }

  /** Resolves once all that is committed now has been consumed. */
  async catchUp(): Promise<void> {
    const { supervisor } = this.context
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

  snapshot(): SourceCheckpoint {
    return { position: this.position, time: this.time, blind: this.blind, tables: this.watchlist.snapshot() }
  }

  private async follow(signal: AbortSignal): Promise<void> {
    const { supervisor, note } = this.context
    let failures = 0
    const consumer: LogConsumer = {
      schemaOf: (table) => this.watchlist.certain(tableId(table))?.schema,
      tables: () => this.watchlist.schemas(),
      deliver: (changes) => {
        if (signal.aborted) return undefined
        const admitted = this.hooks.admit()
        if (admitted)
          return admitted.then(
            () => consumer.deliver(changes),
            (error: unknown) => supervisor.stop(error),
          )
        failures = 0
        supervisor.troubles.delete(this)
        try {
          return this.context.agenda.ledger.causedBy(this.timeOf(changes), () => this.deliver(changes, signal))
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
        await this.hooks.positionLost(this)
      }
    }
  }

  /** About when the changes were committed. Only the last commit of a batch is stamped. */
  private timeOf(changes: readonly Change[]): number {
    const now = this.context.supervisor.clock.now()
    const stamp = changes.findLast((change) => change.kind === 'commit')?.time
    return Math.min(now, stamp === undefined ? (this.time ?? now) : stamp + STAMP_MS)
  }

  private deliver(changes: Change[], signal: AbortSignal): Promise<void> | undefined {
    const { supervisor, writer, reads, agenda } = this.context
    const now = (this.heardAt = supervisor.clock.now())
    let schema: SchemaChange | undefined
    let table: TableSchema | undefined
    let watch: Watch | undefined
    for (const change of changes) {
      if (change.kind === 'row') {
        if (change.table !== table) watch = this.watchlist.certain(tableId((table = change.table)))
        if (!watch) continue
        this.changes++
        this.hooks.received(change)
        for (const lane of watch.lanes) if (!lane.retired) lane.feed.apply(change, this.effectsOn(lane))
      } else if (change.kind === 'commit') {
        this.position = change.position
        if (change.time !== undefined || !this.connecting) {
          this.time = change.time ?? now
          this.behindMs = Math.max(0, now - this.time - STAMP_MS)
        }
        this.connecting = false
        for (const lane of this.watchlist.advance(change.position)) {
          agenda.rescan(lane, true)
          table = undefined
        }
      } else if (change.kind === 'rescan') {
        this.rescan(change.tables, change.reason)
      } else {
        schema = change
      }
    }
    for (const [lane, entries] of this.images) reads.write(lane, entries)
    this.images = new Map()
    writer.flush()
    this.moved.ring()
    if (!schema && !writer.full(true) && !agenda.crowded && !reads.crowded) return undefined
    return this.hold(schema, signal).catch((error: unknown) => supervisor.stop(error))
  }

  private async hold(schema: SchemaChange | undefined, signal: AbortSignal): Promise<void> {
    const { supervisor, writer, reads, agenda } = this.context
    this.blocked = true
    if (schema) await this.hooks.schemaChanged(this, schema, () => !signal.aborted)
    await writer.room(true)
    while (agenda.crowded && supervisor.active) await agenda.bell.wait()
    await reads.room()
    this.startedAt = supervisor.clock.now()
    this.blocked = false
  }

  private rescan(tables: TableRef[] | undefined, reason: string): void {
    for (const lane of this.watchlist.lanesOf(tables)) this.effectsOn(lane).rescan(reason)
  }

  private effectsOn(lane: Lane): Effects {
    let effects = this.effects.get(lane)
    if (effects) return effects
    const { agenda, note } = this.context
    let lastReason: string | undefined
    effects = {
      write: (entry) => {
        const entries = this.images.get(lane)
        if (entries) entries.push(entry)
        else this.images.set(lane, [entry])
      },
      reread: (slot) => agenda.reread(lane, slot),
      resolve: (probe) => agenda.probe(lane, probe),
      sweep: (field, value) => agenda.sweep(lane.outlet, { feeds: [lane.feed.id], where: { field, values: [value] } }),
      rescan: (reason) => {
        if (reason !== lastReason) note('info', `Reading ${lane.feed.label} again: ${(lastReason = reason)}`)
        agenda.rescan(lane, true)
      },
    }
    this.effects.set(lane, effects)
    return effects
  }
}
