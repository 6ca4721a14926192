import { setTimeout as sleep } from 'node:timers/promises'
import type { TaskStatus } from '../../api'
import { MillraceError, toProblem } from '../../errors'
import type { Task } from '../../model/task'
import type { Definition } from '../../plan/definition'
import { type Run, type RunPurpose, startRun } from '../../run'
import type { Store } from '../../store'
import type { ServiceParts } from '../context'
import { logFailure, taskLog } from '../log'
import { checkStart, logImpact } from '../precheck/gate'
import { type Control, reshaped } from '../tasks/task-repository'
import { standing, storedStatus } from './status'

type RunManagerNeeds = Omit<ServiceParts, 'runs'>

type StartOptions = Omit<Extract<RunPurpose, { kind: 'sync' }>, 'kind'>

export interface RateSample {
  at: number
  rate: number
  lagMs?: number
}

interface ActiveRun {
  run: Run
  revision: number
  ended: Promise<TaskStatus>
}

const HISTORY_SAMPLES = 600
const POLL_MS = 100
/** Outlasts another process's look at a lock. */
const LOCK_WAIT_MS = 250
/** How long another process may take to obey: a stop waits for the requests in flight. */
const PATIENCE_MS = 180_000

export function runningAlready(name: string): MillraceError {
  return new MillraceError('lease-held', `Task "${name}" is running already, from this state folder.`, {
    remedy: 'Pause or stop that run first.',
  })
}

/** Keeps every run of the task out, until the function that it gives is called. Throws if one is running. */
export function lockOut(store: Store, name: string): () => void {
  const unlock = store.lock(name, LOCK_WAIT_MS)
  if (unlock) return unlock
  throw runningAlready(name)
}

/** Starts and stops this process's runs, and keeps each to what the store says is wanted. */
export class RunManager {
  private readonly held = new Map<string, ActiveRun>()
  private readonly starting = new Map<string, { done: Promise<void>; cancel: AbortController }>()
  private readonly samples = new Map<string, RateSample[]>()
  private closed = false

  constructor(private readonly parts: RunManagerNeeds) {}

  runOf(name: string): Run | undefined {
    return this.held.get(name)?.run
  }

  /** Whether any process runs the task. */
  isRunning(name: string): boolean {
    return this.held.has(name) || this.parts.store.locked(name)
  }

  status(name: string): TaskStatus {
    const run = this.runOf(name)
    if (run) return run.status()
    const stored = storedStatus(this.parts.store, name, this.parts.repository.control(name))
    return this.starting.has(name) ? standing(name, { kind: 'starting', step: 'Checking the servers' }, stored) : stored
  }

  history(name: string): RateSample[] {
    return this.samples.get(name) ?? []
  }

  publish(status: TaskStatus): void {
    const { name, at, rate, lagMs } = status
    const samples = this.history(name)
    if (this.isRunning(name) && at - (samples.at(-1)?.at ?? 0) >= 500) {
      this.samples.set(name, [...samples.slice(1 - HISTORY_SAMPLES), { at, rate, lagMs }])
    }
    this.parts.emit({ kind: 'status', status })
  }

  /** Resolves once the run exists. */
  start(task: Task, keeper: Control['keeper'], how: StartOptions = {}): Promise<void> {
    const { name } = task
    const held = this.held.get(name)
    if (held && this.parts.repository.control(name).wanted === 'running') return Promise.resolve()
    if (held) return held.ended.then(() => this.start(task, keeper, how))
    const under = this.starting.get(name)
    if (under) return under.done
    const cancel = new AbortController()
    const done = this.launch(task, keeper, how, cancel.signal).finally(() => {
      this.starting.delete(name)
      if (!this.closed) this.publish(this.status(name))
    })
    this.starting.set(name, { done, cancel })
    this.publish(this.status(name))
    return done
  }

  /** The last status of this process's run, once it has ended. */
  async ended(name: string): Promise<TaskStatus> {
    return this.held.get(name)?.ended ?? this.status(name)
  }

  /** Pauses or stops the task, in whichever process it runs, and waits until it has. */
  async halt(name: string, as: 'paused' | 'stopped'): Promise<void> {
    this.parts.repository.steer(name, { wanted: as, ...(as === 'stopped' && { scheduled: {} }) })
    await this.release(name, as)
    await this.until(name, () => !this.isRunning(name))
    this.publish(this.status(name))
  }

  /** Ends this process's run, and leaves what is wanted of the task as it is. */
  async release(name: string, as: 'paused' | 'stopped' = 'stopped'): Promise<void> {
    const starting = this.starting.get(name)
    starting?.cancel.abort()
    await starting?.done.catch(() => undefined)
    const held = this.held.get(name)
    await held?.run.stop(as)
    await held?.ended
  }

  /** Waits until the task's run, if there is one, has taken up every change so far. */
  async settle(name: string): Promise<void> {
    const { repository } = this.parts
    const { revision } = repository.control(name)
    await this.until(name, () => {
      this.obey()
      return (repository.control(name).applied ?? 0) >= revision || !this.isRunning(name)
    })
  }

  /** Carries out what any process has asked of the runs in this one. */
  obey(): void {
    for (const [name, held] of this.held) {
      const { wanted, revision } = this.parts.repository.control(name)
      if (wanted === 'paused' || wanted === 'stopped') void held.run.stop(wanted)
      else if (revision !== held.revision) this.update(name, held, revision).catch(logFailure(this.parts.log, name))
    }
  }

  wake(): void {
    for (const { run } of this.held.values()) run.wake()
  }

  async close(): Promise<void> {
    this.closed = true
    await Promise.all([...this.starting.keys(), ...this.held.keys()].map((name) => this.release(name)))
  }

  private async launch(task: Task, keeper: Control['keeper'], how: StartOptions, signal: AbortSignal): Promise<void> {
    const { store, repository, secrets, log } = this.parts
    const { name } = task
    lockOut(store, name)()
    await secrets.fill(task)
    const findings = await checkStart(this.parts, task, signal).catch((error: unknown) => {
      if (signal.aborted) return []
      throw error
    })
    if (keeper === 'command')
      logImpact(
        this.parts,
        name,
        findings.filter(({ level }) => level !== 'warning'),
      )
    // A command's task is saved only now, so that a refused file leaves nothing behind. The app's is saved already.
    if (keeper === 'command' && !signal.aborted) repository.save(task)
    const { revision } = repository.control(name)
    const definition = signal.aborted ? undefined : await this.definition(name)
    if (!definition || signal.aborted || this.closed) {
      throw new MillraceError('cancelled', `Task "${name}" was stopped before it started.`)
    }

    const onStatus = (status: TaskStatus): void => this.publish(status)
    const purpose = { kind: 'sync' as const, ...how }
    const run = startRun({ definition, store, log: taskLog(log, name), onStatus, findings, purpose })
    this.samples.delete(name)
    const forget = ({ state }: TaskStatus): void => {
      this.held.delete(name)
      const byItself = state.kind === 'done' || state.kind === 'failed'
      if (byItself && repository.control(name).wanted === 'running') repository.steer(name, { wanted: 'idle' })
    }
    const ended = run.ended
      .then(forget)
      .catch(logFailure(log, name))
      .then(() => run.ended)
    this.held.set(name, { run, revision, ended })
    repository.steer(name, { wanted: 'running', keeper, applied: revision, editedFrom: undefined })
  }

  private async definition(name: string): Promise<Definition> {
    const { repository, secrets } = this.parts
    const [saved, rebuilds] = [repository.saved(name), repository.rebuilds(name)]
    const task = await secrets.fill(saved)
    const standbys = rebuilds.map(async ({ index, main, other, otherTask, serving }) => ({
      index,
      live: main,
      standby: other,
      swapped: serving === Math.max(main, other),
      task: await secrets.fill(reshaped(saved, otherTask)),
    }))
    return { task, standbys: await Promise.all(standbys) }
  }

  private async update(name: string, held: ActiveRun, revision: number): Promise<void> {
    const { repository, log, store } = this.parts
    held.revision = revision
    try {
      const definition = await this.definition(name)
      // Updates do not queue: one may be waiting for a server that the next corrects.
      if (held.revision === revision) await held.run.update(definition)
      if (held.revision === revision) repository.steer(name, { applied: revision, editedFrom: undefined })
    } catch (error) {
      if (this.held.get(name) !== held) return
      const { message, remedy } = toProblem(error)
      const line = `The changed task was not taken up. ${message} ${remedy}`
      log.error({ task: name }, line)
      store.task(name).timeline.add('error', line)
    }
  }

  private async until(name: string, reached: () => boolean): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS
    while (!reached()) {
      if (Date.now() > deadline) {
        throw new MillraceError('timed-out', `The run of task "${name}" has not answered.`, {
          remedy: "The request stays in place. See the task's timeline, or the log of the process that runs it.",
        })
      }
      await sleep(POLL_MS)
    }
  }
}
