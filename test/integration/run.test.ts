import { afterAll, afterEach, beforeAll, expect, it } from 'vitest'
import type { Rule, Task } from '../../src/engine/model/task'
import { numbers } from '../bench/tables'
import { Replication } from '../replication'
import { describeWith, uniqueName } from '../rig'

describeWith('a run', ['mariadb', 'opensearch'], (mysql, search) => {
  let database: string
  const open: Replication[] = []
  beforeAll(async () => void (database = await mysql.createDatabase('run')))
  afterEach(() => Promise.all(open.splice(0).map((one) => one.close())))
  afterAll(() => Promise.all([mysql.dropDatabase(database), search.dropIndices(database)]))

  async function table(rows: number) {
    const from = `${database}.${uniqueName()}`
    await mysql.query(
      `CREATE TABLE ${from} (id INT PRIMARY KEY, v INT); INSERT INTO ${from} SELECT n, n FROM ${numbers(rows)}`,
    )
    return { from, index: from.replace('.', '_') }
  }
  function replicate(tables: Rule[], more: Partial<Task> = {}) {
    open.push(new Replication({ sources: { main: mysql.spec }, target: search.spec, tables, ...more }))
    return open.at(-1)!
  }
  const timeline = (replication: Replication) =>
    replication.state.timeline
      .list()
      .map(({ message }) => message)
      .join('\n')

  it('collapses a backlog on hot rows, and resumes without reading the table again', async () => {
    const { from, index } = await table(100)
    const replication = replicate([{ from }])
    await replication.clean()
    await replication.stop()
    await mysql.query(`UPDATE ${from} SET v = v + 1;`.repeat(300))
    const status = await replication.clean()
    expect(status).toMatchObject({ read: 0, changes: 30_000, state: { kind: 'running' } })
    expect(status.written).toBeLessThan(15_000)
    expect(await search.document(index, 7)).toEqual({ id: 7, v: 307 })
  })

  it('lets the index idle during a large load, and neither after a stop nor after its end', async () => {
    const { from, index } = await table(70_000)
    await mysql.query(`ANALYZE TABLE ${from}`)
    const idles = async () =>
      JSON.stringify(await search.request('GET', `${index}*/_settings/index.search.idle.after`)).includes('1001ms')
    const slow = replicate([{ from }], { limits: { rowsPerSecond: 100 } })
    const run = await slow.start()
    await expect.poll(idles, { timeout: 30_000 }).toBe(true)
    await slow.stop()
    expect([(await run.ended).state.kind, await idles()]).toEqual(['stopped', false])

    await search.dropIndices(index)
    await replicate([{ from }]).clean()
    await expect.poll(idles, { timeout: 30_000 }).toBe(false)
    expect(await search.count(index)).toBe(70_000)
  })

  it('in load mode ends by itself, and loads afresh the next time', async () => {
    const { from, index } = await table(10)
    const replication = replicate([{ from }], { mode: 'load' })
    expect((await (await replication.start()).ended).state).toEqual({ kind: 'done' })
    await mysql.query(`DELETE FROM ${from} WHERE id > 3; UPDATE ${from} SET v = 0`)
    expect((await (await replication.start()).ended).state).toEqual({ kind: 'done' })
    expect([await search.count(index), await search.document(index, 1)]).toEqual([3, { id: 1, v: 0 }])
  })

  it('in follow mode copies only what changes', async () => {
    const { from, index } = await table(10)
    const replication = replicate([{ from }], { mode: 'follow' })
    await replication.clean()
    await mysql.query(`UPDATE ${from} SET v = 0 WHERE id = 2`)
    await replication.clean()
    expect(await search.count(index)).toBe(1)
  })

  it('creates a deleted index again with its mapping, and says so', async () => {
    const { from, index } = await table(10)
    const replication = replicate([{ from }])
    await replication.clean()
    await search.dropIndices(index)
    await mysql.query(`DELETE FROM ${from} WHERE id = 1; INSERT INTO ${from} VALUES (11, 11)`)
    await replication.clean()
    expect([await search.count(index), await search.document(index, 1)]).toEqual([10, undefined])
    expect(await search.request('GET', `${index}/_mapping`)).toMatchObject({
      [`${index}-000001`]: { mappings: { properties: { v: { type: 'long' } } } },
    })
    expect(timeline(replication)).toContain('loaded afresh')
  })

  it("keeps each table's schema with the checkpoint, and no earlier one", async () => {
    const { from } = await table(3)
    const replication = replicate([{ from }])
    const stored = async () => {
      await replication.clean()
      const { checkpoint, schemas } = replication.state
      const shapes = Object.values(checkpoint.get()!.sources.main!.tables).map(({ shape }) => shape)
      expect(Object.keys(schemas.get()!)).toEqual(shapes)
      const { columns, key } = schemas.get()![shapes[0]!]!
      return [key, columns.map(({ name }) => name)]
    }
    expect(await stored()).toEqual([['id'], ['id', 'v']])
    await mysql.query(`ALTER TABLE ${from} ADD w INT`)
    expect(await stored()).toEqual([['id'], ['id', 'v', 'w']])
  })

  it('needs attention while a mapping does not fit, and goes on writing until that is undone', async () => {
    const [one, other] = [await table(3), await table(3)]
    const replication = replicate([{ from: one.from }, { from: other.from }])
    await replication.clean()
    await mysql.query(
      `ALTER TABLE ${one.from} MODIFY v VARCHAR(9); DELETE FROM ${one.from} WHERE id = 1; DELETE FROM ${other.from} WHERE id = 1`,
    )
    const status = await replication.caughtUp()
    expect(status.state).toMatchObject({ kind: 'attention', problem: { code: 'mapping-conflict' } })
    expect(status.tables.map(({ label, phase }) => [label, phase])).toEqual([
      [one.from, 'following'],
      [other.from, 'following'],
    ])
    expect([await search.count(one.index), await search.count(other.index)]).toEqual([2, 2])
    await mysql.query(`ALTER TABLE ${one.from} MODIFY v INT`)
    await replication.clean()
    expect(await search.count(one.index)).toBe(2)
  })

  it('lists the second of two rows with one id, and writes it once the id is free', async () => {
    const { from, index } = await table(2)
    const replication = replicate([{ from, id: 'v' }])
    await replication.clean()
    await mysql.query(`UPDATE ${from} SET v = 1 WHERE id = 2`)
    expect((await replication.caughtUp()).state.kind).toBe('attention')
    expect(replication.state.rejects.list(0, 5)).toMatchObject([{ key: '2', id: '1', code: 'id-collision' }])
    expect(await search.document(index, 2)).toEqual({ id: 2, v: 2 })
    await mysql.query(`DELETE FROM ${from} WHERE id = 1`)
    await replication.clean()
    expect(await search.document(index, 1)).toEqual({ id: 2, v: 1 })
    expect(await search.count(index)).toBe(1)
  })

  it('writes over a document that someone else has changed', async () => {
    const { from, index } = await table(2)
    const replication = replicate([{ from }])
    await replication.clean()
    await search.request('PUT', `${index}/_doc/1?version_type=external&version=${(Date.now() + 2000) * 1000}`, {
      v: -1,
    })
    await mysql.query(`UPDATE ${from} SET v = 5 WHERE id = 1`)
    await replication.clean()
    expect(await search.document(index, 1)).toEqual({ id: 1, v: 5 })
  })

  it('stops once its lease is taken, and reads everything again after another folder has run', async () => {
    const { from, index } = await table(5)
    const first = replicate([{ from }])
    await first.clean()
    // A copy of the state folder believes that the lease is its own.
    const copy = replicate([{ from }], { name: first.task.name })
    copy.state.leaseState.set(first.state.leaseState.get())
    copy.state.identity.set(first.state.identity.get())
    await copy.start()
    expect((await first.run!.ended).state).toMatchObject({ kind: 'failed', problem: { code: 'lease-lost' } })
    await copy.clean()
    await copy.stop()
    await mysql.query(`SET sql_log_bin = 0; DELETE FROM ${from} WHERE id = 1`)
    await first.start()
    expect((await first.clean()).read).toBeGreaterThanOrEqual(4)
    expect(await search.count(index)).toBe(4)
    expect(timeline(first)).toContain('not from this state folder')
  })

  it('takes a new rate limit as it runs', async () => {
    const { from, index } = await table(5000)
    const replication = replicate([{ from }], { limits: { rowsPerSecond: 1 } })
    const run = await replication.start()
    await expect.poll(() => run.status().written).toBeGreaterThan(0)
    expect(run.status()).toMatchObject({
      pendingWrites: expect.toSatisfy((count) => count > 0),
      pendingBytes: expect.toSatisfy((bytes) => bytes > 0),
    })
    await replication.edit({ limits: {} })
    await replication.clean()
    expect(await search.count(index)).toBe(5000)
  })
})
