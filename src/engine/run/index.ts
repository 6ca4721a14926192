import { MillraceError } from '../errors'
import { Run, type RunOptions, type RunPurpose } from './run'

export type { Definition, Standby } from '../plan/definition'
export { awaitRequest } from '../store/await-request'
export type { Run, RunOptions, RunPurpose }

/** Long enough to outlast another process's look at the lock. */
const LOCK_WAIT_MS = 250

/** Starts or resumes a task. */
export function startRun(options: RunOptions): Run {
  const { name } = options.definition.task
  const unlock = options.store.lock(name, LOCK_WAIT_MS)
  if (!unlock) throw new MillraceError('lease-held', `The task "${name}" is already running from this state folder.`)
  return new Run(options, unlock)
}
