import { retryOf, toProblem, type Problem } from '../errors'
import type { Supervisor } from '../util/supervisor'
import type { TableSync } from './table-sync'

/** The table may have been altered or swapped a moment ago. Only a failure under a new plan is its own. */
const NEW_PLANS = 2

/**
 * Runs work for a table until it succeeds. Plans again if the schema has changed, and pauses the table if it cannot
 * be read. Gives undefined once the table is paused or closed.
 */
export type Attempt = <T>(sync: TableSync, work: () => Promise<T>) => Promise<T | undefined>

export interface AttemptNeeds {
  supervisor: Supervisor
  /** Absent where the plan may not change. */
  replan?(options: { keepPaused: boolean }): Promise<void>
  pause(sync: TableSync, problem: Problem): void
}

export function attemptWith({ supervisor, replan, pause }: AttemptNeeds): Attempt {
  return async (sync, work) => {
    for (let failures = 0; sync.active; failures++) {
      try {
        const result = await supervisor.persist(async () => (sync.active ? work() : undefined))
        return sync.active ? result : undefined
      } catch (error) {
        if (!supervisor.active || retryOf(error) === 'never') throw error
        // Otherwise two bad tables would wake each other for ever.
        if (replan && failures < NEW_PLANS) await replan({ keepPaused: true })
        else pause(sync, toProblem(error))
      }
    }
    return undefined
  }
}
