import type { Supervisor } from '../util/supervisor'
import type { Reads } from './reads'

/** Past this many stalled queries it is the source that is slow, and more work would not help. */
const MOST_STAND_INS = 8

/** Repeats `step` in `size` loops, and in one more for each query that is stalled, as on a locked table. */
export function startWorkers(
  { supervisor, reads }: { supervisor: Supervisor; reads: Pick<Reads, 'stalled' | 'onStall'> },
  size: number,
  step: () => Promise<unknown>,
): void {
  let running = 0
  const wanted = (): number => (supervisor.active ? size + Math.min(reads.stalled, MOST_STAND_INS) : 0)
  const work = async (): Promise<void> => {
    while (running <= wanted()) await step()
    running--
  }
  const fill = (): void => {
    while (running < wanted()) {
      running++
      supervisor.spawn(work)
    }
  }
  reads.onStall.push(fill)
  fill()
}
