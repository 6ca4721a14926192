import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { describeWith, tempDir } from '../../rig'
import { following, Shop, statusOf } from './shop'

describeWith('a hand-over', ['mariadb', 'opensearch'], (mysql, search) => {
  it('goes to a server and back under live writes, with its links and rejects, and reloads nothing', async () => {
    const shop = await Shop.open(mysql, search, 2000)
    await shop.sql(
      "CREATE TABLE codes (id INT PRIMARY KEY, code CHAR(1)); INSERT INTO codes VALUES (1, 'a'), (2, 'b'), (3, 'b')",
    )
    const codes = `${shop.name}_codes`
    const laptop = await shop.service()
    const { calls } = laptop
    await calls.saveTask(
      { ...shop.task, tables: [...shop.task.tables, { from: `${shop.name}.codes`, id: 'code' }] },
      { replace: false },
    )
    await calls.startTask(shop.name)
    await laptop.context.runOf(shop.name)!.caughtUp()
    const stopChurn = await shop.churn(2000)

    const [file, back, server] = [join(tempDir(), 'there.yaml'), join(tempDir(), 'back.yaml'), { state: tempDir() }]
    writeFileSync(file, await calls.handOver(shop.name))
    expect((await statusOf(laptop, shop.name)).state).toEqual({ kind: 'stopped' })
    await shop.sql("UPDATE codes SET code = 'z' WHERE id = 1")
    const first = await shop.catchUp(file, 3, server)
    expect(first.rejects).toBe(1)
    expect(first.read).toBeLessThan(100)
    expect([await search.document(codes, 'a'), await search.document(codes, 'z')]).toEqual([
      undefined,
      { id: 1, code: 'z' },
    ])

    // A restart with the same file must not go back to the checkpoint in it.
    const running = await shop.spawn(['run', file, '--json'], server)
    await running.waitFor(/Caught up/)
    expect((await shop.cli(['export', file, '--hand-over', '-o', back], server)).code).toBe(0)
    const { code, stdout } = await running.exited
    expect(code).toBe(0)
    expect(JSON.parse(stdout).tasks[0].read).toBeLessThan(100)

    const text = readFileSync(back, 'utf8')
    const [imported] = (await calls.previewImport(text)).tasks
    expect(imported).toMatchObject({ handOver: true, nameTaken: true })
    await calls.importTasks(text, [imported!.task])
    await shop.sql('DELETE FROM codes WHERE id = 3')
    await calls.startTask(shop.name)
    await stopChurn()
    await laptop.context.runOf(shop.name)!.caughtUp()
    await following(laptop, shop.name)
    expect(await shop.differences()).toEqual([])
    expect((await statusOf(laptop, shop.name)).read).toBeLessThan(100)

    expect((await calls.previewImport(text.slice(0, -20))).problems).toMatchObject([
      { message: expect.stringMatching(/damaged/) },
    ])
  })
})
