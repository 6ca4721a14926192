import type { Plan } from '../../src/engine/model/plan'
import type { Destination, IndexSpec, Target } from '../../src/engine/model/target'
import type { TargetSpec, Task } from '../../src/engine/model/task'
import { Ownership } from '../../src/engine/ownership'
import type { PlanOptions } from '../../src/engine/plan/planner'
import { Database } from '../../src/engine/store/database'
import { TaskStore } from '../../src/engine/store/task-store'
import { systemClock } from '../../src/engine/util/clock'

export type TestTarget = Omit<Target, 'prepare'> & { prepare(index: IndexSpec): Promise<Destination> }

/** The target, with a `prepare` that goes through the rule of ownership as a task's first run would. */
export function admitted(target: Target, spec: TargetSpec, name: string): TestTarget {
  const task: Task = { version: 1, name, sources: {}, target: spec, tables: [] }
  const open = async (index: IndexSpec): Promise<Destination> => {
    const db = new Database(':memory:')
    db.migrate()
    const store = new TaskStore(db, name)
    store.identity.set({ id: name })
    const plan = async ({ taskId, replaced }: PlanOptions) => {
      const request = { ...index, taskId, replaces: replaced?.has(index.name) }
      const [existing] = await target.inspect([request])
      return { indices: [{ spec: request, datasets: [], existing }], problems: [], tables: {} } as unknown as Plan
    }
    const ends = { sources: new Map(), target }
    const ownership = new Ownership({ task: () => task, ends, store, clock: systemClock, plan })
    try {
      const { destination } = await ownership.open((await ownership.plan()).indices[0]!)
      if (!destination.replacement) return destination
      await destination.replacement.swap()
      return (await ownership.open((await ownership.plan()).indices[0]!)).destination
    } finally {
      db.close()
    }
  }
  return new Proxy(target, {
    get(real, key) {
      const member = Reflect.get(real, key)
      return key === 'prepare' ? open : typeof member === 'function' ? member.bind(real) : member
    },
  }) as unknown as TestTarget
}
