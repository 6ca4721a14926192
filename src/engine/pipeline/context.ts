import type { TimelineEvent } from '../api/status'
import type { TaskStore } from '../store/task-store'
import type { Agenda } from './agenda'
import type { FirstLoads } from './first-loads'
import type { Cause, Lane, Outlet } from './lane'
import type { Reads } from './reads'
import type { Stage } from './stage'
import type { Supervisor } from './supervisor'
import type { Writer } from './writer'

/** What the pipeline's workers share. */
export interface Context {
  readonly store: TaskStore
  /** Stops the reading. The writer has its own, and goes on until it has drained. */
  readonly supervisor: Supervisor
  readonly agenda: Agenda
  readonly firstLoads: FirstLoads
  readonly reads: Reads
  readonly stage: Stage
  readonly writer: Writer<Cause>
  note(level: TimelineEvent['level'], message: string): void
  /** Whether the log is still passing over changes to the lane's tables. A scan must begin after those. */
  doubted(lane: Lane): boolean
  /** Asks the target whether every document of the index is still the task's. */
  owns(outlet: Outlet): Promise<boolean>
  /** A lost request of an earlier run may land until this time. */
  lateUntil(): number
  /**
   * Runs work for a lane until it succeeds. Plans again if the schema has changed, and pauses the lane if its table
   * cannot be read. Gives undefined once the lane is retired.
   */
  attempt<T>(lane: Lane, work: () => Promise<T>): Promise<T | undefined>
}
