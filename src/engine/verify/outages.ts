import { setTimeout as sleep } from 'node:timers/promises'
import type { Verification } from '../api/verification'
import { MillraceError, retryOf, toProblem } from '../errors'
import { systemClock } from '../util/clock'
import { backoffMs } from '../util/supervisor'

/** The waits between them come to about half a minute. */
const MOST_FAILURES = 12

/** Resumes a verification that an outage has broken off. A server that has never answered is not waited for. */
export async function throughOutages(
  verification: Pick<Verification, 'progress' | 'servers'>,
  attempt: () => Promise<void>,
  signal?: AbortSignal,
): Promise<void> {
  for (let failures = 1; ; failures++) {
    const { done } = verification.progress
    try {
      return await attempt()
    } catch (error) {
      const problem = toProblem(error)
      const reached = verification.servers.length > 0 || problem.code === 'disconnected'
      if (signal?.aborted || retryOf(error) !== 'backoff' || !reached) throw error
      if (verification.progress.done > done) failures = 1
      if (failures === MOST_FAILURES)
        throw MillraceError.from({ ...problem, remedy: 'Resume the verification when the server answers again.' })
      await sleep(backoffMs(failures, systemClock), undefined, { signal })
    }
  }
}
