import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import type { Concern, TaskState, TaskStatus, TimelineEvent } from '../api/status'
import { MillraceError, toProblem } from '../errors'
import type { Finding } from '../errors/finding'
import { Ownership } from '../ownership'
import { systemClock } from '../pipeline/clock'
import { Pipeline } from '../pipeline/pipeline'
import { openEnds, type Ends } from '../plan/ends'
import { tableLabel } from '../sources/table'
import type { RunRequest, Store, TaskStore } from '../store'
import { Checks } from './checks'
import { planDefinition, type Definition } from './definition'
import { withHealth } from './health'
import { Incidents } from './incidents'
import { carryOut } from './requests'
import { RunSelfCheck } from './self-check'
import { blankStatus, Gauge } from './status'

const STATUS_MS = 1000
/** Requests come in bursts, as when a verification looks again. Between those an idle task should cost nothing. */
const MAILBOX_MS = { busy: 100, idle: 500, busyFor: 5000 }
const CHECK_EVERY_MS = 60_000

type LogMethod = (fields: object, message: string) => void

export interface RunOptions {
  definition: Definition
  store: Store
  log?: Record<'info' | 'warn' | 'error', LogMethod>
  onStatus?(status: TaskStatus): void
  /** Prepares the indices for slices to load, notes the log positions, and ends. */
  prepareOnly?: boolean
  /** Slices have done the load a moment ago, so what no log keeps current is not read again. */
  justLoaded?: boolean
  /** It will be stopped once it has caught up, so it does not check itself. */
  brief?: boolean
  /** The pre-check's findings, if it has just run. Each warning is logged once. */
  findings?: Finding[]
  /** How often the sources and the indices are checked again. Default: each minute. */
  checkEveryMs?: number
  /** Carries out this one request under the lease, and ends. Nothing else is loaded or followed. */
  only?: RunRequest
}

/** A task from its start to its end: it connects a pipeline, publishes its status and serves its mailbox. */
export class Run {
  /** Resolves once the lease is held and the indices are prepared. */
  readonly ready: Promise<void>
  /** Never rejects. */
  readonly ended: Promise<TaskStatus>
  /** After `prepareOnly`: a version below that of every later write. */
  reserved?: number
  private definition: Definition
  private readonly store: TaskStore
  private session!: Promise<Pipeline>
  private pipeline?: Pipeline
  private gauge?: Gauge
  private readonly incidents: Incidents
  private readonly warned = new Set<string>()
  private state?: TaskState = { kind: 'starting', step: 'Connecting' }
  /** How it ends, once that is decided. */
  private outcome?: TaskState
  private reconnect = false
  private noticedDates = false

  constructor(
    private readonly options: RunOptions,
    private readonly unlock: () => void,
  ) {
    this.definition = options.definition
    this.store = options.store.task(options.definition.task.name)
    this.incidents = new Incidents((level, message) => this.note(level, message), this.store.rejects.count())
    for (const finding of options.findings ?? []) if (finding.level === 'warning') this.warn(finding)
    this.ended = this.live()
    this.ready = this.session.then(() => undefined)
    this.ready.catch(() => undefined)
  }

  status(): TaskStatus {
    const status = this.gauge?.read(this.state) ?? blankStatus(this.definition.task.name, this.state!)
    if (this.pipeline?.planning.ready) return status
    // Until there is a plan, the tables are as the last run left them.
    const { tables, sources, rejects, concerns = [] } = this.store.status.get() ?? status
    return withHealth({ ...status, tables, sources, rejects, concerns })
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
    this.pipeline?.writer.pace.setLimits(definition.task.limits)
    this.pipeline?.writer.flush()
    if (shape(definition) !== shape(before)) await (await this.session).planning.refresh()
  }

  /** Retries at once, as after a laptop's sleep. */
  wake(): void {
    if (this.outcome || !this.pipeline) return
    this.pipeline.wake()
    for (const follower of this.pipeline.planning.followers.values()) if (follower.started) follower.start()
  }

  stop(as: 'paused' | 'stopped' = 'stopped'): Promise<TaskStatus> {
    this.outcome ??= { kind: as }
    this.interrupt()
    return this.ended
  }

  private interrupt(): void {
    const { pipeline } = this
    // The lease is taken under the writer's supervisor, which otherwise outlives the reading.
    if (pipeline) (pipeline.planning.ready ? pipeline.supervisor : pipeline.writing).stop()
  }

  private async live(): Promise<TaskStatus> {
    const publishing = setInterval(() => {
      const status = this.status()
      if (!this.options.only) this.incidents.observe(status)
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
    if (!this.options.only) this.incidents.observe(status, true)
    this.announce(this.outcome)
    this.publish(status, this.unlock)
    return status
  }

  private failure(reason: unknown): TaskState {
    if (!(reason instanceof MillraceError)) this.options.log?.error({ err: reason }, 'Unexpected failure')
    return { kind: 'failed', problem: toProblem(reason) }
  }

  private async connect(ends: Ends, halted: (reason: unknown) => void): Promise<Pipeline> {
    const { task } = this.definition
    const { only, prepareOnly, brief, log } = this.options
    const ownership = new Ownership({
      task: () => this.definition.task,
      ends,
      store: this.store,
      clock: systemClock,
      plan: (options) => planDefinition(this.definition, ends, options),
      note: (message) => this.note('warning', message),
    })
    const pipeline = new Pipeline({
      task: task.name,
      run: randomUUID(),
      holder: hostname(),
      mode: task.mode ?? 'both',
      limits: task.limits,
      ends,
      store: this.store,
      clock: systemClock,
      ownership,
      note: (level, message) => this.note(level, message),
      step: (step) => this.enter({ kind: 'starting', step }),
      received: (source, { table, before, after }) => {
        if (this.definition.task.logChanges) log?.info({ source, table: tableLabel(table), before, after }, 'Change')
      },
    })
    this.pipeline = pipeline
    const checks = new Checks({
      task: () => this.definition.task,
      ends,
      pipeline,
      warn: (finding) => this.warn(finding),
    })
    let selfCheck: RunSelfCheck | undefined = undefined
    const concerns = (): Concern[] => [...checks.concerns, ...(selfCheck?.concerns ?? [])]
    this.gauge = new Gauge(task.name, pipeline, concerns, (lane) => selfCheck?.table(lane) ?? {})
    pipeline.supervisor.onStop(halted)
    if (this.outcome || this.reconnect) this.interrupt()
    await (only ? pipeline.visit() : pipeline.prepare({ sliced: prepareOnly }))
    pipeline.supervisor.signal.throwIfAborted()
    if (prepareOnly) this.reserved = await pipeline.lease.reserveOne()
    else if (!only) this.note('info', 'Started.')
    if (!only && !prepareOnly && !brief && task.mode !== 'load')
      selfCheck = new RunSelfCheck(pipeline, this.options.store, () => this.definition.task)
    pipeline.supervisor.spawn(() => this.serve(pipeline, checks))
    this.enter(undefined)
    return pipeline
  }

  private async serve(pipeline: Pipeline, checks: Checks): Promise<void> {
    const { supervisor, layout, planning } = pipeline
    const { only, prepareOnly } = this.options
    const finish = (): void => {
      this.outcome ??= { kind: 'done' }
      supervisor.stop()
    }
    if (prepareOnly) return finish()
    if (only) {
      const named = only.kind === 'repair' ? only.repairs.map(({ index }) => index) : []
      const closed = layout.paused.find(
        ({ index }) => named.includes(index) && ![...layout.outlets.values()].some(({ label }) => label === index),
      )
      if (closed) throw MillraceError.from(closed.problem)
      await carryOut(pipeline, only)
      await pipeline.caughtUp()
      return finish()
    }

    pipeline.work(this.options)
    // Until then the task does not know that the log holds every change, so it is not green.
    supervisor.spawn(() => pipeline.agenda.during((ticket) => checks.atStart(ticket)))
    let open = 0
    const take = (request: RunRequest, done?: () => void): void => {
      open++
      supervisor.spawn(async () => {
        await carryOut(pipeline, request)
        await pipeline.caughtUp()
        done?.()
        const following = [...planning.followers.values()].some((follower) => follower.started)
        if (--open === 0 && !following && pipeline.agenda.ledger.idle) finish()
        else if (open === 0 && !following) take({ kind: 'catch-up' })
      })
    }
    take({ kind: 'retry-rejects' }, () => this.note('info', 'Caught up.'))
    const { checkEveryMs = CHECK_EVERY_MS } = this.options
    let checkAt = Date.now() + checkEveryMs
    let busyUntil = 0
    for (let last = 0; ; await supervisor.sleep(Date.now() < busyUntil ? MAILBOX_MS.busy : MAILBOX_MS.idle)) {
      for (const { n, request } of this.store.mailbox.after(last)) {
        last = n
        busyUntil = Date.now() + MAILBOX_MS.busyFor
        take(request, () => this.store.mailbox.remove(n))
      }
      if (Date.now() < checkAt) continue
      checkAt = Date.now() + checkEveryMs
      supervisor.spawn(() => checks.again())
      if (pipeline.replacements.length > 0) take({ kind: 'catch-up' })
      this.noticeDates()
    }
  }

  private noticeDates(): void {
    const counted = this.pipeline?.layout.lanes.filter(({ feed }) => feed.impossibleDates > 0) ?? []
    if (this.noticedDates || counted.length === 0) return
    this.noticedDates = true
    const tables = counted.map(({ feed }) => `${feed.impossibleDates} in ${feed.label}`).join(', ')
    this.note('warning', `Zero or impossible dates were written as null: ${tables}.`)
  }

  private announce(state: TaskState): void {
    if (this.options.only || this.options.prepareOnly) return
    this.noticeDates()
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

  private note(level: TimelineEvent['level'], message: string): void {
    this.options.log?.[level === 'warning' ? 'warn' : level]({ task: this.definition.task.name }, message)
    this.keep(() => this.store.timeline.add(level, message))
  }

  /** `stored` runs before the listener hears of it. */
  private publish(status = this.status(), stored?: () => void): void {
    if (!this.options.only) this.keep(() => this.store.status.set(status))
    stored?.()
    this.options.onStatus?.(status)
  }

  /** A store that cannot be written ends the run, rather than the process. */
  private keep(write: () => void): void {
    try {
      write()
    } catch (error) {
      this.pipeline?.supervisor.stop(error)
    }
  }
}
