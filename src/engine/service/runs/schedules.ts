import type { Verification } from '../../api'
import { toProblem } from '../../errors'
import type { Schedule, Task } from '../../model/task'
import { nextTimes } from '../../task/check'
import { mayHoldVariables } from '../../task/variables'
import type { ServiceParts } from '../context'
import { logFailure } from '../log'
import { isResumed } from '../precheck/gate'
import type { Control } from '../tasks/task-repository'
import { verifyTask } from '../verification'
import { carryOut } from './requests'

/** With the values of its variables. `key` is what the store knows it by, and has their names. */
type Timed = Schedule & { key: string }

const keyOf = ({ run, cron, timeZone }: Schedule): string => `${run} ${cron} ${timeZone ?? ''}`

function nextAfter({ cron, timeZone }: Schedule, time: number): number {
  return nextTimes(cron, timeZone, 1, new Date(time))[0] ?? Number.MAX_SAFE_INTEGER
}

const keyed = (schedules: Schedule[] = [], written = schedules): Timed[] =>
  schedules.map((schedule, at) => ({ ...schedule, key: keyOf(written[at]!) }))

async function timedSchedules({ secrets }: ServiceParts, { schedules, variables }: Task): Promise<Timed[]> {
  return keyed((await secrets.values.expand({ schedules, variables })).schedules, schedules)
}

export async function nextRuns(parts: ServiceParts, task: Task): Promise<number[]> {
  const schedules = await timedSchedules(parts, task).catch(() => [])
  return schedules.map((schedule) => nextAfter(schedule, Date.now()))
}

function verdictOf({ clean, repaired, problem }: Verification): string {
  const repairs = repaired > 0 ? `repaired ${repaired.toLocaleString('en')} documents, and ` : ''
  if (problem) return `did not finish. ${problem.message}`
  return clean ? `${repairs}found both sides to agree.` : `${repairs}left differences or rejects.`
}

/**
 * Runs schedules by comparing the clock with the time that each last ended, which the store keeps. So runs never
 * overlap, and any number missed in sleep or while the engine was down make one.
 */
export class Scheduler {
  private readonly known = new Map<string, { revision: number; schedules?: Timed[] }>()
  private readonly busy = new Map<string, Promise<void>>()
  private readonly closing = new AbortController()

  constructor(
    private readonly parts: ServiceParts,
    private readonly perform = (name: string, schedule: Schedule, signal: AbortSignal) =>
      performSchedule(parts, name, schedule, signal),
  ) {}

  tick(name: string, control: Control, now = Date.now()): void {
    if (this.busy.has(name) || control.wanted === 'stopped' || this.closing.signal.aborted) return
    const schedules = this.schedulesOf(name, control.revision)
    if (!schedules) return
    const last = control.scheduled ?? {}
    const keys = new Set(schedules.map(({ key }) => key))
    if (keys.size !== Object.keys(last).length || [...keys].some((key) => !(key in last))) {
      this.parts.repository.steer(name, {
        scheduled: Object.fromEntries([...keys].map((key) => [key, last[key] ?? now])),
      })
      return
    }
    // The one that has waited longest goes first, so that a frequent schedule cannot starve another.
    const due = schedules
      .filter((schedule) => nextAfter(schedule, last[schedule.key]!) <= now)
      .sort((one, other) => last[one.key]! - last[other.key]!)
      .find((schedule) => this.mayRun(name, schedule))
    const unlock = due && this.parts.store.lock(`\0schedules of ${name}`)
    if (!due || !unlock) return
    const done = this.run(name, due, now)
      .catch(logFailure(this.parts.log, name))
      .finally(() => {
        unlock()
        this.busy.delete(name)
      })
    this.busy.set(name, done)
  }

  async close(): Promise<void> {
    this.closing.abort()
    await Promise.all(this.busy.values())
  }

  /** Undefined until the values of their variables are known. */
  private schedulesOf(name: string, revision: number): Timed[] | undefined {
    if (this.known.get(name)?.revision === revision) return this.known.get(name)!.schedules
    const task = this.parts.repository.find(name)
    const entry: { revision: number; schedules?: Timed[] } = { revision }
    this.known.set(name, entry)
    if (!task || !mayHoldVariables(task.schedules ?? [])) return (entry.schedules = keyed(task?.schedules))
    timedSchedules(this.parts, task).then((timed) => (entry.schedules = timed), logFailure(this.parts.log, name))
    return undefined
  }

  /** One that may not run yet stays due. Nothing writes under a pause, and nothing is checked in mid-load. */
  private mayRun(name: string, { run }: Schedule): boolean {
    const { state, tables } = this.parts.runs.status(name)
    if (state.kind === 'starting' || state.kind === 'retrying' || !isResumed(this.parts.store, name)) return false
    if (state.kind === 'paused') return run === 'verify'
    // A load that failed gets another chance; a follower that failed needs a person.
    if (state.kind === 'failed' || state.kind === 'stopped')
      return run === 'reload' && this.parts.task(name).mode === 'load'
    return !tables.some(({ phase }) => phase === 'waiting' || phase === 'loading' || phase === 'sweeping')
  }

  private async run(name: string, schedule: Timed, began: number): Promise<void> {
    const { repository, log, store } = this.parts
    const { signal } = this.closing
    const { level, outcome } = await this.perform(name, schedule, signal).catch((error: unknown) => {
      const { message, remedy } = toProblem(error)
      return { level: 'error' as const, outcome: `failed. ${message} ${remedy}` }
    })
    if (signal.aborted || !repository.find(name)) return
    const message = `The scheduled ${schedule.run} ${outcome}`
    store.task(name).timeline.add(level, message)
    log[level === 'warning' ? 'warn' : level]({ task: name, schedule: schedule.run }, message)
    const scheduled = { ...repository.control(name).scheduled, [schedule.key]: Math.max(began, Date.now()) }
    repository.steer(name, { scheduled })
  }
}

/**
 * A reload rewrites in place and then removes extra documents. That leaves what `empty` and `recreate` promise, since
 * both make the index the task's own, and readers never meet an empty index.
 */
async function performSchedule(
  parts: ServiceParts,
  name: string,
  { run }: Schedule,
  signal: AbortSignal,
): Promise<{ level: 'info' | 'warning' | 'error'; outcome: string }> {
  if (run === 'reload') {
    await carryOut(parts, name, { kind: 'reload' }, parts.repository.control(name).keeper, signal)
    return { level: 'info', outcome: 'finished.' }
  }
  const verification = await verifyTask(parts, name, { level: 'full' }, { repair: run === 'verify-and-repair', signal })
  return { level: verification.clean ? 'info' : 'warning', outcome: verdictOf(verification) }
}
