import type { LeaseRegistry, Target } from '../model/target'
import type { Clock } from '../util/clock'
import { Condition } from '../util/condition'

/** How long after a renewal was sent its run may still send writes. */
export const FRESH_MS = 10_000
/** How long a lease must stand still before another run takes it. */
const TAKEOVER_MS = FRESH_MS + 2000
const WATCH_MS = 500
/** Clocks are taken to agree this well. */
const LONG_DEAD_MS = 15 * 60_000

export type FoundLease = Awaited<ReturnType<LeaseRegistry['read']>>

/** Watches a lease that was not released, until it is clear whether its run lives. Gives the record as last seen. */
export async function watchLease(
  first: FoundLease,
  read: () => Promise<FoundLease>,
  time: { now(): number; sleep(ms: number): Promise<void> },
): Promise<{ found: FoundLease; running: boolean }> {
  let found = first
  for (let since = time.now(), changes = 0; found && !found.record.released && time.now() < since + TAKEOVER_MS;) {
    const { stamp } = found
    await time.sleep(WATCH_MS)
    found = await read()
    if (!found || found.record.released || found.stamp === stamp) continue
    // One change may be a dead run's last renewal, landing late.
    if (++changes > 1) return { found, running: true }
    since = time.now()
  }
  return { found, running: false }
}

/** The machine that runs the task with this id, if one does. */
export async function runningHolder(
  { leases, traits }: Pick<Target, 'leases' | 'traits'>,
  id: string,
  clock: Clock,
): Promise<string | undefined> {
  const read = async (): Promise<FoundLease> => leases?.read(id)
  const first = await read()
  if (!first || first.record.ceiling / traits.versionsPerMs < clock.now() - LONG_DEAD_MS) return undefined
  const { found, running } = await watchLease(first, read, {
    now: () => clock.now(),
    sleep: (ms) => new Condition(clock).wait(ms),
  })
  return running ? found!.record.holder : undefined
}
