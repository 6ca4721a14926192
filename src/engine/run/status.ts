import type { TableStatus, TaskState, TaskStatus } from '../api/status'
import { problem } from '../errors'
import type { Lane } from '../pipeline/lane'
import type { Pipeline } from '../pipeline/pipeline'
import { plural } from '../words'

/** Above this lag a task is catching up rather than following. */
const CAUGHT_UP_MS = 3000
const RATE_WINDOW_MS = 3000

export function blankStatus(name: string, state: TaskState): TaskStatus {
  const counters = { read: 0, changes: 0, written: 0, rate: 0, pendingWrites: 0, pendingBytes: 0, rejects: 0 }
  return { name, state, at: Date.now(), tables: [], sources: [], ...counters }
}

/** Reads a pipeline's status. It remembers the last few readings, to tell the rate. */
export class Gauge {
  private readings: { at: number; written: number }[] = []

  constructor(
    private readonly name: string,
    private readonly pipeline: Pipeline,
  ) {}

  /** `state` stands in for the state of a pipeline that is starting or has ended. */
  read(state?: TaskState): TaskStatus {
    const { writer, layout, planning, reads, checkpointer, supervisor } = this.pipeline
    const at = supervisor.clock.now()
    const followers = [...planning.followers.values()]
    const following = followers.filter((follower) => follower.started)
    const rate = this.rate(at)
    const tables: TableStatus[] = [
      ...layout.paused.map((table) => ({ ...table, phase: 'paused' as const, rowsRead: 0, rowsTotal: 0, rejects: 0 })),
      ...layout.lanes.map((lane) => this.table(lane, at, rate)),
    ]
    const lagMs = Math.max(0, ...following.map((follower) => follower.lagMs)) + at - (writer.oldestChangeAt ?? at)
    const loading = tables.filter((table) => table.phase === 'loading' || table.phase === 'waiting')
    const rowsLeft = loading.reduce((sum, table) => sum + table.rowsTotal - table.rowsRead, writer.pending.writes)
    const rejects = tables.reduce((sum, table) => sum + table.rejects, 0)
    const live = !state || state.kind === 'starting'
    return {
      name: this.name,
      state: (live ? this.trouble() : undefined) ?? state ?? attention(tables, rejects) ?? this.running(tables, lagMs),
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
      lagMs: live && following.length > 0 ? Math.max(0, lagMs) : undefined,
      pendingWrites: live ? writer.pending.writes : 0,
      pendingBytes: live ? writer.pending.bytes : 0,
      rejects,
      secondsLeft: live && loading.length > 0 && rate > 0 ? rowsLeft / rate : undefined,
    }
  }

  private trouble(): TaskState | undefined {
    const { writing, supervisor } = this.pipeline
    const [trouble] = [...writing.troubles.values(), ...supervisor.troubles.values()]
    return trouble && { kind: 'retrying', ...trouble }
  }

  private running(tables: TableStatus[], lagMs: number): TaskState {
    const any = (...phases: TableStatus['phase'][]): boolean => tables.some((table) => phases.includes(table.phase))
    if (any('loading', 'waiting') || !any('following', 'sweeping')) return { kind: 'running', phase: 'loading' }
    const unheard = [...this.pipeline.planning.followers.values()].some((one) => one.started && !one.heardAt)
    return { kind: 'running', phase: any('sweeping') || unheard || lagMs > CAUGHT_UP_MS ? 'catching-up' : 'following' }
  }

  private table(lane: Lane, now: number, rate: number): TableStatus {
    const { feed, outlet, pass, rejects, problem } = lane
    const phase = this.phase(lane)
    const rowsRead = phase === 'waiting' ? 0 : lane.rowsRead
    const rowsTotal = phase === 'waiting' || pass ? Math.max(feed.estimatedRows, lane.rowsRead) : rowsRead
    // Reading runs ahead of writing at first, so its pace is no more than the writer's.
    const rowsPerMs = pass ? Math.min(rate / 1000, (rowsRead - pass.rowsBefore) / (now - pass.startedAt)) : 0
    const secondsLeft = rowsPerMs > 0 ? (rowsTotal - rowsRead) / rowsPerMs / 1000 : undefined
    return { label: feed.label, index: outlet.label, phase, rowsRead, rowsTotal, secondsLeft, rejects, problem }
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

function attention(tables: TableStatus[], rejects: number): TaskState | undefined {
  const paused = tables.find((table) => table.problem)
  if (paused?.problem) {
    return {
      kind: 'attention',
      problem: { ...paused.problem, message: `${paused.label} is paused. ${paused.problem.message}` },
    }
  }
  if (rejects === 0) return undefined
  const message = `${plural(rejects, 'row')} could not be written.`
  return {
    kind: 'attention',
    problem: problem('document-refused', message, 'See the rejects for each key and reason.'),
  }
}
