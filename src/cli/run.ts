import { setTimeout as sleep } from 'node:timers/promises'
import type { Finding, Problem, TaskStatus } from '../engine/api'
import { problem, toProblem } from '../engine/errors'
import { isHealthy } from '../engine/pipeline/health'
import type { Service, ServiceParts } from '../engine/service'
import { takeUp } from '../engine/service/hand-over'
import { errorsOf, PrecheckRefusal } from '../engine/service/precheck-gate'
import { standing } from '../engine/service/task-status'
import type { Task } from '../engine/task/schema'
import { describeStatus } from './describe-status'
import { followFile } from './follow-file'
import { describeFindings, exitCodeOf, worst } from './output'
import { Progress } from './progress'
import { type CommonOptions, EXIT, print, stopSignal, withTasks } from './session'
import { type FileTask, readText } from './task-file'

export interface RunFlags extends CommonOptions {
  untilCaughtUp?: boolean
  log?: 'text' | 'json'
  listen?: { host: string; port: number }
  /** The path of a plan whose slices do the load. */
  afterSlices?: string
}

interface Outcome extends TaskStatus {
  exitCode: number
  caughtUp: boolean
  /** The errors of a pre-check that refused the start. */
  findings?: Finding[]
}

const IDLE_POLL_MS = 500

/** A finished load with schedules stays for them, until it is paused or stopped. */
async function stayForSchedules({ catalog, log }: ServiceParts, name: string, signal: AbortSignal): Promise<void> {
  if (!catalog.saved(name).schedules?.length) return
  log.info({ task: name }, 'Waiting for the next schedule.')
  while (['idle', 'running'].includes(catalog.control(name).wanted) && !signal.aborted) await sleep(IDLE_POLL_MS)
}

function exitCodeFor(status: TaskStatus, finished: boolean, flags: RunFlags): number {
  if (status.state.kind === 'failed') return exitCodeOf(status.state.problem)
  if (!finished) return flags.untilCaughtUp ? EXIT.failed : EXIT.clean
  return isHealthy(status) ? EXIT.clean : EXIT.unclean
}

async function runOne(parts: ServiceParts, task: Task, file: FileTask | undefined, flags: RunFlags): Promise<Outcome> {
  const { supervisor, log } = parts
  const { name } = task
  const signal = stopSignal()
  const release = (): void => void supervisor.release(name)
  signal.addEventListener('abort', release)
  try {
    let justLoaded = false
    if (flags.afterSlices) {
      const { takeOverFromSlices } = await import('../engine/service/scale-out')
      justLoaded = await takeOverFromSlices(parts, task, await readText(flags.afterSlices), signal)
    } else if (file?.handOver) {
      await parts.secrets.fill(task)
      if (takeUp(parts, task, file.handOver)) log.info({ task: name }, 'Continuing from the handed-over checkpoint.')
    }
    signal.throwIfAborted()
    await supervisor.start(task, 'command', { justLoaded, brief: flags.untilCaughtUp })

    const ended = supervisor.ended(name)
    let caughtUp = false
    if (flags.untilCaughtUp && task.mode !== 'load') {
      caughtUp =
        (await Promise.race([
          supervisor
            .runOf(name)
            ?.caughtUp()
            .then(
              () => true,
              () => false,
            ),
          ended.then(() => false),
        ])) ?? false
      if (caughtUp) release()
    }
    let status = await ended
    caughtUp ||= status.state.kind === 'done'
    if (status.state.kind === 'done' && !flags.untilCaughtUp) {
      await stayForSchedules(parts, name, signal)
      status = supervisor.status(name)
    }
    return { ...status, caughtUp, exitCode: exitCodeFor(status, caughtUp, flags) }
  } catch (error) {
    const why: Problem = signal.aborted ? problem('cancelled', 'Interrupted.') : toProblem(error)
    const status = standing(name, why.code === 'cancelled' ? { kind: 'stopped' } : { kind: 'failed', problem: why })
    if (why.code !== 'cancelled') log.error({ task: name }, `${why.message} ${why.remedy}`)
    const findings = error instanceof PrecheckRefusal ? errorsOf(error.result) : undefined
    return { ...status, findings, caughtUp: false, exitCode: exitCodeFor(status, false, flags) }
  } finally {
    signal.removeEventListener('abort', release)
  }
}

function describe(outcome: Outcome): string {
  const { name, findings, state, caughtUp, rejects } = outcome
  if (findings) return `${name} was not started, and nothing was written.\n${describeFindings(findings)}`
  const text = describeStatus(outcome)
  const head =
    caughtUp && state.kind === 'stopped' ? text.replace(`${name}: stopped`, () => `${name}: caught up`) : text
  return rejects > 0 ? `${head}\n  To see the rejects: millrace rejects list TASK` : head
}

async function runAll(
  service: Service,
  reference: string,
  tasks: Task[],
  file: FileTask[],
  flags: RunFlags,
): Promise<Outcome[]> {
  const parts = service.context
  const outcomes = new Map<string, Outcome>()
  const statuses = (): TaskStatus[] => tasks.map(({ name }) => outcomes.get(name) ?? parts.supervisor.status(name))
  const monitor = flags.listen && (await (await import('./monitor')).serveMonitor(flags.listen, statuses))
  if (monitor) parts.log.info(`Serving ${monitor.url}/healthz and ${monitor.url}/metrics`)
  if (!flags.untilCaughtUp) service.keep(tasks.map(({ name }) => name))
  const over = new AbortController()
  const following = file.length > 0 && reference !== '-' && followFile(parts, reference, file, over.signal)
  try {
    return await Promise.all(
      tasks.map(async (task, at) => {
        const outcome = await runOne(parts, task, file[at], flags)
        outcomes.set(task.name, outcome)
        return outcome
      }),
    )
  } finally {
    over.abort()
    monitor?.close()
    await following
  }
}

export function run(reference: string, flags: RunFlags): Promise<number> {
  stopSignal()
  const progress = new Progress(flags.log ?? (flags.json ? 'json' : 'text'))
  return withTasks(reference, { ...flags, logTo: progress }, async (service, tasks, file) => {
    const unsubscribe = service.subscribe(
      (event) => event.kind === 'status' && progress.show(event.status, service.context.log),
    )
    const outcomes = await runAll(service, reference, tasks, file, flags).finally(() => {
      unsubscribe()
      progress.end()
    })
    const code = worst(outcomes.map(({ exitCode }) => exitCode))
    print(flags, { ok: code === EXIT.clean, tasks: outcomes }, outcomes.map(describe).join('\n\n'))
    return code
  })
}
