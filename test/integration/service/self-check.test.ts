import { expect, it } from 'vitest'
import type { Task } from '../../../src/engine/model/task'
import { describeWith, writeTask } from '../../rig'
import { following, Shop, statusOf } from './shop'

describeWith('a task that checks itself', ['mariadb', 'opensearch'], (mysql, search) => {
  const byDefault = (task: Task): Task => ({ ...task, limits: undefined })

  it('mends an unlogged change by default, says so, and shows when the table was compared', async () => {
    const shop = await Shop.open(mysql, search, 50)
    const { name } = shop
    await shop.sql("SET sql_mode = ''; ALTER TABLE items ADD day DATE DEFAULT '0000-00-00'")
    const file = writeTask(byDefault(shop.task))
    await shop.catchUp(file)
    await shop.sql("SET sql_log_bin = 0; UPDATE items SET name = 'other' WHERE id = 7; DELETE FROM items WHERE id = 8")
    expect((await shop.catchUp(file)).tables).toMatchObject([{ phase: 'following' }])
    expect(await shop.differences()).toEqual([7, 8])

    const service = await shop.service()
    await service.calls.saveTask(byDefault(shop.task), { replace: true })
    await service.calls.startTask(name)
    await expect.poll(async () => (await statusOf(service, name)).tables[0]?.comparedAt).toBeDefined()
    expect(await shop.differences()).toEqual([])
    expect((await statusOf(service, name)).health).toBe('ok')
    await service.calls.stopTask(name)
    const lines = (await service.calls.timeline(name)).map(({ message }) => message)
    expect(lines).toContain(`The self-check repaired 1 document in ${shop.index}: 1 different.`)
    expect(lines).toContain(`The self-check repaired 1 document in ${shop.index}: 1 extra.`)
    expect(lines.filter((line) => line.includes('impossible dates'))).toHaveLength(1)
    expect((await shop.cli(['status', name])).stdout).toMatch(/Compared\n.* \d+ s ago/)
  })

  it('does not load a table that it was told only to follow', async () => {
    const shop = await Shop.open(mysql, search, 50)
    const { name } = shop
    const service = await shop.service()
    await service.calls.saveTask({ ...byDefault(shop.task), mode: 'follow' }, { replace: false })
    await service.calls.startTask(name)
    await following(service, name)
    expect((await statusOf(service, name)).tables).toMatchObject([{ checkNote: expect.stringContaining('never') }])
    await service.calls.reloadTask(name)
    await expect.poll(async () => (await statusOf(service, name)).tables[0]?.comparedAt).toBeDefined()
    expect((await service.calls.timeline(name)).filter(({ message }) => message.includes('self-check'))).toEqual([])
  })
})
