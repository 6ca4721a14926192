import { createHmac } from 'node:crypto'
import { expect, it } from 'vitest'
import type { Task } from '../../../src/engine/api'
import { describeWith, tempDir } from '../../rig'
import { following, memoryKeychain, Shop, statusOf } from './shop'

describeWith('a salt', ['mariadb', 'opensearch'], (mysql, search) => {
  const salted = ({ task }: Shop, salt: string): Task => ({
    ...task,
    tables: [{ ...task.tables[0], fields: { name: { value: `{{ hash(name, '${salt}') }}` } } }],
  })
  const hashed = (salt: string, name: string) => ({ name: createHmac('sha256', salt).update(name).digest('hex') })

  it('stays with its own generation through a rebuild that changes it, and through a restart', async () => {
    const shop = await Shop.open(mysql, search, 5)
    const keychain = memoryKeychain()
    const first = await shop.service(keychain)
    const { task } = await first.calls.saveTask(salted(shop, 'pepper'), { replace: false })
    await first.calls.startTask(shop.name)
    await following(first, shop.name)
    const edited = { ...task, ...salted(shop, 'cumin') }
    await first.calls.startRebuild(shop.name, shop.index, edited)
    await first.calls.saveTask(edited, { replace: true })
    await first.close()

    const { calls, context } = await shop.service(keychain)
    await calls.startTask(shop.name)
    await shop.sql("UPDATE items SET name = 'new' WHERE id = 1")
    await expect.poll(() => search.document(shop.index, 1)).toMatchObject(hashed('pepper', 'new'))
    await expect.poll(async () => (await calls.listTasks())[0]!.rebuilds).toMatchObject([{ blockers: [] }])
    expect(await search.document(`${shop.index}-000002`, 2)).toMatchObject(hashed('cumin', 'item2'))
    await calls.finishRebuild(shop.name, shop.index)
    expect((await context.secrets.fill(context.task(shop.name))).tables).toEqual(salted(shop, 'pepper').tables)
  })

  it('is asked for where a task is handed over to, and not when it comes back', async () => {
    const shop = await Shop.open(mysql, search, 5)
    const [here, there] = [await shop.service(memoryKeychain()), await shop.service(memoryKeychain(), tempDir())]
    await here.calls.saveTask(salted(shop, 'pepper'), { replace: false })
    await here.calls.startTask(shop.name)
    await following(here, shop.name)
    for (const [from, to, asked] of [
      [here, there, 1],
      [there, here, 0],
    ] as const) {
      const text = await from.calls.handOver(shop.name)
      const [{ task }] = await to.calls.importTasks(text, [(await to.calls.previewImport(text)).tasks[0]!.task])
      const missing = await to.calls.missingValues(task)
      expect(missing).toHaveLength(asked)
      await to.calls.saveValues(
        missing.map((one) => ({ ...one, value: 'pepper' })),
        shop.name,
      )
      await to.calls.startTask(shop.name)
      await following(to, shop.name)
      expect(await statusOf(to, shop.name)).toMatchObject({ read: 0, written: 0 })
    }
  })
})
