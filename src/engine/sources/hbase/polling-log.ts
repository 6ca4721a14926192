import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { MillraceError } from '../../errors'
import { nameText } from '../../gateways/hbase/byte-text'
import { familiesOf, type HbaseClient } from '../../gateways/hbase/client'
import type { TableRows } from '../../gateways/hbase/table-rows'
import type { Change, ChangeLog, LogConsumer, LogPoint, Position } from '../../model/source'
import { tableId, type TableRef, type TableSchema } from '../../model/table'
import type { SourceSpecOf } from '../../model/task'
import { hbaseName, refOf } from './table-names'

export const DEFAULT_POLL_SECONDS = 2
export const DEFAULT_RECONCILE_SECONDS = 300
/** Each poll looks this far behind the last one, for puts that were still under way and for a slow server clock. */
const OVERLAP_MS = 10_000
const SCHEMA_CHECK_MS = 10_000
const TICK_MS = 200
/** Just above the usual time between polls, which then serve as heartbeats. */
const HEARTBEAT_MS = 2400
/** Past this many rows in the overlap, the rest are reported again by the next poll. */
const MOST_REMEMBERED = 200_000

export interface PolledTables {
  rows(table: TableRef): TableRows
  /** The families that each table had when it was last described, by `tableId`; undefined if it was missing. */
  readonly described: ReadonlyMap<string, { table: TableRef; families?: readonly string[] }>
  /** The tables that were last listed. */
  readonly listed?: readonly string[]
  /** When a range was last read, in epoch ms. */
  readonly scannedAt: number
}

/** What the polls and the heartbeats of one `follow` share. */
interface PollState {
  position: Position
  polling: boolean
  /** When the last delivery ended. */
  sentAt: number
  /** One delivery at a time, in the order of the calls. */
  deliver(changes: Change[]): Promise<void>
}

const timeOf = (position: Position): number => Number.parseInt(position)

/**
 * HBase has no log to read over REST, so this scans for cells with recent timestamps and names their rows. Deletes and
 * back-dated puts leave no such cell: a rescan finds those, at intervals and after each restart.
 *
 * A position is a time, and the mark of the process that has watched the tables up to it.
 */
export class PollingLog implements ChangeLog {
  private readonly watcher = randomUUID().slice(0, 8)
  /** The latest position that was given out, for which somebody may be waiting. */
  private wanted = 0
  private reconciledAt = Date.now()

  constructor(
    private readonly client: HbaseClient,
    private readonly tables: PolledTables,
    private readonly spec: Pick<SourceSpecOf<'hbase'>, 'pollSeconds' | 'reconcileSeconds'>,
  ) {}

  async visible(): Promise<Position> {
    return `${(this.wanted = Math.max(this.wanted + 1, Date.now()))}@${this.watcher}`
  }

  reached(position: Position, mark: Position): boolean {
    return timeOf(position) >= timeOf(mark)
  }

  async settled(): Promise<void> {}

  async follow(from: Position, consumer: LogConsumer, stop: AbortSignal): Promise<void> {
    const ended = new AbortController()
    const signal = AbortSignal.any([stop, ended.signal])
    let delivering: Promise<void> | undefined
    const watch: PollState = {
      position: from,
      polling: false,
      sentAt: Date.now(),
      deliver: (changes) =>
        (delivering = Promise.resolve(delivering).then(async () => {
          signal.throwIfAborted()
          watch.sentAt = Infinity
          await consumer.deliver(changes)
          watch.sentAt = Date.now()
        })),
    }
    try {
      await Promise.all([this.poll(watch, consumer, signal), this.beat(watch, signal)])
    } catch (error) {
      if (!stop.aborted) throw error
    } finally {
      ended.abort()
    }
  }

  async locate(point: LogPoint): Promise<Position> {
    const time = 'time' in point ? Date.parse(point.time) : NaN
    if (Number.isNaN(time)) throw new MillraceError('bad-request', 'A position in HBase is a date and time.')
    return `${time}@${this.watcher}`
  }

  format(position: Position): string {
    return new Date(timeOf(position)).toISOString()
  }

  async retentionSeconds(): Promise<undefined> {
    return undefined
  }

  /** Between polls, and during a long one, the gateway is asked whether it is still there. */
  private async beat(watch: PollState, signal: AbortSignal): Promise<never> {
    const quiet = (): boolean => Date.now() - watch.sentAt > HEARTBEAT_MS
    for (; ; await sleep(TICK_MS, undefined, { signal })) {
      if (!quiet()) continue
      await this.client.info()
      const { position, polling } = watch
      if (quiet()) await watch.deliver([{ kind: 'commit', position, ...(polling && { time: timeOf(position) }) }])
    }
  }

  private async poll(watch: PollState, consumer: LogConsumer, signal: AbortSignal): Promise<never> {
    const { pollSeconds = DEFAULT_POLL_SECONDS, reconcileSeconds = DEFAULT_RECONCILE_SECONDS } = this.spec
    const { deliver } = watch
    let seen = new Map<string, number>()
    let [polledAt, checkedAt] = [0, 0]
    for (; ; await sleep(TICK_MS, undefined, { signal })) {
      const awaited = this.wanted > timeOf(watch.position)
      const time = Math.max(Date.now(), this.wanted)
      if (!awaited && time - polledAt < pollSeconds * 1000) continue
      watch.polling = true
      if (awaited || time - checkedAt > SCHEMA_CHECK_MS) {
        const tables = await this.redefined()
        if (tables.length > 0) await deliver([{ kind: 'schema', tables, databases: [] }])
        checkedAt = time
      }
      const restarted = !watch.position.endsWith(this.watcher)
      const now = new Map<string, number>()
      // After a restart the rescan stands for all that a poll would find.
      for (const table of restarted ? [] : consumer.tables()) {
        if (!consumer.schemaOf(table)) continue
        for await (const changes of this.changed(table, timeOf(watch.position), seen, now)) await deliver(changes)
      }
      seen = now
      // The interval starts when reading ends, so that a slow comparison is not overtaken by the next.
      const due = time - Math.max(this.reconciledAt, this.tables.scannedAt) > reconcileSeconds * 1000
      const rescan: Change = { kind: 'rescan', reason: 'Only a comparison shows deletes and back-dated puts.' }
      const position = (watch.position = `${time}@${this.watcher}`)
      await deliver([...(due || restarted ? [rescan] : []), { kind: 'commit', position, time }])
      if (due || restarted) this.reconciledAt = time
      watch.polling = false
      polledAt = Date.now()
    }
  }

  /** `seen` and `now` hold a digest of each row's recent timestamps, in the last poll and in this one. */
  private async *changed(
    table: TableSchema,
    after: number,
    seen: Map<string, number>,
    now: Map<string, number>,
  ): AsyncGenerator<Change[]> {
    const id = tableId(table)
    const blank = table.columns.slice(1).map(() => undefined)
    try {
      // Every family is watched, since several rules may select from one table.
      for await (const page of this.tables
        .rows(table)
        .pages({ since: Math.max(0, after - OVERLAP_MS), only: 'names' }, (row) => row)) {
        const changes: Change[] = []
        for (const { key, cells } of page) {
          const name = nameText(key)
          const digest = cells.reduce((sum, { timestamp }) => (sum * 31 + (timestamp % 2 ** 40)) % 2 ** 47, 1)
          if (now.size < MOST_REMEMBERED) now.set(id + name, digest)
          if (seen.get(id + name) !== digest)
            changes.push({ kind: 'row', table, after: [name, ...blank], doubtful: true })
        }
        if (changes.length > 0) yield changes
      }
    } catch (error) {
      if (!(error instanceof MillraceError) || error.code !== 'table-missing') throw error
      yield [{ kind: 'schema', tables: [{ database: table.database, name: table.name }], databases: [] }]
    }
  }

  /** The tables that have come, gone or changed their families since they were last listed or described. */
  private async redefined(): Promise<TableRef[]> {
    const { listed, described } = this.tables
    const known = new Set(listed)
    const changed = listed ? (await this.client.tables()).filter((name) => !known.has(name)).map(refOf) : []
    for (const { table, families } of described.values()) {
      const descriptor = await this.client.descriptor(hbaseName(table))
      if (String(descriptor && familiesOf(descriptor)) !== String(families)) changed.push(table)
    }
    return changed
  }
}
