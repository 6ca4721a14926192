// The one place that says whether a task is well, for the app, the command line's exit codes and the monitor.
import type { Health, TaskState, TaskStatus } from '../api/status'
import { problem, type Problem } from '../errors'
import { plural } from '../util/words'

type HealthInputs = Pick<TaskStatus, 'tables' | 'rejects' | 'concerns'>

/** The first thing that will stay wrong until someone acts. */
export function outstanding({ tables, rejects, concerns }: HealthInputs): Problem | undefined {
  const paused = tables.find((table) => table.problem)
  if (paused?.problem) return { ...paused.problem, message: `${paused.label} is paused. ${paused.problem.message}` }
  if (rejects === 0) return concerns[0]
  return problem(
    'document-refused',
    `${plural(rejects, 'row')} could not be written.`,
    'See the rejects for each key and reason.',
  )
}

function healthOf(status: Omit<TaskStatus, 'health'>): Health {
  const { state } = status
  if (state.kind === 'failed') return 'failed'
  if (state.kind === 'retrying') return 'waiting'
  if (outstanding(status)) return 'attention'
  if (state.kind === 'done' || (state.kind === 'running' && state.phase === 'following')) return 'ok'
  return state.kind === 'running' || state.kind === 'starting' ? 'busy' : 'idle'
}

export function withHealth(status: Omit<TaskStatus, 'health'>): TaskStatus {
  return { ...status, health: healthOf(status) }
}

/** Whether nothing is known to be wrong. */
export function isHealthy({ health }: Pick<TaskStatus, 'health'>): boolean {
  return health === 'ok' || health === 'busy' || health === 'idle'
}

export function blankStatus(name: string, state: TaskState): TaskStatus {
  const counters = { read: 0, changes: 0, written: 0, rate: 0, pendingWrites: 0, pendingBytes: 0, rejects: 0 }
  return withHealth({ name, state, at: Date.now(), tables: [], sources: [], concerns: [], ...counters })
}
