import type { Concern, TableStatus, TaskState, TaskStatus } from '../api/status'
import { problem } from '../errors'
import type { Follower } from '../pipeline/follower'
import type { Lane, Outlet } from '../pipeline/lane'
import type { Pipeline } from '../pipeline/pipeline'
import { plural } from '../words'
import { outstanding, withHealth } from './health'

/** Above this lag a task is catching up rather than following. */
const CAUGHT_UP_MS = 3000
const RATE_WINDOW_MS = 3000
/** The lease is renewed several times in this span. */
const TARGET_SILENT_MS = 7000

export function blankStatus(name: string, state: TaskState): TaskStatus {
  const counters = { read: 0, changes: 0, written: 0, rate: 0, pendingWrites: 0, pendingBytes: 0, rejects: 0 }
  return withHealth({ name, state, at: Date.now(), tables: [], sources: [], concerns: [], ...counters })
}

/** Reads a pipeline's status. It remembers the last few readings, to tell the rate. */
export class Gauge {
  private readings: { at: number; written: number }[] = []

  constructor(
    private readonly name: string,
    private readonly pipeline: Pipeline,
    /** What the run's own checks have found. */
    private readonly found: () => Concern[] = () => [],
    private readonly compared: (lane: Lane) => Partial<TableStatus> = () => ({}),
  ) {}

  /** `state` stands in for the state of a pipeline that is starting or has ended. */
  read(state?: TaskState): TaskStatus {
    const { writer, layout, planning, reads, checkpointer, supervisor } = this.pipeline
    const at = supervisor.clock.now()
    const followers = [...planning.followers.values()]
    const rate = this.rate(at)
    const tables: TableStatus[] = [
      ...layout.paused.map((table) => ({ ...table, phase: 'paused' as const, rowsRead: 0, rowsTotal: 0, rejects: 0 })),
      ...layout.lanes.map((lane) => this.table(lane, at, rate)),
    ]
    const lagMs = this.lag(at, tables)
    const loading = tables.filter((table) => table.phase === 'loading' || table.phase === 'waiting')
    const rowsLeft = loading.reduce((sum, table) => sum + table.rowsTotal - table.rowsRead, writer.pending.writes)
    const rejects = tables.reduce((sum, table) => sum + table.rejects, 0)
    const live = !state || state.kind === 'starting'
    const extras = [...layout.outlets.values()].flatMap(extrasOf)
    // A sweep and the self-check may have found the same documents.
    const repeats = (one: Concern): boolean =>
      extras.some(({ code, index }) => code === one.code && index === one.index)
    const concerns = [...this.found().filter((one) => !repeats(one)), ...extras]
    const wrong = outstanding({ tables, rejects, concerns })
    const running: TaskState = wrong ? { kind: 'attention', problem: wrong } : this.running(tables, lagMs)
    return withHealth({
      name: this.name,
      state: (live ? this.trouble(at) : undefined) ?? state ?? running,
      concerns,
      at,
      tables,
      sources: followers.map(({ name, log, position, heardAt }) => ({
        name,
        position: log.format(checkpointer.saved?.sources[name]?.position ?? position),
        heardAt,
      })),
      read: reads.count,
      changes: followers.reduce((sum, follower) => sum + follower.changes, 0),
      written: writer.written,
      rate: live ? rate : 0,
      lagMs: live ? lagMs : undefined,
      pendingWrites: live ? writer.pending.writes : 0,
      pendingBytes: live ? writer.pending.bytes : 0,
      rejects,
      secondsLeft: live && loading.length > 0 && rate > 0 ? rowsLeft / rate : undefined,
    })
  }

  private get following(): Follower[] {
    return [...this.pipeline.planning.followers.values()].filter((follower) => follower.started)
  }

  /** How long the target has not answered, once that is too long. */
  private targetSilentMs(now: number): number | undefined {
    const { lease, writer, writing } = this.pipeline
    const quietMs = now - Math.max(lease.heardAt ?? now, writer.heardAt)
    return writing.active && quietMs > TARGET_SILENT_MS ? quietMs : undefined
  }

  /** Unknown while a table is paused, since its changes are passed over. */
  private lag(now: number, tables: TableStatus[]): number | undefined {
    const { writer, owed } = this.pipeline
    const behind = this.following.map((follower) => follower.lagMs)
    if (behind.length === 0 || !behind.every((ms) => ms !== undefined) || tables.some((table) => table.problem))
      return undefined
    const ageOf = (time: number | undefined): number => (time === undefined ? 0 : Math.max(1, now - time))
    return Math.max(
      Math.max(...behind) + ageOf(writer.oldestChangeAt),
      ageOf(owed.oldestAt),
      this.targetSilentMs(now) ?? 0,
    )
  }

  private trouble(now: number): TaskState | undefined {
    const { writing, supervisor } = this.pipeline
    const [trouble] = [...writing.troubles.values(), ...supervisor.troubles.values()]
    if (trouble) return { kind: 'retrying', ...trouble }
    const ends = [
      ['The target', this.targetSilentMs(now)],
      ...this.following.map(({ name, silentMs }) => [`The source ${name}`, silentMs] as const),
    ] as const
    const [end, ms] = ends.find(([, silentMs]) => silentMs !== undefined) ?? []
    if (ms === undefined) return undefined
    const message = `${end} has not answered for ${Math.round(ms / 1000)} s.`
    return {
      kind: 'retrying',
      problem: problem('timed-out', message, 'Check the server and the network. The task carries on by itself.'),
      retryAt: now,
    }
  }

  private running(tables: TableStatus[], lagMs: number | undefined): TaskState {
    const any = (...phases: TableStatus['phase'][]): boolean => tables.some((table) => phases.includes(table.phase))
    const { agenda, writer } = this.pipeline
    if (any('loading', 'waiting') || !any('following', 'sweeping') || this.pipeline.replacements.length > 0)
      return { kind: 'running', phase: 'loading' }
    const behind =
      any('sweeping') || (lagMs ?? Infinity) > CAUGHT_UP_MS || agenda.ledger.owesOtherWork || writer.loading
    return { kind: 'running', phase: behind ? 'catching-up' : 'following' }
  }

  private table(lane: Lane, now: number, rate: number): TableStatus {
    const { feed, outlet, pass, rejects, problem } = lane
    const phase = this.phase(lane)
    const rowsRead = phase === 'waiting' ? 0 : lane.rowsRead
    const rowsTotal = phase === 'waiting' || pass ? Math.max(feed.estimatedRows, lane.rowsRead) : rowsRead
    // Reading runs ahead of writing at first, so its pace is no more than the writer's.
    const rowsPerMs = pass ? Math.min(rate / 1000, (rowsRead - pass.rowsBefore) / (now - pass.startedAt)) : 0
    const secondsLeft = rowsPerMs > 0 ? (rowsTotal - rowsRead) / rowsPerMs / 1000 : undefined
    return {
      label: feed.label,
      index: outlet.label,
      phase,
      rowsRead,
      rowsTotal,
      secondsLeft,
      rejects,
      problem,
      ...this.compared(lane),
    }
  }

  private phase(lane: Lane): TableStatus['phase'] {
    if (lane.problem) return 'paused'
    if (lane.pass || lane.draining > 0) return 'loading'
    if (lane.wanted) return 'waiting'
    if (lane.outlet.sweeps.size > 0) return 'sweeping'
    return this.pipeline.planning.follows(lane) ? 'following' : 'done'
  }

  private rate(at: number): number {
    const { written } = this.pipeline.writer
    this.readings = [...this.readings.filter((reading) => at - reading.at <= RATE_WINDOW_MS), { at, written }]
    const first = this.readings[0]!
    return at > first.at ? Math.round(((written - first.written) * 1000) / (at - first.at)) : 0
  }
}

/** A sweep that the task may not do is owed until someone does it, or says that the documents may stay. */
function extrasOf({ label: index, extras }: Outlet): Concern[] {
  const surplus = extras?.accepted === undefined ? 0 : extras.found - extras.accepted
  if (surplus <= 0) return []
  const message = `${index} holds ${plural(surplus, 'document')} without a row, which the task may not delete because it does not own the index.`
  const remedy = 'Let it own the index, or choose Keep again to leave them: in the app, or with `millrace consent`.'
  return [{ ...problem('index-occupied', message, remedy), index }]
}
