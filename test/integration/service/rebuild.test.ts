import { writeFileSync } from 'node:fs'
import { expect, it, onTestFinished } from 'vitest'
import { stringify } from 'yaml'
import type { Task } from '../../../src/engine/model/task'
import { describeWith, writeTask } from '../../rig'
import { following, Shop } from './shop'

describeWith('a rebuild', ['mariadb', 'opensearch'], (mysql, search) => {
  const retyped = ({ task }: Shop): Task => ({
    ...task,
    tables: [{ ...task.tables[0], fields: { stock: { type: 'double' } } }],
  })

  async function servedType({ index }: Shop): Promise<string> {
    type Mappings = Record<string, { mappings: { properties: { stock: { type: string } } } }>
    return Object.values(await search.request<Mappings>('GET', `${index}/_mapping`))[0]!.mappings.properties.stock.type
  }

  it('shows a reader of the alias no error and no gap, through swap, rollback and finish', async () => {
    const shop = await Shop.open(mysql, search, 3000)
    const file = writeTask(shop.task)
    const running = await shop.spawn(['run', file])
    await running.waitFor(/Caught up/)
    const stopChurn = await shop.churn(100)

    const seen = new Set<unknown>()
    let reading = true
    const reader = (async () => {
      const query = { range: { id: { gt: 100 } } }
      while (reading) {
        seen.add(await search.request('POST', `${shop.index}/_count`, { query }).then(({ count }) => count, String))
        await new Promise((resolve) => setTimeout(resolve, 10))
      }
    })()
    onTestFinished(() => ((reading = false), reader))

    writeFileSync(file, stringify(retyped(shop)))
    await running.waitFor(/not taken up.*millrace rebuild start/)
    await shop.json(['rebuild', 'start', file, shop.index])
    const { calls } = await shop.service()
    await expect
      .poll(async () => (await calls.listTasks())[0]!.rebuilds)
      .toMatchObject([{ live: 1, standby: 2, blockers: [] }])
    expect(await servedType(shop)).toBe('long')

    expect(await shop.json(['rebuild', 'swap', file, shop.index])).toMatchObject({
      rebuilds: [{ live: 2, phase: 'swapped' }],
    })
    expect(await servedType(shop)).toBe('double')
    await shop.json(['rebuild', 'rollback', file, shop.index])
    expect(await servedType(shop)).toBe('long')
    await stopChurn()
    await expect.poll(() => shop.differences()).toEqual([])

    await calls.swapRebuild(shop.name, shop.index)
    await shop.json(['rebuild', 'finish', file, shop.index])
    await shop.sql('UPDATE items SET stock = 50')
    await expect.poll(() => shop.differences()).toEqual([])
    expect(await shop.indices()).toEqual([`${shop.index}-000002`, `${shop.name}_runs`])
    expect([...seen]).toEqual([2900])
  })

  it('does not swap to a standby that differs, and puts the definition back when it is given up', async () => {
    const shop = await Shop.open(mysql, search)
    const service = await shop.service()
    const { calls } = service
    await calls.saveTask(shop.task, { replace: false })
    await calls.startTask(shop.name)
    await following(service, shop.name)
    await calls.startRebuild(shop.name, shop.index, retyped(shop))
    await calls.saveTask(retyped(shop), { replace: true })
    await service.context.runs.settle(shop.name)
    await expect.poll(async () => (await calls.listTasks())[0]!.rebuilds[0]!.blockers).toEqual([])
    await service.context.runOf(shop.name)!.caughtUp()

    await search.request('DELETE', `${shop.index}-000002/_doc/5?refresh=true`)
    await expect(calls.swapRebuild(shop.name, shop.index)).rejects.toThrow(/1 missing/)
    await expect(calls.handOver(shop.name)).rejects.toThrow(/rebuilding/)
    expect(await servedType(shop)).toBe('long')

    await calls.finishRebuild(shop.name, shop.index)
    expect((await calls.listTasks())[0]).toMatchObject({ rebuilds: [] })
    expect((await calls.listTasks())[0]!.task.tables).toEqual(shop.task.tables)
    await shop.sql('UPDATE items SET stock = 50 WHERE id = 1')
    await expect.poll(() => shop.differences()).toEqual([])
    expect(await shop.indices()).toEqual([`${shop.index}-000001`, `${shop.name}_runs`])
  })
})
