import { expect, it, onTestFinished } from 'vitest'
import type { Rule, Task } from '../../src/engine/model/task'
import { verifyTask } from '../../src/engine/verify'
import { Replication } from '../replication'
import { describeWith } from '../rig'
import { Checker } from './checker'
import { plant } from './planting'
import { Shop } from './service/shop'

const UNLOGGED = `SET sql_log_bin = 0; UPDATE items SET name = 'other' WHERE id = 7; DELETE FROM items WHERE id = 8;
  INSERT INTO items VALUES (5000, 'new', 1)`

describeWith('the self-check', ['mariadb', 'opensearch'], (mysql, search) => {
  async function beside(shop: Shop, rule: Partial<Rule> = {}, change: Partial<Task> = {}) {
    const replication = new Replication({ ...shop.task, tables: [{ ...shop.task.tables[0]!, ...rule }], ...change })
    onTestFinished(() => replication.close())
    const checker = await Checker.beside(replication)
    const verify = () => verifyTask({ task: replication.task, store: replication.store, options: { level: 'full' } })
    return { replication, checker, verify }
  }

  it('mends unlogged changes and those of another program in 1,000 rows within a minute, in one line each', async () => {
    const shop = await Shop.open(mysql, search, 1000)
    const { checker } = await beside(shop, {}, { settings: { shards: 3, replicas: 0 } })
    await checker.pass(35)
    expect([checker.repairs, checker.notes]).toEqual([[], []])
    const { comparedAt } = checker.table()
    expect(comparedAt).toBeGreaterThan(checker.now - 40_000)

    await shop.sql(UNLOGGED)
    await plant(search, shop.index, { remove: '900', add: 'theirs' })
    await search.request('PUT', `${shop.index}/_doc/1?routing=a`, { id: 1 })
    await checker.pass(60)
    expect(await shop.differences()).toEqual([])
    expect(checker.table()).toEqual({ comparedAt: expect.toSatisfy((at: number) => at > comparedAt!) })
    await checker.pass(60)
    const told = checker.notes.map((note) => Number(/^The self-check repaired (\d) document/.exec(note)![1]))
    expect([told.length, told[0]! + told[1]!]).toEqual([2, 6])
  })

  it.each([
    ['a table without a key', {}, 'ALTER TABLE items DROP PRIMARY KEY'],
    ['ids that cannot be turned back into keys', { id: 'name' }, ''],
    ['code that drops and multiplies rows', { code: "(row) => (row.name === 'other' ? null : [row, row])" }, ''],
    ['a query', { querySql: ['SELECT * FROM $db.items'] }, ''],
  ])('mends %s', async (_, rule: Partial<Rule>, ddl) => {
    const shop = await Shop.open(mysql, search, 20)
    await shop.sql(`CREATE TABLE followed LIKE items; ${ddl}`)
    const { name, index: to } = shop
    const own = rule.querySql
      ? { to, querySql: [rule.querySql[0]!.replace('$db', name)] }
      : { from: `${name}.items`, ...rule }
    const { checker, verify } = await beside(shop, {}, { tables: [own, { from: `${name}.followed` }] })
    await shop.sql(UNLOGGED)
    await plant(search, to, { add: 'stray' })
    await checker.pass(60)
    expect((await verify()).summary.headline).toBe('Every field agrees')
    const repairs = checker.repairs.length
    await checker.pass(60)
    expect([checker.repairs.length, checker.listed]).toEqual([repairs, []])
  })

  it('keeps to its rate, gives a small table its turn beside a large one, yields, and goes on after a restart', async () => {
    const shop = await Shop.open(mysql, search, 10)
    await shop.sql('CREATE TABLE large (id INT PRIMARY KEY); INSERT INTO large SELECT seq FROM seq_1_to_8000')
    const { checker } = await beside(
      shop,
      {},
      { tables: ['items', 'large'].map((table) => ({ from: `${shop.name}.${table}` })) },
    )
    await shop.sql(`${UNLOGGED}; DELETE FROM large WHERE id = 1; INSERT INTO large VALUES (9000)`)
    checker.working = true
    await checker.pass(600)
    expect(checker.repairs).toEqual([])

    checker.working = false
    await checker.pass(60)
    expect(await shop.differences()).toEqual([])
    type Stats = { _all: { total: { search: { scroll_current: number } } } }
    expect((await search.request<Stats>('GET', `${shop.name}*/_stats/search`))._all.total.search.scroll_current).toBe(0)
    await checker.restart().pass(80)
    expect(checker.table(1).comparedAt).toBeUndefined()
    await checker.restart().pass(70)
    expect(checker.table(1).comparedAt).toBeDefined()
    expect([await search.document(`${shop.name}_large`, 1), await search.document(`${shop.name}_large`, 9000)]).toEqual(
      [undefined, { id: 9000 }],
    )
  })

  it("deletes nothing from an index of several writers, and lists the task's own extra documents until they go", async () => {
    const shop = await Shop.open(mysql, search, 10)
    const { checker } = await beside(shop)
    checker.owned = false
    await plant(search, shop.index, { add: 'theirs' })
    await shop.sql(UNLOGGED)
    await checker.pass(60)
    expect(await search.count(shop.index)).toBe(12)
    expect([checker.listed, checker.restart().check.unrepaired().size]).toEqual([['extra 8'], 1])
    await plant(search, shop.index, { remove: '8' })
    await checker.pass(20)
    expect([checker.listed, checker.check.unrepaired().size]).toEqual([[], 0])
  })

  it('has a row that fails a rule listed as a reject, keeps its document, and sends no reject again', async () => {
    const shop = await Shop.open(mysql, search, 10)
    const code = "(row) => { if (row.name === 'other') throw new Error('no'); return row }"
    const { checker, replication } = await beside(shop, { code, fields: { stock: { type: 'byte' } } })
    await shop.sql(`${UNLOGGED}; UPDATE items SET stock = 300 WHERE id = 2`)
    await checker.pass(30)
    expect(replication.state.rejects.list(0, 5).map(({ key }) => key)).toEqual(['2', '7'])
    expect(await search.document(shop.index, 7)).toMatchObject({ name: 'item7' })
    const repairs = checker.repairs.length
    await checker.pass(90)
    expect([checker.repairs.length, checker.listed]).toEqual([repairs, []])

    await shop.sql("SET sql_log_bin = 0; UPDATE items SET name = 'fine' WHERE id = 7")
    await checker.pass(60)
    expect(replication.state.rejects.list(0, 5).map(({ key }) => key)).toEqual(['2'])
  })

  it('stops rewriting a document that another program keeps changing', async () => {
    const shop = await Shop.open(mysql, search, 10)
    const { checker } = await beside(shop)
    await checker.pass(15)
    for (let round = 0; round < 5; round++) {
      await plant(search, shop.index, { alter: '3' })
      await checker.pass(30)
    }
    expect([checker.repairs.length, checker.listed]).toEqual([3, ['different 3']])
    checker.rate = 0
    await checker.pass(2)
    expect([checker.listed, checker.table()]).toEqual([[], {}])
  })

  it('compares no table that was never loaded, and deletes nothing that may belong to one', async () => {
    const shop = await Shop.open(mysql, search, 10)
    await shop.sql('CREATE TABLE more LIKE items; INSERT INTO more SELECT * FROM items')
    const tables = ['items', 'more'].map((table) => ({ from: `${shop.name}.${table}`, to: shop.index }))
    const { checker } = await beside(shop, {}, { tables })
    const [index] = checker.planned
    checker.planned = [{ ...index!, loaded: new Set([index!.datasets[0]!]), incomplete: true }]
    await shop.sql('SET sql_log_bin = 0; DELETE FROM more WHERE id < 4; INSERT INTO more VALUES (50, NULL, 1)')
    await plant(search, shop.index, { add: 'unknown' })
    await checker.pass(60)
    expect([checker.repairs, checker.table(0, 1)]).toEqual([[], {}])
  })

  it('leaves out the fields that an ingest pipeline changes, and does not write again what it drops', async () => {
    const shop = await Shop.open(mysql, search, 10)
    const pipeline = `_ingest/pipeline/${shop.name}`
    const processors = [{ set: { field: 'seen', value: '{{_ingest.timestamp}}' } }, { drop: { if: 'ctx.id == 4' } }]
    await search.request('PUT', pipeline, { processors })
    await search.request('PUT', shop.index, { settings: { default_pipeline: shop.name } })
    onTestFinished(async () => {
      await search.dropIndices(shop.index)
      await search.request('DELETE', pipeline)
    })
    const { checker } = await beside(shop)
    await checker.pass(120)
    expect([checker.repairs.length, checker.listed]).toEqual([1, ['missing 4']])
    expect(checker.notes.join()).not.toContain('repaired')
    expect(checker.table().checkNote).toBe('Compared without seen, which an ingest pipeline changes.')
    await shop.sql(UNLOGGED)
    await checker.pass(60)
    expect(await search.document(shop.index, 7)).toMatchObject({ name: 'other' })
  })

  it('compares only the ids where the index does not keep whole documents', async () => {
    const shop = await Shop.open(mysql, search, 10)
    await search.request('PUT', shop.index, { mappings: { _source: { excludes: ['name'] } } })
    const { checker } = await beside(shop)
    await shop.sql(UNLOGGED)
    await checker.pass(100)
    expect(
      checker.repairs.flatMap(({ rows, extras }) => [...rows.map(({ slot: rowKey }) => rowKey), ...extras]).sort(),
    ).toEqual(['5000', '8'])
    expect(checker.table().checkNote).toBe('Only ids are compared, because _source leaves fields out.')
  })
})
