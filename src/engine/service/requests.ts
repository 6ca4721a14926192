import { setTimeout as sleep } from 'node:timers/promises'
import { MillraceError } from '../errors'
import type { RunRequest } from '../store'
import type { Control } from './catalog'
import type { ServiceParts } from './context'

const POLL_MS = 50

/** Leaves a request for the task's run. A load reads everything when it starts, so a reload would read it twice. */
export function post({ catalog, store, supervisor }: ServiceParts, name: string, request: RunRequest): number {
  const { mode } = catalog.saved(name)
  const implied = request.kind === 'reload' && mode === 'load' && supervisor.status(name).state.kind === 'done'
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
  const { catalog, store, supervisor } = parts
  const { awaitRequest } = await import('../run/requests')
  if (supervisor.isRunning(name) && (await awaitRequest(store, name, request, signal))) return

  const before = catalog.control(name)
  const { mailbox } = store.task(name)
  const posted = post(parts, name, request)
  try {
    await supervisor.start(catalog.saved(name), keeper)
  } catch (error) {
    mailbox.remove(posted)
    throw error
  }
  const ended = supervisor.ended(name)
  try {
    while (mailbox.holds(posted) && supervisor.runOf(name) && !signal?.aborted) await sleep(POLL_MS)
  } finally {
    // A load ends by itself once it has caught up.
    if (catalog.saved(name).mode !== 'load' || signal?.aborted) await supervisor.release(name)
    await ended
    const wanted = catalog.control(name).wanted === 'running' ? { wanted: before.wanted } : {}
    catalog.steer(name, { keeper: before.keeper, ...wanted })
  }
  const { state } = await ended
  if (state.kind === 'failed') throw MillraceError.from(state.problem)
  if (mailbox.holds(posted)) {
    throw new MillraceError('cancelled', `Task "${name}" stopped first.`, { remedy: 'Its next run will finish this.' })
  }
}
