import { expect, it } from 'vitest'
import type { Precheck, TaskStatus } from '../../../src/engine/api'
import { Scene } from '../../cases/scene'
import { describeWith, writeTask } from '../../rig'
import { Shop } from '../service/shop'

const pausedIn = ({ tables }: TaskStatus): string[] =>
  tables.flatMap(({ label, problem }) => (problem ? label.split('.')[1]! : [])).sort()

describeWith('A schema that was not made for Millrace', ['mariadb', 'opensearch'], (mysql, search) => {
  it('starts from the command line, with what is passed over and what is paused listed', async () => {
    const shop = await Shop.open(mysql, search, 3)
    await shop.sql(`CREATE TABLE \`Order Details\` LIKE items; INSERT INTO \`Order Details\` SELECT * FROM items;
      CREATE TABLE ITEMS LIKE items; CREATE TABLE _price_old LIKE items; CREATE TABLE notes(id INT PRIMARY KEY);
      CREATE VIEW low AS SELECT id, name FROM items WHERE stock < 2; CREATE VIEW high AS SELECT 1 AS id`)
    const file = (where: string): string =>
      writeTask({
        ...shop.task,
        tables: [
          { from: `${shop.name}.*`, where },
          { from: `${shop.name}.low`, id: 'id' },
        ],
      })

    const { tasks } = await shop.json<{ tasks: Precheck[] }>(['check', file('stock >= 0')])
    const told = tasks[0]!.findings.filter(({ id }) => ['passed-over', 'bad-task', 'sql-view'].includes(id))
    expect(told.map(({ id, level, subject, found }) => [id, level, id === 'passed-over' ? found : subject])).toEqual([
      ['bad-task', 'warning', `${shop.name}.ITEMS`],
      ['bad-task', 'warning', `${shop.name}.notes`],
      ['passed-over', 'info', `${shop.name}.high`],
      ['passed-over', 'info', `${shop.name}._price_old`],
      ['sql-view', 'warning', `${shop.name}.low`],
    ])
    // What no table of the pattern can do is the rule's fault.
    await shop.json(['check', file('stok > 0')], 2)

    const status = await shop.catchUp(file('stock >= 0'), 3)
    expect([status.health, pausedIn(status)]).toEqual(['attention', ['ITEMS', 'notes']])
    expect(await shop.differences()).toEqual([])
    const count = async (index: string) =>
      (await search.request<{ count: number }>('GET', `${shop.name}_${index}/_count`)).count
    expect([await count('order_details'), await count('low')]).toEqual([3, 2])
  })

  it('catches up beside several tables that fail only when they are read', async () => {
    const shop = await Shop.open(mysql, search, 3)
    await shop.sql(`CREATE TABLE a LIKE items; CREATE TABLE b LIKE items; CREATE TABLE c(n INT);
      ${['a', 'b', 'c'].map((name) => `ALTER TABLE ${name} DISCARD TABLESPACE`).join(';')}`)
    const status = await shop.catchUp(writeTask({ ...shop.task, tables: [{ from: `${shop.name}.*` }] }), 3)
    expect([pausedIn(status), await shop.differences()]).toEqual([['a', 'b', 'c'], []])
  })

  it('keeps following a table when another falls on its name, also from a new state folder', () =>
    Scene.play(mysql, search, async (scene) => {
      await scene.sql('CREATE TABLE A(id INT PRIMARY KEY); INSERT INTO A VALUES (1), (2)')
      const first = scene.replicate([{ from: '$db.*' }])
      await first.clean()
      await scene.sql('CREATE TABLE a LIKE A; INSERT INTO a VALUES (9); INSERT INTO A VALUES (3)')
      const status = await first.caughtUp()
      expect([status.health, pausedIn(status), await scene.ids('a')]).toEqual(['attention', ['a'], [1, 2, 3]])
      await first.stop()

      await scene.sql('DELETE FROM A WHERE id = 1')
      const second = scene.replicate([{ from: '$db.*' }], { name: first.task.name })
      expect([pausedIn(await second.caughtUp()), await scene.ids('a')]).toEqual([['a'], [2, 3]])
      await scene.sql('RENAME TABLE a TO b')
      await second.clean()
      expect([await scene.ids('a'), await scene.ids('b')]).toEqual([[2, 3], [9]])
    }))

  it("keeps a SQL view's JSON, and reads the view again at each start", () =>
    Scene.play(mysql, search, async (scene) => {
      await scene.sql(`CREATE TABLE t(id INT PRIMARY KEY, j JSON, s LONGTEXT); CREATE VIEW v AS SELECT * FROM t;
        INSERT INTO t VALUES (1, '{"colour": "red"}', '[]'), (2, NULL, NULL)`)
      const replication = scene.replicate([{ from: '$db.v', id: 'id' }])
      await replication.clean()
      await replication.stop()
      await scene.sql('DELETE FROM t WHERE id = 2')
      await replication.clean()
      expect(Object.values(await scene.documents('v'))).toMatchObject([{ j: { colour: 'red' }, s: '[]' }])
    }))

  it('refreshes a SQL view by itself, as a table and as an embed, and keeps its documents while it is broken', () =>
    Scene.play(mysql, search, async (scene) => {
      await scene.sql(`CREATE TABLE t(id INT PRIMARY KEY); CREATE TABLE sales(id INT, n INT);
        CREATE VIEW v AS SELECT id, MAX(n) AS most FROM sales GROUP BY id;
        INSERT INTO t VALUES (1); INSERT INTO sales VALUES (1, 5), (2, 6)`)
      const replication = scene.replicate([
        { from: '$db.v', id: 'id' },
        { from: '$db.t', embed: [{ as: 'v', from: 'v', match: { id: 'id' }, include: ['most'] }] },
      ])
      replication.checkEveryMs = 200
      await replication.clean()
      await scene.expectRows('SELECT * FROM $db.v', 'v')
      const follows = async (): Promise<void> => {
        const rows = await scene.rows('SELECT * FROM $db.v')
        await expect.poll(async () => Object.values(await scene.documents('v'))).toEqual(rows)
        await expect.poll(() => scene.documents('t')).toMatchObject({ 1: { v: { most: rows[0]!.most } } })
      }
      await scene.sql('INSERT INTO sales VALUES (1, 7), (3, 8); DELETE FROM sales WHERE id = 2')
      await follows()
      await scene.sql('ALTER VIEW v AS SELECT id, MAX(n) AS most, MIN(n) AS least FROM sales GROUP BY id')
      await follows()

      await scene.sql('RENAME TABLE sales TO away')
      await expect
        .poll(() => JSON.stringify(replication.run!.status().state))
        .toMatch(/attention.*cannot be read.*1356/)
      expect(await scene.ids('v')).toEqual([1, 3])
      await scene.sql('INSERT INTO away VALUES (1, 9); RENAME TABLE away TO sales')
      await follows()
    }))
})
