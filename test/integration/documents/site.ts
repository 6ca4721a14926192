import { expect, onTestFinished } from 'vitest'
import { checkPlan } from '../../../src/engine/checks'
import { withEnds } from '../../../src/engine/connectors'
import type { Ends } from '../../../src/engine/model/ends'
import type { Plan } from '../../../src/engine/model/plan'
import type { Task } from '../../../src/engine/model/task'
import { planTask, type PlanOptions } from '../../../src/engine/plan/planner'
import { verifyTask } from '../../../src/engine/verify'
import { Replication } from '../../replication'
import type { SearchServer, SqlServer } from '../../rig'

export type Shaping = Pick<Task, 'tables'> & Partial<Task>

/** Catches up, and has a full verification build every document again. */
export async function verified(replication: Replication) {
  await replication.clean()
  const { task, store } = replication
  const { clean, indices } = await verifyTask({ task, store, options: { level: 'full' } })
  expect([clean, indices.filter(({ outcome }) => outcome !== 'agree')]).toEqual([true, []])
}

/** A database for one test. Indices that start with its name are dropped with it. */
export async function openSite(sql: SqlServer, search: SearchServer, setup: string, existing?: string) {
  const db = existing ?? (await sql.createDatabase('shape'))
  const replications: Replication[] = []
  const connection = await sql.connect({ database: db, dateStrings: true })
  onTestFinished(async () => {
    for (const replication of replications) await replication.close()
    await connection.end()
    await Promise.all([sql.dropDatabase(db), search.dropIndices(db)])
  })
  const run = async <Row>(statements: string) => (await connection.query(statements))[0] as Row[]
  if (setup) await run(setup)
  const taskOf = (shaping: Shaping) => ({ sources: { main: sql.spec }, target: search.spec, ...shaping })

  const planned = <T>(
    shaping: Shaping,
    use: (plan: Plan, ends: Ends, task: Task) => Promise<T>,
    options?: PlanOptions,
  ) => {
    const task: Task = { version: 1, name: db, ...taskOf(shaping) }
    return withEnds(task, async (ends) => use(await planTask(task, ends, options), ends, task))
  }
  return {
    db,
    run,
    planned,
    check: (shaping: Shaping) => planned(shaping, (plan, ends, task) => checkPlan(plan, task, ends)),
    replicate(shaping: Shaping) {
      const replication = new Replication(taskOf(shaping))
      replications.push(replication)
      return replication
    },
    /** Every `_source`, by id. */
    async documents(index = db) {
      type Hits = { hits: { hits: { _id: string; _source: Record<string, unknown> }[] } }
      const { hits } = await search.request<Hits>('GET', `${index}/_search?size=10000`)
      return Object.fromEntries(hits.hits.map(({ _id, _source }) => [_id, _source]))
    },
  }
}
