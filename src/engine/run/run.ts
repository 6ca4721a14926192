import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import type { TaskState, TaskStatus } from '../api/status'
import { openEnds } from '../connectors'
import { MillraceError, toProblem } from '../errors'
import type { Finding } from '../errors/finding'
import type { Ends } from '../model/ends'
import { tableLabel } from '../model/table'
import type { Task } from '../model/task'
import { Ownership } from '../ownership'
import type { Note } from '../pipeline/note'
import { Pipeline } from '../pipeline/pipeline'
import { planDefinition, type Definition } from '../plan/definition'
import type { RunRequest, Store, TaskStore } from '../store'
import { blankStatus, withHealth } from '../summaries/health'
import { systemClock } from '../util/clock'
import { Supervisor } from '../util/supervisor'
import { conflictsOf } from './conflicts'
import { Incidents } from './incidents'
import { serveMailbox } from './mailbox'
import { RunSelfCheck } from './self-check'

const STATUS_MS = 1000
const CHECK_EVERY_MS = 60_000

type LogMethod = (fields: object, message: string) => void

export type RunPurpose =
  /**
   * `brief`: it will be stopped once it has caught up, so it does not check itself. `justLoaded`: slices have done the
   * load a moment ago, so what no log keeps current is not read again.
   */
  | { kind: 'sync'; brief?: boolean; justLoaded?: boolean }
  /** Prepares the indices for slices to load, notes the log positions, and ends. */
  | { kind: 'prepare-slices' }
  /** Carries out this one request under the lease, and ends. Nothing else is loaded or followed. */
  | { kind: 'requests'; request: RunRequest }

export interface RunOptions {
  /** Default: `sync`. */
  purpose?: RunPurpose
  definition: Definition
  store: Store
  log?: Record<'info' | 'warn' | 'error', LogMethod>
  onStatus?(status: TaskStatus): void
  /** The pre-check's findings, if it has just run. Each warning is logged once. */
  findings?: Finding[]
  /** How often the sources and the indices are checked again. Default: each minute. */
  checkEveryMs?: number
}

/** A task from its start to its end: it connects a pipeline, publishes its status and serves its mailbox. */
export class Run {
  /** Resolves once the lease is held and the indices are prepared. */
  readonly ready: Promise<void>
  /** Never rejects. */
  readonly ended: Promise<TaskStatus>
  /** After `prepare-slices`: a version below that of every later write. */
  reserved?: number
  private definition: Definition
  private readonly store: TaskStore
  private session!: Promise<Pipeline>
  private pipeline?: Pipeline
  private selfCheck?: RunSelfCheck
  private readonly purpose: RunPurpose
  private readonly incidents: Incidents
  private readonly warned = new Set<string>()
  private state?: TaskState = { kind: 'starting', step: 'Connecting' }
  /** How it ends, once that is decided. */
  private outcome?: TaskState
  private reconnect = false

  constructor(
    private readonly options: RunOptions,
    private readonly unlock: () => void,
  ) {
    this.definition = options.definition
    this.purpose = options.purpose ?? { kind: 'sync' }
    this.store = options.store.task(options.definition.task.name)
    this.incidents = new Incidents(this.note, this.store.rejects.count())
    for (const finding of options.findings ?? []) if (finding.level === 'warning') this.warn(finding)
    this.ended = this.live()
    this.ready = this.session.then(() => undefined)
    this.ready.catch(() => undefined)
  }

  status(): TaskStatus {
    const { pipeline, selfCheck, state } = this
    const concerns = [...conflictsOf(pipeline?.view.indices ?? [], this.definition), ...(selfCheck?.concerns ?? [])]
    const status =
      pipeline?.status({ state, concerns, compared: selfCheck?.table.bind(selfCheck) }) ??
      blankStatus(this.definition.task.name, state!)
    if (pipeline && pipeline.view.phase !== 'planning') return status
    // Until there is a plan, the tables are as the last run left them.
    const { tables, sources, rejects, concerns: earlier = [] } = this.store.status.get() ?? status
    return withHealth({ ...status, tables, sources, rejects, concerns: earlier })
  }

  /** Resolves once all that was committed before the call is searchable and checkpointed. */
  async caughtUp(): Promise<void> {
    for (;;) {
      const { session } = this
      try {
        await (await session).caughtUp()
        return this.publish()
      } catch (error) {
        if (this.outcome?.kind === 'done') return
        if (this.outcome || (this.session === session && !this.reconnect)) throw error
      }
    }
  }

  /** Takes an edit as it runs. Only a change of servers or mode interrupts the tables that it does not touch. */
  async update(definition: Definition): Promise<void> {
    const servers = ({ task }: Definition): string => JSON.stringify([task.sources, task.target, task.mode])
    const shape = ({ task, standbys }: Definition): string =>
      JSON.stringify([{ ...task, limits: undefined, schedules: undefined, logChanges: undefined }, standbys])
    const before = this.definition
    this.definition = definition
    if (this.outcome) return
    if (servers(definition) !== servers(before)) {
      this.reconnect = true
      return this.interrupt()
    }
    const replan = shape(definition) !== shape(before)
    await (replan ? await this.session : this.pipeline)?.request({ kind: 'edited', replan })
  }

  /** Retries at once, as after a laptop's sleep. */
  wake(): void {
    if (!this.outcome) void this.pipeline?.request({ kind: 'wake' })
  }

  stop(as: 'paused' | 'stopped' = 'stopped'): Promise<TaskStatus> {
    this.outcome ??= { kind: as }
    this.interrupt()
    return this.ended
  }

  private interrupt(): void {
    void this.pipeline?.stop()
  }

  private async live(): Promise<TaskStatus> {
    const publishing = setInterval(() => {
      const status = this.status()
      if (this.purpose.kind !== 'requests') this.incidents.observe(status)
      this.publish(status)
    }, STATUS_MS)
    let ends: Promise<Ends> | undefined
    const disconnect = async (): Promise<void> => {
      const open = ends
      await this.pipeline?.stop()
      await open?.then((opened) => opened.close()).catch(() => undefined)
    }
    while (!this.outcome) {
      const opening = (ends = (ends ? disconnect() : Promise.resolve()).then(() => {
        this.reconnect = false
        return openEnds(this.definition.task)
      }))
      const reason = await new Promise<unknown>((halted) => {
        this.session = opening.then((opened) => this.connect(opened, halted))
        this.session.catch(halted)
      })
      if (!this.reconnect) this.outcome ??= this.failure(reason)
      this.state = { kind: 'starting', step: this.outcome ? 'Stopping' : 'Connecting' }
    }
    await disconnect()
    clearInterval(publishing)
    this.state = this.outcome
    const status = this.status()
    if (this.purpose.kind !== 'requests') this.incidents.observe(status, true)
    this.announce(this.outcome)
    this.publish(status, this.unlock)
    return status
  }

  private failure(reason: unknown): TaskState {
    if (!(reason instanceof MillraceError)) this.options.log?.error({ err: reason }, 'Unexpected failure')
    return { kind: 'failed', problem: toProblem(reason) }
  }

  private async connect(ends: Ends, halted: (reason: unknown) => void): Promise<Pipeline> {
    const task = (): Task => this.definition.task
    const { log, checkEveryMs: everyMs = CHECK_EVERY_MS } = this.options
    const { purpose, note } = this
    const ownership = new Ownership({
      task,
      ends,
      store: this.store,
      clock: systemClock,
      plan: (options) => planDefinition(this.definition, ends, options),
      note: (message) => note('warning', message),
    })
    const pipeline = new Pipeline({
      purpose,
      task,
      run: randomUUID(),
      holder: hostname(),
      ends,
      store: this.store,
      clock: systemClock,
      ownership,
      checks: purpose.kind === 'sync' ? { everyMs, warn: (finding) => this.warn(finding) } : undefined,
      note,
      step: (step) => this.enter({ kind: 'starting', step }),
      received: (source, { table, before, after }) => {
        if (this.definition.task.logChanges) log?.info({ source, table: tableLabel(table), before, after }, 'Change')
      },
    })
    this.pipeline = pipeline
    this.selfCheck = undefined
    const supervisor = new Supervisor(systemClock)
    pipeline.signal.addEventListener('abort', () => supervisor.stop(pipeline.signal.reason))
    supervisor.onStop((reason) => {
      void pipeline.stop(reason)
      halted(reason)
    })
    if (this.outcome || this.reconnect) this.interrupt()
    this.reserved = (await pipeline.start()).reserved
    const finished = (): void => {
      this.outcome ??= { kind: 'done' }
      supervisor.stop()
    }
    if (purpose.kind === 'sync') {
      note('info', 'Started.')
      if (!purpose.brief && task().mode !== 'load')
        this.selfCheck = new RunSelfCheck({ pipeline, ownership, supervisor, store: this.options.store, task, note })
      supervisor.spawn(() => serveMailbox({ pipeline, supervisor, mailbox: this.store.mailbox, note, finished }))
    } else if (purpose.kind === 'requests') {
      supervisor.spawn(() =>
        pipeline
          .request(purpose.request)
          .then(() => pipeline.caughtUp())
          .then(finished),
      )
    } else finished()
    this.enter(undefined)
    return pipeline
  }

  private announce(state: TaskState): void {
    if (this.purpose.kind !== 'sync') return
    if (state.kind === 'failed') this.note('error', `${state.problem.message} ${state.problem.remedy}`)
    else this.note('info', state.kind === 'done' ? 'Finished.' : state.kind === 'paused' ? 'Paused.' : 'Stopped.')
  }

  private warn({ subject, title, remedy = '' }: Finding): void {
    const line = `${subject}: ${title.replace(/\.?$/, '.')} ${remedy}`.trim()
    if (this.warned.size < this.warned.add(line).size) this.options.log?.warn({ task: this.definition.task.name }, line)
  }

  private enter(state: TaskState | undefined): void {
    this.state = state
    this.publish()
  }

  private readonly note: Note = (level, message) => {
    this.options.log?.[level === 'warning' ? 'warn' : level]({ task: this.definition.task.name }, message)
    this.keep(() => this.store.timeline.add(level, message))
  }

  /** `stored` runs before the listener hears of it. */
  private publish(status = this.status(), stored?: () => void): void {
    if (this.purpose.kind !== 'requests') this.keep(() => this.store.status.set(status))
    stored?.()
    this.options.onStatus?.(status)
  }

  /** A store that cannot be written ends the run, rather than the process. */
  private keep(write: () => void): void {
    try {
      write()
    } catch (error) {
      void this.pipeline?.stop(error)
    }
  }
}
