import type { Concern, TableStatus, TaskState, TaskStatus } from '../api/status'
import { problem } from '../errors'
import { outstanding, withHealth } from '../summaries/health'
import type { Supervisor } from '../util/supervisor'
import { plural } from '../util/words'
import type { Checkpointer } from './checkpointer'
import type { Checks } from './checks'
import type { IndexSync, WriteOrigin } from './index-sync'
import type { OwedCommits } from './lag'
import type { Lease } from './lease'
import type { Planning } from './planning'
import type { Reads } from './reads'
import type { TableSync } from './table-sync'
import type { Topology } from './topology'
import type { WorkQueue } from './work-queue'
import type { WorkTracker } from './work-tracker'
import type { Writer } from './writer'

/** Above this lag a task is catching up rather than following. */
const CAUGHT_UP_MS = 3000
/** A change that has waited this long has first claim on both servers. */
const BEHIND_MS = 1000
const RATE_WINDOW_MS = 3000
/** The lease is renewed several times in this span. */
const TARGET_SILENT_MS = 7000

export type TableView = Pick<TableSync, 'dataset' | 'state' | 'active' | 'loaded' | 'sliced' | 'inherited' | 'rejects'>

export interface IndexView extends Pick<IndexSync, 'spec' | 'label' | 'destination' | 'incomplete'> {
  readonly extras?: Readonly<IndexSync['extras']>
  readonly syncs: ReadonlyMap<string, TableView>
}

export interface PipelineView {
  /** `finished`: no log is followed, and no work is left. */
  readonly phase: 'planning' | 'following' | 'working' | 'finished'
  /** Whether it has more to do than to keep up with the log. */
  readonly busy: boolean
  readonly indices: IndexView[]
}

/** What only the pipeline's owner knows. */
export interface ExternalStatus {
  /** Stands in for the state of a pipeline that is starting or has ended. */
  state?: TaskState
  concerns?: Concern[]
  compared?(index: IndexView, table: TableView): Partial<TableStatus>
}

export interface StatusNeeds {
  supervisor: Supervisor
  writing: Supervisor
  topology: Pick<Topology, 'indices' | 'syncs' | 'paused' | 'replacements'>
  planning: Pick<Planning, 'ready' | 'consumers' | 'following' | 'follows'>
  queue: Pick<WorkQueue, 'waiting'>
  tracker: Pick<WorkTracker, 'idle' | 'owesOtherWork'>
  owed: Pick<OwedCommits, 'oldestAt'>
  reads: Pick<Reads, 'count'>
  writer: Pick<Writer<WriteOrigin>, 'written' | 'pending' | 'loading' | 'heardAt' | 'oldestChangeAt'>
  lease: Pick<Lease, 'heardAt'>
  checkpointer: Pick<Checkpointer, 'saved'>
  checks?: Pick<Checks, 'concerns'>
}

/** Derives a pipeline's status from its parts. It remembers the last few readings, to tell the rate. */
export class StatusReader implements PipelineView {
  private readings: { at: number; written: number }[] = []

  constructor(
    private readonly name: string,
    private readonly needs: StatusNeeds,
  ) {}

  get phase(): PipelineView['phase'] {
    const { planning, tracker } = this.needs
    if (!planning.ready) return 'planning'
    return planning.following.length > 0 ? 'following' : tracker.idle ? 'finished' : 'working'
  }

  get indices(): IndexSync[] {
    return [...this.needs.topology.indices.values()]
  }

  get busy(): boolean {
    const { supervisor, writing, writer, queue, planning, owed } = this.needs
    const now = supervisor.clock.now()
    const waiting = [writer.oldestChangeAt, owed.oldestAt].some((since) => now - (since ?? now) > BEHIND_MS)
    const behind = planning.following.some(({ lagMs }) => (lagMs ?? Infinity) > BEHIND_MS)
    const reading =
      queue.waiting.scans.size > 0 ||
      this.indices.some(({ scanning, sweeps }) => scanning || [...sweeps].some(({ begun }) => begun))
    return waiting || behind || reading || writer.loading || supervisor.retrying.size + writing.retrying.size > 0
  }

  read({ state, concerns: outside = [], compared }: ExternalStatus): TaskStatus {
    const { writer, topology, planning, reads, checkpointer, supervisor, checks } = this.needs
    const at = supervisor.clock.now()
    const consumers = [...planning.consumers.values()]
    const rate = this.rate(at)
    const tables: TableStatus[] = [
      ...topology.paused.map((table) => ({
        ...table,
        phase: 'paused' as const,
        rowsRead: 0,
        rowsTotal: 0,
        rejects: 0,
      })),
      ...topology.syncs.map((sync) => ({ ...this.table(sync, at, rate), ...compared?.(sync.index, sync) })),
    ]
    const lagMs = this.lag(at, tables)
    const loading = tables.filter((table) => table.phase === 'loading' || table.phase === 'waiting')
    const rowsLeft = loading.reduce((sum, table) => sum + table.rowsTotal - table.rowsRead, writer.pending.writes)
    const rejects = tables.reduce((sum, table) => sum + table.rejects, 0)
    const live = !state || state.kind === 'starting'
    const extras = this.indices.flatMap(extrasOf)
    // A sweep and the self-check may have found the same documents.
    const repeats = (one: Concern): boolean =>
      extras.some(({ code, index }) => code === one.code && index === one.index)
    const concerns = [...[...(checks?.concerns ?? []), ...outside].filter((one) => !repeats(one)), ...extras]
    const wrong = outstanding({ tables, rejects, concerns })
    const running: TaskState = wrong ? { kind: 'attention', problem: wrong } : this.running(tables, lagMs)
    return withHealth({
      name: this.name,
      state: (live ? this.trouble(at) : undefined) ?? state ?? running,
      concerns,
      at,
      tables,
      sources: consumers.map(({ name, log, position, heardAt }) => ({
        name,
        position: log.format(checkpointer.saved?.sources[name]?.position ?? position),
        heardAt,
      })),
      read: reads.count,
      changes: consumers.reduce((sum, consumer) => sum + consumer.changes, 0),
      written: writer.written,
      rate: live ? rate : 0,
      lagMs: live ? lagMs : undefined,
      pendingWrites: live ? writer.pending.writes : 0,
      pendingBytes: live ? writer.pending.bytes : 0,
      rejects,
      secondsLeft: live && loading.length > 0 && rate > 0 ? rowsLeft / rate : undefined,
    })
  }

  /** How long the target has not answered, once that is too long. */
  private targetSilentMs(now: number): number | undefined {
    const { lease, writer, writing } = this.needs
    const quietMs = now - Math.max(lease.heardAt ?? now, writer.heardAt)
    return writing.active && quietMs > TARGET_SILENT_MS ? quietMs : undefined
  }

  /** Unknown while a table is paused, since its changes are passed over. */
  private lag(now: number, tables: TableStatus[]): number | undefined {
    const { writer, owed, planning } = this.needs
    const behind = planning.following.map((consumer) => consumer.lagMs)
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
    const { writing, supervisor, planning } = this.needs
    const [trouble] = [...writing.retrying.values(), ...supervisor.retrying.values()]
    if (trouble) return { kind: 'retrying', ...trouble }
    const ends = [
      ['The target', this.targetSilentMs(now)],
      ...planning.following.map(({ name, silentMs }) => [`The source ${name}`, silentMs] as const),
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
    const { tracker, writer, topology } = this.needs
    if (any('loading', 'waiting') || !any('following', 'sweeping') || topology.replacements.length > 0)
      return { kind: 'running', phase: 'loading' }
    const behind = any('sweeping') || (lagMs ?? Infinity) > CAUGHT_UP_MS || tracker.owesOtherWork || writer.loading
    return { kind: 'running', phase: behind ? 'catching-up' : 'following' }
  }

  private table(sync: TableSync, now: number, rate: number): TableStatus {
    const { dataset, index, state, scan, rejects } = sync
    const phase = this.phaseOf(sync)
    const rowsRead = phase === 'waiting' ? 0 : sync.rowsRead
    const rowsTotal = phase === 'waiting' || scan ? Math.max(dataset.estimatedRows, sync.rowsRead) : rowsRead
    // Reading runs ahead of writing at first, so its pace is no more than the writer's.
    const rowsPerMs = scan ? Math.min(rate / 1000, (rowsRead - scan.rowsBefore) / (now - scan.startedAt)) : 0
    return {
      label: dataset.label,
      index: index.label,
      phase,
      rowsRead,
      rowsTotal,
      secondsLeft: rowsPerMs > 0 ? (rowsTotal - rowsRead) / rowsPerMs / 1000 : undefined,
      rejects,
      problem: state.kind === 'paused' ? state.problem : undefined,
    }
  }

  private phaseOf(sync: TableSync): TableStatus['phase'] {
    if (!sync.active) return 'paused'
    if (sync.loading) return 'loading'
    if (sync.state.kind === 'waiting') return 'waiting'
    if (sync.index.sweeps.size > 0) return 'sweeping'
    return this.needs.planning.follows(sync) ? 'following' : 'done'
  }

  private rate(at: number): number {
    const { written } = this.needs.writer
    this.readings = [...this.readings.filter((reading) => at - reading.at <= RATE_WINDOW_MS), { at, written }]
    const first = this.readings[0]!
    return at > first.at ? Math.round(((written - first.written) * 1000) / (at - first.at)) : 0
  }
}

/** A sweep that the task may not do is owed until someone does it, or says that the documents may stay. */
function extrasOf({ label: index, extras }: IndexSync): Concern[] {
  const surplus = extras?.accepted === undefined ? 0 : extras.found - extras.accepted
  if (surplus <= 0) return []
  const message = `${index} holds ${plural(surplus, 'document')} without a row, which the task may not delete because it does not own the index.`
  const remedy = 'Let it own the index, or choose Keep again to leave them: in the app, or with `millrace consent`.'
  return [{ ...problem('index-occupied', message, remedy), index }]
}
