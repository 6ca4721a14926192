import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises'
import { planOptionsOf } from '../ownership'
import { withEnds, type Ends } from '../plan/ends'
import type { IndexPlan, Plan } from '../plan/plan'
import { planTask } from '../plan/planner'
import { awaitRequest } from '../run/requests'
import type { Store } from '../store'
import type { Task } from '../task/schema'
import { Subject, type Surroundings } from './subject'

export interface Site {
  /** With its secrets filled in. */
  task: Task
  store: Store
  /** During a rebuild: the generation to look at, by index. */
  generations?: Record<string, number>
  signal?: AbortSignal
}

/** The task's servers and plan, opened to be read. */
export class Workbench implements Surroundings {
  readonly signal: AbortSignal
  rowsPerSecond?: number
  onRows?: (rows: number) => void
  private nextAt = 0

  private constructor(
    private readonly site: Site,
    readonly ends: Ends,
    readonly plan: Plan,
  ) {
    this.signal = site.signal ?? new AbortController().signal
  }

  /** Cancelling closes the connections, which ends even a long query. */
  static open<T>(site: Site, only: string[] | undefined, use: (bench: Workbench) => Promise<T>): Promise<T> {
    return withEnds(site.task, async (ends) => {
      const close = (): void => void ends.close()
      site.signal?.addEventListener('abort', close)
      try {
        return await use(
          new Workbench(
            site,
            ends,
            await planTask(site.task, ends, {
              ...planOptionsOf(site.store.task(site.task.name)),
              only,
              generations: site.generations,
            }),
          ),
        )
      } finally {
        site.signal?.removeEventListener('abort', close)
      }
    })
  }

  /** Undefined if the index does not exist. */
  async subject(index: IndexPlan): Promise<Subject | undefined> {
    const destination = await this.ends.target.attach(index.spec)
    if (!destination) return undefined
    const state = this.site.store.task(this.site.task.name)
    const linked = index.feeds.some((feed) => feed.linked)
    const filledHere = !linked || state.checkpoint.get()?.indices[destination.identity] !== undefined
    return new Subject(index, destination, filledHere ? state.links : undefined)
  }

  async pass(rows: number): Promise<void> {
    this.onRows?.(rows)
    const now = Date.now()
    this.nextAt = Math.max(this.nextAt, now - 1000) + (this.rowsPerSecond ? (rows * 1000) / this.rowsPerSecond : 0)
    await (this.nextAt > now ? sleep(this.nextAt - now, undefined, { signal: this.signal }) : breathe())
    this.signal.throwIfAborted()
  }

  catchUp(): Promise<boolean> {
    return awaitRequest(this.site.store, this.site.task.name, { kind: 'catch-up' }, this.signal)
  }

  async position(): Promise<string | undefined> {
    const positions = await Promise.all([...this.ends.sources.keys()].map((name) => this.positionOf(name)))
    return positions.includes(undefined) ? undefined : JSON.stringify(positions)
  }

  /** Verifying needs no log, nor the right to read it. */
  async positionOf(source: string): Promise<string | undefined> {
    return this.ends.sources
      .get(source)!
      .log?.visible()
      .catch(() => undefined)
  }
}
