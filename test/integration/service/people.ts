import type { Rule, Task, TaskStatus } from '../../../src/engine/api'
import type { SearchServer, SqlServer } from '../../rig'
import { peopleTable } from '../people-table'
import { following, Shop, statusOf } from './shop'

export { MASK_EMAIL } from '../people-table'

/** A shop with a table `people`, and a service to edit its task with. */
export async function openPeople(mysql: SqlServer, search: SearchServer, rows?: number) {
  const shop = await Shop.open(mysql, search, 1)
  await shop.sql(peopleTable(rows))
  const service = await shop.service()
  const { calls, context } = service
  const taskWith = (rule: Partial<Rule> = {}): Task => ({
    ...shop.task,
    tables: [{ from: `${shop.name}.people`, ...rule }],
  })

  async function follow(rule?: Partial<Rule>): Promise<void> {
    await calls.saveTask(taskWith(rule), { replace: false })
    await calls.startTask(shop.name)
    await following(service, shop.name)
    await context.runs.runOf(shop.name)!.caughtUp()
  }

  /** Resolves once the running task has applied the edit. */
  async function save(rule: Partial<Rule>): Promise<TaskStatus> {
    await calls.saveTask(taskWith(rule), { replace: true })
    await context.runs.settle(shop.name)
    await context.runs.runOf(shop.name)!.caughtUp()
    return statusOf(service, shop.name)
  }
  return { shop, service, calls, context, index: `${shop.name}_people`, taskWith, follow, save }
}
