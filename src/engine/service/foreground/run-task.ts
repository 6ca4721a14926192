import { setTimeout as sleep } from 'node:timers/promises'
import type { Problem, RunOutcome, RunRequestOptions } from '../../api'
import { problem, toProblem } from '../../errors'
import { errorsOf } from '../../summaries/precheck'
import type { ServiceParts } from '../context'
import { PrecheckRefusal } from '../precheck/gate'
import { standing } from '../runs/status'
import { takeUp } from '../sharing/hand-over'
import { takeOverFromSlices } from '../sharing/scale-out'

const IDLE_POLL_MS = 500

/** A finished load with schedules stays for them, until it is paused or stopped. */
async function stayForSchedules({ repository, log }: ServiceParts, name: string, signal: AbortSignal): Promise<void> {
  if (!repository.saved(name).schedules?.length) return
  log.info({ task: name }, 'Waiting for the next schedule.')
  while (['idle', 'running'].includes(repository.control(name).wanted) && !signal.aborted) await sleep(IDLE_POLL_MS)
}

export async function runTask(
  parts: ServiceParts,
  name: string,
  { untilCaughtUp, slicePlan, handOver }: RunRequestOptions,
  signal: AbortSignal,
): Promise<RunOutcome> {
  const { repository, runs, secrets, log } = parts
  const release = (): void => void runs.release(name)
  signal.addEventListener('abort', release)
  try {
    const task = repository.task(name)
    let justLoaded = false
    if (slicePlan !== undefined) justLoaded = await takeOverFromSlices(parts, task, slicePlan, signal)
    else if (handOver) {
      await secrets.fill(task)
      if (takeUp(parts, task, handOver)) log.info({ task: name }, 'Continuing from the handed-over checkpoint.')
    }
    signal.throwIfAborted()
    await runs.start(task, 'command', { justLoaded, brief: untilCaughtUp })

    const ended = runs.ended(name)
    const run = untilCaughtUp && task.mode !== 'load' ? runs.runOf(name) : undefined
    const reached = run?.caughtUp().then(() => true)
    const caughtUp = (await Promise.race([reached, ended.then(() => false)]).catch(() => false)) ?? false
    if (caughtUp) release()
    const status = await ended
    if (status.state.kind !== 'done') return { ...status, caughtUp }
    if (untilCaughtUp) return { ...status, caughtUp: true }
    await stayForSchedules(parts, name, signal)
    return { ...runs.status(name), caughtUp: true }
  } catch (error) {
    const why: Problem = signal.aborted ? problem('cancelled', 'Interrupted.') : toProblem(error)
    const status = standing(name, why.code === 'cancelled' ? { kind: 'stopped' } : { kind: 'failed', problem: why })
    if (why.code !== 'cancelled') log.error({ task: name }, `${why.message} ${why.remedy}`)
    const findings = error instanceof PrecheckRefusal ? errorsOf(error.result) : undefined
    return { ...status, findings, caughtUp: false }
  } finally {
    signal.removeEventListener('abort', release)
  }
}
