import { MillraceError } from '../../../errors'
import type { ChangeLog, Lineage, LogConsumer, LogPoint, Position } from '../../../model/source'
import type { SourceSpecOf } from '../../../model/task'
import { errnoOf } from '../sql/errors'
import type { Login, Pool } from '../sql/pool'
import { BinlogReader } from './binlog-reader'
import { birthOf, dump } from './dump'
import { lineageOf } from './lineage'
import { DUMP_REFUSED, locate } from './locate'
import { hasReached, placeOf, positionOf } from './position'
import { resumeFrom } from './resume'
import { logEnd, retentionOf } from './status'
import { awaitLogged, awaitXa, visiblePlace } from './visibility'

const HEARTBEAT_MS = 1000
const MAX_XA_COMMITS = 1000

/** The binary log of MySQL or MariaDB. */
export class Binlog implements ChangeLog {
  /** Counts what `follow` has consumed, and how much of that is known to be visible. */
  private consumed = 0
  private visibleUpTo = 0
  private xaCommits: string[] = []
  private settling?: Promise<void>
  private refusals = 0

  constructor(
    private readonly pool: Pool,
    private readonly spec: SourceSpecOf<'mysql'>,
  ) {}

  async visible(): Promise<Position> {
    return positionOf(await this.ask(visiblePlace))
  }

  reached(position: Position, mark: Position): boolean {
    return position === mark || hasReached(placeOf(position), placeOf(mark))
  }

  async settled(): Promise<void> {
    for (const wanted = this.consumed; this.visibleUpTo < wanted;) {
      await (this.settling ??= this.settle().finally(() => (this.settling = undefined)))
    }
  }

  async follow(from: Position, consumer: LogConsumer, signal: AbortSignal): Promise<void> {
    this.consumed++
    let login: Login | undefined
    const close = (): void => login?.session.close()
    signal.addEventListener('abort', close)
    try {
      login = await this.pool.connectToLog()
      // Reads must come from the server whose log this is.
      this.pool.onServerChange = close
      if (!signal.aborted) await this.read(login, from, consumer, signal)
    } catch (error) {
      if (signal.aborted) return
      this.pool.retire()
      throw error
    } finally {
      signal.removeEventListener('abort', close)
      close()
    }
  }

  async bookmark(): Promise<Position> {
    const place = await this.ask(visiblePlace)
    return positionOf({ ...place, born: await birthOf(this.pool, place.file) })
  }

  async lineage(position: Position): Promise<Lineage> {
    return lineageOf(this.pool, placeOf(position))
  }

  async locate(point: LogPoint): Promise<Position> {
    return positionOf(await locate(this.pool, point))
  }

  format(position: Position): string {
    const { file, offset, gtids = '' } = placeOf(position)
    return file ? `${file}:${offset}` : gtids
  }

  retentionSeconds(): Promise<number | undefined> {
    return this.ask(retentionOf)
  }

  private ask<T>(question: (login: Login) => Promise<T>): Promise<T> {
    return this.pool.use((session, server) => question({ session, server }))
  }

  private async settle(): Promise<void> {
    const { consumed } = this
    const xids = [...this.xaCommits]
    await this.ask(async (login) => {
      await awaitLogged(login)
      if (xids.length) await awaitXa(login, xids)
    })
    this.xaCommits = this.xaCommits.filter((xid) => !xids.includes(xid))
    this.visibleUpTo = consumed
  }

  private async read(login: Login, position: Position, consumer: LogConsumer, signal: AbortSignal): Promise<void> {
    const saved = placeOf(position)
    const { from, progress } = await resumeFrom(this.pool, login, saved)
    const { only, ignored } = await logEnd(login)
    // Another server has other ids for the same tables.
    const stamps = saved.server === login.server.identity ? saved.stamps : undefined
    const reader = new BinlogReader({
      pool: this.pool,
      server: login.server,
      consumer,
      progress,
      prepared: saved.prepared,
      stamps: only.length + ignored.length > 0 ? (stamps ?? {}) : undefined,
      signal,
      onTransaction: () => this.consumed++,
      onXaCommit: (xid) => this.xaCommits.push(xid) > MAX_XA_COMMITS && this.xaCommits.shift(),
    })
    const heartbeatMs = Math.min(HEARTBEAT_MS, (this.spec.timeoutSeconds ?? Infinity) * 250)
    const started = Date.now()
    try {
      const { serverId } = this.spec
      for await (const events of dump(login, { from, heartbeatMs, serverId, wantsRows: reader.wantsRows })) {
        await reader.take(events)
        if (signal.aborted) return
      }
    } catch (error) {
      if (errnoOf(error) !== DUMP_REFUSED) throw error
      // The same code ends a healthy dump, as when a replica with our id connects. Only a lost place fails again at once.
      this.refusals = Date.now() - started > 10 * HEARTBEAT_MS ? 1 : this.refusals + 1
      if (progress.born !== undefined && this.refusals < 3) throw error
      this.refusals = 0
      throw new MillraceError(
        'position-lost',
        `The log no longer holds ${this.format(position)}. ${(error as Error).message}`,
      )
    }
    throw new MillraceError('disconnected', 'The server stopped sending its log.')
  }
}
