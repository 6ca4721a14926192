import { expect, it } from 'vitest'
import { describeWith, writeTask } from '../../rig'
import { deploy, pod } from './pods'
import { Shop } from './shop'

describeWith('slices', ['mariadb', 'opensearch'], (mysql, search) => {
  it('share out statements, and leave their rejects for the follower to list', async () => {
    const shop = await Shop.open(mysql, search)
    await shop.sql("CREATE TABLE codes (id INT PRIMARY KEY, code CHAR(1)); INSERT INTO codes VALUES (1, '1'), (2, 'b')")
    const querySql = ['id <= 40', 'id > 40'].map((where) => `SELECT * FROM ${shop.name}.items WHERE ${where}`)
    const tables = [
      { querySql, key: ['id'], to: shop.index },
      { from: `${shop.name}.codes`, fields: { code: { type: 'integer' } } },
    ]
    const command = await deploy(shop, { ...shop.task, mode: 'load', tables }, 2)
    const results = await Promise.all(
      [0, 1].map((index) => shop.json<{ written: number; left: number }>(command('load', index), 0, pod())),
    )
    expect(results.map(({ written }) => written >= 40)).toEqual([true, true])
    expect(await shop.differences()).toEqual([])
    const { tasks } = await shop.json<{ tasks: { read: number; rejects: number }[] }>(command('finish'), 3, pod())
    expect(tasks[0]!.rejects).toBe(1)
    expect(tasks[0]!.read).toBeLessThan(10)
  })

  it('write nothing once another run has made their plan stale', async () => {
    const shop = await Shop.open(mysql, search)
    const command = await deploy(shop, shop.task, 1)
    await shop.catchUp(writeTask(shop.task))
    expect(await shop.differences()).toEqual([])
    expect(await shop.json(command('load'), 1, pod())).toMatchObject({ error: { code: 'lease-lost' } })
  })
})
