import { zoneOf } from '../../documents/zones'
import { MillraceError, retryOf } from '../../errors'
import type { ChangeLog, LogConsumer, LogPoint, Position } from '../../model/source'
import type { SourceSpecOf } from '../../model/task'
import type { Pool } from '../mysql/sql/pool'
import { Changefeed, feedIdOf, withOptions } from './changefeed'
import { formatTso, notHeld, placeOf, positionOf, tsoAt } from './position'
import { Relay } from './relay'
import type { Sink } from './sink'
import { currentTso, gcSafePoint } from './snapshot'
import { StorageSink } from './storage'

export type TidbSpec = SourceSpecOf<'tidb'>
type FeedSpec = NonNullable<TidbSpec['changefeed']>

/** TiDB's changes, as a TiCDC changefeed writes them. */
export class ChangefeedLog implements ChangeLog {
  private api?: Changefeed
  private readonly closed = new AbortController()
  /** Widens the feed to the tables that the task now reads. Set while following a feed of the task's own. */
  private cover?: () => Promise<void>

  constructor(
    private readonly spec: TidbSpec,
    readonly feed: FeedSpec,
    private readonly pool: Pool,
    private readonly task: string,
  ) {}

  /** Undefined if the user runs the changefeed. */
  get changefeed(): Changefeed | undefined {
    return this.feed.api ? (this.api ??= new Changefeed(this.feed.api, this.spec, this.task)) : undefined
  }

  async sink(): Promise<Sink> {
    const { brokers, directory, api } = this.feed
    const topic = this.feed.topic ?? (api && feedIdOf(this.task))
    if (directory && !brokers) return new StorageSink(directory)
    if (!directory && brokers && topic)
      return new (await import('./kafka')).KafkaSink(brokers, topic, this.spec.timeoutSeconds)
    throw new MillraceError('bad-task', 'The changefeed needs either `brokers` and a `topic`, or a `directory`.')
  }

  async visible(): Promise<Position> {
    return positionOf({ tso: await currentTso(this.pool) })
  }

  reached(position: Position, mark: Position): boolean {
    return placeOf(position).tso >= placeOf(mark).tso
  }

  /**
   * TiCDC sends only what has committed, and every read takes a later timestamp. But a table may be read only once the
   * feed carries its database, or a change made in between would be in neither.
   */
  async settled(): Promise<void> {
    await this.cover?.().catch((error) => {
      // `follow` meets the same error, and answers it with a new position.
      throw retryOf(error) === 'rescan'
        ? new MillraceError('source-busy', 'The changefeed is being created again.')
        : error
    })
  }

  async follow(from: Position, consumer: LogConsumer, stop: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([stop, this.closed.signal])
    try {
      const place = placeOf(from)
      const { changefeed } = this
      const zone = this.feed.timeZone ? zoneOf(this.feed.timeZone) : undefined
      const relay = new Relay(place, consumer, zone)
      if (changefeed) {
        this.cover = coverage(consumer, async (databases) =>
          changefeed.ensure(relay.tso, databases, withOptions(this.feed.sinkUri ?? (await this.sink()).uri)),
        )
        await this.cover()
      }
      await (await this.sink()).read(place, relay, changefeed !== undefined, signal)
    } catch (error) {
      if (!signal.aborted) throw await this.withFeedError(error)
    }
    if (!stop.aborted) throw new MillraceError('disconnected', 'The connection was closed.')
  }

  async locate(point: LogPoint): Promise<Position> {
    const time = 'time' in point ? Date.parse(point.time) : NaN
    if (!(time >= 0)) {
      throw new MillraceError('bad-request', 'A position in TiDB is a time: it has no log files or GTIDs.', {
        remedy: 'Give a time, such as 2026-01-31T08:00:00Z.',
      })
    }
    // Commits in that very millisecond are replayed too.
    const tso = tsoAt(time) - 1n
    const now = await currentTso(this.pool)
    if (tso > now) throw new MillraceError('bad-request', `That time has not come yet: TiDB is at ${formatTso(now)}.`)

    const feed = await this.changefeed?.find()
    if (this.changefeed && !feed) {
      if (time <= ((await gcSafePoint(this.pool)) ?? 0)) throw notHeld('TiKV', tso)
    } else {
      const sink = await this.sink()
      const held = (!feed || feed.start_ts <= tso) && (await sink.holds(tso, feed !== undefined))
      if (!held) throw notHeld(`The changefeed's output in ${sink.label}`, tso)
    }
    return positionOf({ tso })
  }

  format(position: Position): string {
    return formatTso(placeOf(position).tso)
  }

  /** TiCDC goes on while the task is stopped, so what counts is the sink's retention, which is not known here. */
  async retentionSeconds(): Promise<undefined> {
    return undefined
  }

  async close(): Promise<void> {
    this.closed.abort()
    await this.api?.close()
  }

  /** TiCDC may know why its feed is silent. */
  private async withFeedError(error: unknown): Promise<unknown> {
    if (!(error instanceof MillraceError) || error.code !== 'source-failed') return error
    const reason = (await this.changefeed?.find().catch(() => undefined))?.error?.message
    return reason ? new MillraceError(error.code, `${error.message} TiCDC says: ${reason}`, error) : error
  }
}

/** Calls `ensure` at first, and again whenever the task reads a database that it has not been called for. */
function coverage(consumer: LogConsumer, ensure: (databases: string[]) => Promise<void>): () => Promise<void> {
  let covered = new Set<string>()
  let pending: Promise<void> | undefined
  return async () => {
    for (;;) {
      const databases = new Set(consumer.tables().map(({ database }) => database))
      if ([...databases].every((database) => covered.has(database))) return
      pending ??= ensure([...databases])
        .then(() => void (covered = new Set([...covered, ...databases])))
        .finally(() => (pending = undefined))
      await pending
    }
  }
}
