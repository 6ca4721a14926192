import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises'
import type { VerifyOptions } from '../api/verification'
import { withEnds } from '../connectors'
import type { Ends } from '../model/ends'
import { generationName } from '../model/generation-name'
import type { IndexPlan, Plan, PlanProblem } from '../model/plan'
import { planOptionsOf } from '../ownership'
import type { Definition } from '../plan/definition'
import { planTask } from '../plan/planner'
import type { Store } from '../store'
import { awaitRequest } from '../store/await-request'
import { IndexUnderCheck, type VerifyEnvironment } from './index-under-check'

export interface VerifyContext extends Definition {
  /** The task before its secrets and variables were filled in, which is what a report's hash is made of. */
  written?: Definition['task']
  store: Store
  signal?: AbortSignal
}

type Scope = Pick<VerifyOptions, 'indices' | 'standby'> & Partial<Pick<VerifyOptions, 'level'>>
type Planned = Pick<Plan, 'indices' | 'problems' | 'indexCount'>

export function standbyNameOf({ spec: { name, generation } }: IndexPlan): string | undefined {
  return generation === undefined ? undefined : generationName(name, generation)
}

/**
 * Plans the indices that readers use, or else the standbys. The alias says which generation is which, and each is
 * planned with the definition that shapes it. Labels are those that the task's run knows them by.
 */
async function planScope(
  { task, standbys = [], store }: VerifyContext,
  ends: Ends,
  { indices: named, standby }: Scope,
): Promise<Planned> {
  const rebuilds = standbys.filter(({ index }) => named?.includes(index) ?? true)
  const known = planOptionsOf(store.task(task.name))
  const whole = await planTask(task, ends, { ...known, only: standby ? [] : named })
  let { indices, problems } = standby ? { indices: [], problems: [] } : whole
  for (const { index, live: own, standby: other, task: otherTask } of rebuilds) {
    const serving = (await ends.target.generations?.list(index))?.find(({ live }) => live)?.generation
    const readsOther = standby ? serving !== other : serving === other
    if (!standby && !readsOther) continue
    const generations = standby ? { [index]: readsOther ? other : own } : undefined
    const plan = await planTask(readsOther ? otherTask : task, ends, { ...known, only: [index], generations })
    const label = readsOther ? generationName(index, other) : undefined
    indices = [...indices.filter(({ spec }) => spec.name !== index), ...plan.indices.map((one) => ({ ...one, label }))]
    problems = [...problems.filter((one) => one.index !== index), ...plan.problems.filter((one) => one.index === index)]
  }
  return { indices, problems, indexCount: whole.indexCount }
}

/** The task's servers and plan, opened to be read. */
export class VerifySession implements VerifyEnvironment {
  readonly signal: AbortSignal
  rowsPerSecond?: number
  onRows?: (rows: number) => void
  private nextAt = 0

  private constructor(
    private readonly site: VerifyContext,
    readonly ends: Ends,
    private readonly scope: Scope,
    readonly plan: Planned,
  ) {
    this.signal = site.signal ?? new AbortController().signal
  }

  /** Cancelling closes the connections, which ends even a long query. */
  static open<T>(site: VerifyContext, scope: Scope, use: (session: VerifySession) => Promise<T>): Promise<T> {
    return withEnds(site.task, async (ends) => {
      const close = (): void => void ends.close()
      site.signal?.addEventListener('abort', close)
      try {
        return await use(new VerifySession(site, ends, scope, await planScope(site, ends, scope)))
      } finally {
        site.signal?.removeEventListener('abort', close)
      }
    })
  }

  /** Undefined if the index does not exist. */
  async subject(index: IndexPlan): Promise<IndexUnderCheck | undefined> {
    const destination = await this.ends.target.attach(index.spec)
    if (!destination) return undefined
    const state = this.site.store.task(this.site.task.name)
    return new IndexUnderCheck(index, destination, state, {
      incomplete: this.problemsOf(index.spec.name).length > 0,
      filledHere: state.checkpoint.get()?.indices[destination.identity] !== undefined,
      idsOnly: this.scope.level === 'counts' && destination.audit?.unreadable !== undefined,
    })
  }

  /** The tables of the index that cannot be read. */
  problemsOf(index: string): PlanProblem[] {
    return this.plan.problems.filter((problem) => problem.index === index)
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
