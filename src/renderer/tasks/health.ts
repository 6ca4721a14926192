import type { TaskState, TaskStatus } from '../../engine/api'
import { formatAgo, formatDuration, formatLag } from '../format'
import type { Tone } from '../theme/tokens'

export type HealthKind = TaskState['kind'] | 'busy' | 'stale' | 'engine-down'

export interface Health {
  kind: HealthKind
  label: string
  tone: Tone
  detail?: string
  /** The rate, the lag and the time left are true at this moment. */
  current: boolean
}

/** A running task reports every second. */
export const STALE_AFTER_MS = 8000

const PHASES = { loading: 'Loading', 'catching-up': 'Catching up', following: 'Following' }
const AT_REST = {
  new: { label: 'Not started', tone: 'neutral' },
  paused: { label: 'Paused', tone: 'neutral' },
  stopped: { label: 'Stopped', tone: 'neutral' },
  done: { label: 'Loaded', tone: 'ok' },
  failed: { label: 'Failed', tone: 'danger' },
} as const

type LiveState = Exclude<TaskState, { kind: keyof typeof AT_REST }>
export const isLive = (state: TaskState): state is LiveState => !(state.kind in AT_REST)

/** How a task is shown. A live state is believed only while the engine is there and the report is fresh. */
export function healthOf({ state, at, health }: TaskStatus, now: number, engineUp: boolean): Health {
  if (state.kind === 'done' && health === 'attention')
    return { kind: 'attention', label: 'Loaded, needs attention', tone: 'warn', current: false }
  if (!isLive(state)) return { kind: state.kind, ...AT_REST[state.kind], current: false }
  const lastHeard = { detail: `Last report ${formatAgo(at, now)}`, current: false }
  if (!engineUp) return { kind: 'engine-down', label: 'Engine down', tone: 'danger', ...lastHeard }
  if (now - at > STALE_AFTER_MS) return { kind: 'stale', label: 'No signal', tone: 'warn', ...lastHeard }
  switch (state.kind) {
    case 'starting':
      return { kind: 'starting', label: 'Starting', tone: 'accent', detail: state.step, current: false }
    case 'attention':
      return { kind: 'attention', label: 'Needs attention', tone: 'warn', current: true }
    case 'retrying': {
      const seconds = Math.ceil((state.retryAt - now) / 1000)
      const label =
        seconds > 0
          ? `Retrying in ${formatDuration(seconds)}`
          : state.problem.code === 'timed-out'
            ? 'No answer'
            : 'Retrying'
      return { kind: 'retrying', label, tone: 'retry', current: false }
    }
    case 'running':
      return state.phase === 'following'
        ? { kind: 'running', label: PHASES.following, tone: 'ok', current: true }
        : { kind: 'busy', label: PHASES[state.phase], tone: 'accent', current: true }
  }
}

/** The lag, for a task that is running. It goes on growing while a server is away. */
export function lagOf({ state, lagMs }: TaskStatus, { kind, current }: Health): string {
  if (!current && kind !== 'retrying') return '–'
  return lagMs !== undefined ? formatLag(lagMs) : state.kind === 'running' ? '–' : 'unknown'
}
