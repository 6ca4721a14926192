import type { FileTask, RunOutcome, Task, TaskStatus } from '../engine/api'
import { isHealthy } from '../engine/summaries/health'
import type { EngineClient } from '../host/embedded'
import { describeStatus } from './describe-status'
import { followFile } from './follow-file'
import { describeFindings, exitCodeOf, worst } from './output'
import { Progress } from './progress'
import { type CommonOptions, EXIT, interruptible, print, stopSignal, withTasks } from './session'
import { readText } from './task-file'

export interface RunFlags extends CommonOptions {
  untilCaughtUp?: boolean
  log?: 'text' | 'json'
  listen?: { host: string; port: number }
  /** The path of a plan whose slices do the load. */
  afterSlices?: string
}

function exitCodeFor(outcome: RunOutcome, flags: RunFlags): number {
  if (outcome.state.kind === 'failed') return exitCodeOf(outcome.state.problem)
  if (!outcome.caughtUp) return flags.untilCaughtUp ? EXIT.failed : EXIT.clean
  return isHealthy(outcome) ? EXIT.clean : EXIT.unclean
}

function describe(outcome: RunOutcome): string {
  const { name, findings, state, caughtUp, rejects } = outcome
  if (findings) return `${name} was not started, and nothing was written.\n${describeFindings(findings)}`
  const text = describeStatus(outcome)
  const head =
    caughtUp && state.kind === 'stopped' ? text.replace(`${name}: stopped`, () => `${name}: caught up`) : text
  return rejects > 0 ? `${head}\n  To see the rejects: millrace rejects list TASK` : head
}

async function runAll(
  engine: EngineClient,
  reference: string,
  tasks: Task[],
  file: FileTask[],
  { listen, untilCaughtUp, afterSlices }: RunFlags,
): Promise<RunOutcome[]> {
  const { calls, log } = engine
  const names = tasks.map(({ name }) => name)
  const slicePlan = afterSlices === undefined ? undefined : await readText(afterSlices)
  const outcomes = new Map<string, RunOutcome>()
  const statuses = async (): Promise<TaskStatus[]> =>
    (await calls.listStatuses(names)).map((status) => outcomes.get(status.name) ?? status)
  const monitor = listen && (await (await import('./monitor')).serveMonitor(listen, statuses))
  if (monitor) log.info(`Serving ${monitor.url}/healthz and ${monitor.url}/metrics`)
  const over = new AbortController()
  const following = file.length > 0 && reference !== '-' && followFile(engine, reference, file, over.signal)
  try {
    const running = names.map(async (name, at) => {
      const outcome = await calls.runTask(name, { untilCaughtUp, slicePlan, handOver: file[at]?.handOver })
      outcomes.set(name, outcome)
      return outcome
    })
    return await interruptible(engine, Promise.all(running))
  } finally {
    over.abort()
    monitor?.close()
    // An edit may be in its pre-check.
    await calls.interrupt()
    await following
  }
}

export function run(reference: string, flags: RunFlags): Promise<number> {
  stopSignal()
  const progress = new Progress(flags.log ?? (flags.json ? 'json' : 'text'))
  return withTasks(reference, { ...flags, logTo: progress }, async (engine, tasks, file) => {
    const unsubscribe = engine.subscribe((event) => event.kind === 'status' && progress.show(event.status, engine.log))
    const ended = await runAll(engine, reference, tasks, file, flags).finally(() => {
      unsubscribe()
      progress.end()
    })
    const outcomes = ended.map((outcome) => ({ ...outcome, exitCode: exitCodeFor(outcome, flags) }))
    const code = worst(outcomes.map(({ exitCode }) => exitCode))
    print(flags, { ok: code === EXIT.clean, tasks: outcomes }, outcomes.map(describe).join('\n\n'))
    return code
  })
}
