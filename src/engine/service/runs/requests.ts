import { setTimeout as sleep } from 'node:timers/promises'
import { MillraceError } from '../../errors'
import type { RunRequest } from '../../store'
import { awaitRequest } from '../../store/await-request'
import type { ServiceParts } from '../context'
import type { Control } from '../tasks/task-repository'

const POLL_MS = 50

/** Leaves a request for the task's run. A load reads everything when it starts, so a reload would read it twice. */
export function post({ repository, store, runs }: ServiceParts, name: string, request: RunRequest): number {
  const { mode } = repository.saved(name)
  const implied = request.kind === 'reload' && mode === 'load' && runs.status(name).state.kind === 'done'
  return store.task(name).mailbox.post(implied ? { kind: 'catch-up' } : request)
}

/**
 * Has the task's run carry out a request, and waits until the result is searchable.
 * If no process runs the task, this one does for that long.
 */
export async function carryOut(
  parts: ServiceParts,
  name: string,
  request: RunRequest,
  keeper: Control['keeper'],
  signal?: AbortSignal,
): Promise<void> {
  const { repository, store, runs } = parts
  if (runs.isRunning(name) && (await awaitRequest(store, name, request, signal))) return

  const before = repository.control(name)
  const { mailbox } = store.task(name)
  const posted = post(parts, name, request)
  try {
    await runs.start(repository.saved(name), keeper)
  } catch (error) {
    mailbox.remove(posted)
    throw error
  }
  const ended = runs.ended(name)
  try {
    while (mailbox.holds(posted) && runs.runOf(name) && !signal?.aborted) await sleep(POLL_MS)
  } finally {
    // A load ends by itself once it has caught up.
    if (repository.saved(name).mode !== 'load' || signal?.aborted) await runs.release(name)
    await ended
    const wanted = repository.control(name).wanted === 'running' ? { wanted: before.wanted } : {}
    repository.steer(name, { keeper: before.keeper, ...wanted })
  }
  const { state } = await ended
  if (state.kind === 'failed') throw MillraceError.from(state.problem)
  if (mailbox.holds(posted)) {
    throw new MillraceError('cancelled', `Task "${name}" stopped first.`, { remedy: 'Its next run will finish this.' })
  }
}
