import { cpus } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'

const LOOK_MS = 500
const MOST_BUSY_CORES = 0.3
const MOST_LOOKS = 60

const idleMs = () => cpus().reduce((sum, { times }) => sum + times.idle, 0)

/** Waits for the servers' merges and purges to end, so that no contender pays for the one before it. */
export async function quiet() {
  for (let looks = 0; looks < MOST_LOOKS; looks++) {
    const before = idleMs()
    await sleep(LOOK_MS)
    if (idleMs() - before > LOOK_MS * (cpus().length - MOST_BUSY_CORES)) return
  }
}
