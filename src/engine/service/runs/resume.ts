import { type ErrorCode, toProblem } from '../../errors'
import type { ServiceParts } from '../context'
import { logFailure } from '../log'
import { standing } from './status'

/** Failures that a change to a connection or to its secrets may cure. */
const CURABLE: ErrorCode[] = ['secret-missing', 'login-failed', 'tls-failed', 'host-key-unknown', 'wrong-server']

/** Starts one of the app's tasks again. If it cannot, the task shows why, and is still wanted next time. */
export async function resumeTask({ repository, store, runs, log }: ServiceParts, name: string): Promise<void> {
  try {
    if (!runs.isRunning(name)) await runs.start(repository.saved(name), 'app')
  } catch (error) {
    const problem = toProblem(error)
    if (problem.code === 'cancelled' || runs.isRunning(name)) return
    log.error({ task: name }, problem.message)
    const { status } = store.task(name)
    status.set(standing(name, { kind: 'failed', problem }, status.get()))
    runs.publish(runs.status(name))
  }
}

/**
 * Tells tasks that a connection or a secret of theirs has changed. A running task connects anew and keeps its
 * checkpoint. One that failed for want of the change starts again, or waits for its command without the old failure.
 */
export function reconnect(parts: ServiceParts, names: readonly string[]): void {
  const { repository, store, runs, log } = parts
  for (const name of names) {
    repository.touch(name)
    const { status } = store.task(name)
    const last = status.get()
    if (last?.state.kind !== 'failed' || !CURABLE.includes(last.state.problem.code)) continue
    if (runs.isRunning(name)) continue
    status.set(standing(name, { kind: 'stopped' }, last))
    const { keeper, wanted } = repository.control(name)
    if (keeper === 'app' && ['idle', 'running'].includes(wanted)) resumeTask(parts, name).catch(logFailure(log, name))
    else runs.publish(runs.status(name))
  }
  runs.obey()
  parts.emit({ kind: 'changed' })
}
