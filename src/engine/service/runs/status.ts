import type { TaskState, TaskStatus } from '../../api'
import { problem } from '../../errors'
import type { Store } from '../../store'
import { withHealth } from '../../summaries/health'
import type { Control } from '../tasks/task-repository'

/** A run reports every second. */
const STALE_MS = 8000

export function isLive(state: TaskState): boolean {
  return ['starting', 'running', 'retrying', 'attention'].includes(state.kind)
}

/** A status in which nothing moves, with whatever `last` says of tables and positions. */
export function standing(name: string, state: TaskState, last?: TaskStatus): TaskStatus {
  const { tables = [], sources = [], read = 0, changes = 0, written = 0, rejects = 0, concerns = [] } = last ?? {}
  const still = { rate: 0, pendingWrites: 0, pendingBytes: 0 }
  return withHealth({
    name,
    state,
    at: Date.now(),
    tables,
    sources,
    read,
    changes,
    written,
    rejects,
    concerns,
    ...still,
  })
}

/** The status of a task that does not run in this process. */
export function storedStatus(store: Store, name: string, control: Control): TaskStatus {
  const kept = store.task(name)
  const last = kept.status.get()
  if (last && isLive(last.state) && store.locked(name)) {
    const silentMs = Date.now() - last.at
    if (silentMs < STALE_MS) return withHealth({ ...last, concerns: last.concerns ?? [] })
    const message = `The process that runs the task has not reported for ${Math.round(silentMs / 1000)} s.`
    const silence = problem('engine-down', message, 'See whether it is frozen or overloaded.')
    return { ...standing(name, { kind: 'retrying', problem: silence, retryAt: last.at }, last), at: last.at }
  }

  const checkpoint = kept.checkpoint.get()
  let state: TaskState = { kind: checkpoint || last ? 'stopped' : 'new' }
  if (control.wanted === 'paused' || control.wanted === 'stopped') state = { kind: control.wanted }
  else if (last && !isLive(last.state)) state = last.state

  const status = standing(name, state, last)
  const sources = status.sources.map((source) => {
    const [since, seconds] = [checkpoint?.sources[source.name]?.time, control.retention?.[source.name]]
    return since && seconds && state.kind !== 'done' ? { ...source, expiresAt: since + seconds * 1000 } : source
  })
  const editWaits = control.editedFrom !== undefined && checkpoint !== undefined
  return withHealth({ ...status, sources, rejects: kept.rejects.count(), ...(editWaits && { editWaits }) })
}
