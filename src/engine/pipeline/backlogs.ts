import type { Supervisor } from '../util/supervisor'
import type { IndexSync } from './index-sync'

const LEAST_REST_MS = 1500
/** Rests grow with the backlog, so that a long one makes few small segments. */
const REST_SHARE = 1 / 5
/** An index refreshes fewer writes in a moment. */
const LEAST_WRITES = 10_000

/**
 * An index that nobody searches puts off its refreshes, and the one that ends a backlog would take seconds on one
 * core. So it is refreshed a few times on the way, beside the writes. No result depends on it.
 */
export class Backlogs {
  private draining = 0
  private watching = false

  constructor(
    private readonly supervisor: Supervisor,
    private readonly indices: () => Iterable<IndexSync>,
  ) {}

  /** Call it for a wait on the logs that a refresh will follow. */
  async during(drained: Promise<unknown>): Promise<void> {
    this.draining++
    if (!this.watching) this.supervisor.spawn(() => this.watch())
    await drained.finally(() => this.draining--)
  }

  private async watch(): Promise<void> {
    const { clock } = this.supervisor
    const startedAt = clock.now()
    const refreshed = new Map([...this.indices()].map((index) => [index, index.written]))
    this.watching = true
    while (this.draining > 0) {
      await this.supervisor.sleep(Math.max(LEAST_REST_MS, (clock.now() - startedAt) * REST_SHARE))
      for (const [index, before] of refreshed) {
        const { destination, written, closed } = index
        if (this.draining === 0 || closed || !destination.loading || written - before < LEAST_WRITES) continue
        refreshed.set(index, written)
        // The last refresh meets any trouble again, and deals with it.
        await destination.refresh().catch(() => undefined)
      }
    }
    this.watching = false
  }
}
