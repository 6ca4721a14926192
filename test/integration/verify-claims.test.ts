import { expect, it } from 'vitest'
import type { Verification, VerifyOptions } from '../../src/engine/api'
import type { Rule, Task } from '../../src/engine/model/task'
import type { Service } from '../../src/engine/service'
import { verifyTask } from '../../src/engine/service/verification'
import { describeWith, tempDir, writeTask } from '../rig'
import { following, Shop, statusOf } from './service/shop'

const FULL = { level: 'full' } as const
const failsAbove = (id: number) => `(row) => { if (row.id > ${id}) throw new Error('no ' + row.name); return row }`

describeWith('what a verification claims', ['mariadb', 'opensearch'], (mysql, search) => {
  /** The shop's task, saved and following, with what the tests ask of it. */
  async function follow(shop: Shop, change: Partial<Task> = {}, rule: Partial<Rule> = {}) {
    const service = await shop.service()
    const task = { ...shop.task, tables: [{ ...shop.task.tables[0]!, ...rule }], ...change }
    await service.calls.saveTask(task, { replace: false })
    await service.calls.startTask(shop.name)
    await service.context.runOf(shop.name)!.caughtUp()
    return { task, ...askOf(service, shop.name) }
  }
  function askOf(service: Service, name: string) {
    const verify = (options: VerifyOptions) => verifyTask(service.context, name, options)
    const listed = async ({ id }: Verification) => (await service.calls.listDifferences(id, 0, 200)).items
    const found = async (one: Verification) => (await listed(one)).map(({ kind, id }) => `${kind} ${id}`).sort()
    return { service, calls: service.calls, verify, listed, found }
  }
  async function elsewhere(shop: Shop, task: Task) {
    const service = await shop.service(undefined, tempDir())
    await service.calls.saveTask(task, { replace: false })
    return askOf(service, shop.name)
  }

  it('reads the index that readers use during a rebuild, and the standby only on request', async () => {
    const shop = await Shop.open(mysql, search)
    const { name, index } = shop
    const { task, service, calls, verify, found } = await follow(shop)
    await expect(verify({ ...FULL, standby: true })).rejects.toThrow('is rebuilding no index')
    const reshaped = { ...task, tables: [{ from: `${name}.items`, fields: { stock: { name: 'left' } } }] }
    await calls.startRebuild(name, index, reshaped)
    await calls.saveTask(reshaped, { replace: true })
    await expect.poll(async () => (await calls.listTasks())[0]!.rebuilds[0]!.blockers).toEqual([])
    for (const id of [1, 2, 3]) await search.request('DELETE', `${index}/_doc/${id}`)

    expect((await verify({ level: 'counts' })).indices).toMatchObject([{ sourceCount: 100, targetCount: 97 }])
    const live = await verify(FULL)
    expect(await found(live)).toEqual(['missing 1', 'missing 2', 'missing 3'])
    const inspect = (standby?: boolean) => calls.inspectRow(name, index, `${name}.items`, '2', standby)
    expect((await inspect()).documents).toMatchObject([
      { stored: undefined, expected: expect.stringContaining('stock') },
    ])
    expect(await inspect(true)).toMatchObject({
      standby: `${index}-000002`,
      documents: [{ stored: '{"id":2,"name":"item2","left":1}' }],
    })

    await search.request('DELETE', `${index}-000002/_doc/9`)
    const standby = await verify({ ...FULL, standby: true })
    expect(await found(standby)).toEqual(['missing 9'])
    expect(standby.summary.headline).toBe('1 difference (standby)')
    for (const format of ['html', 'csv', 'json'] as const)
      expect(await calls.renderReport(standby.id, format, false)).toContain(`${index}-000002`)

    await calls.pauseTask(name)
    expect(await calls.repair(standby.id, {})).toMatchObject({ repaired: 1, clean: true })
    expect(await calls.repair(live.id, { only: [1] })).toMatchObject({ repaired: 1 })
    expect(await search.count(index)).toBe(98)

    await calls.startTask(name)
    await following(service, name)
    await calls.swapRebuild(name, index)
    expect((await verify(FULL)).summary.headline).toBe('Every field agrees')
    const late = await calls.repair(live.id, {})
    expect(late).toMatchObject({ repaired: 1, clean: false })
    expect(late.summary.repair!.left).toEqual([expect.stringContaining('2 differences are left, because the index')])
  })

  it('counts and lists the rows that fail a rule, from any state folder, and says why a repair leaves them', async () => {
    const shop = await Shop.open(mysql, search)
    const { task, calls, verify, listed } = await follow(shop, {}, { code: failsAbove(55) })
    const other = await elsewhere(shop, task)
    for (const level of ['counts', 'sample', 'full'] as const) {
      expect(await other.verify({ level }), level).toMatchObject({
        clean: false,
        indices: [{ outcome: 'differ', sourceCount: 100, targetCount: 55, rejected: 45, missing: 0, extra: 0 }],
        summary: { headline: '45 differences' },
      })
    }
    const slices = await Promise.all([0, 1].map((index) => other.verify({ ...FULL, slice: { index, count: 2 } })))
    expect(slices[0]!.indices[0]!.rejected + slices[1]!.indices[0]!.rejected).toBe(45)

    const result = await verify(FULL)
    expect(result.summary.coverage).toContain('55 of 100 rows')
    expect(await listed(result)).toContainEqual(
      expect.objectContaining({
        kind: 'rejected',
        key: '56',
        reason: expect.objectContaining({ code: 'transform-failed' }),
      }),
    )
    expect(await calls.renderReport(result.id, 'csv', false)).toContain('no item56')
    for (const format of ['html', 'csv', 'json'] as const)
      expect(await calls.renderReport(result.id, format, true)).not.toContain('item56')
    expect(await calls.previewRepair(result.id, {})).toEqual({ writes: 0, deletes: 0, needConsent: 0, rejected: 45 })
    expect((await calls.repair(result.id, {})).summary.repair).toEqual({
      done: 'The repair changed nothing.',
      left: [expect.stringContaining('45 differences are left, because a rule fails')],
    })
    expect((await calls.timeline(shop.name))[0]!.message).toContain('The repair changed nothing. 45 differences')
  })

  it.each([
    ['a key', ''],
    ['no key', 'ALTER TABLE items DROP PRIMARY KEY'],
  ])('never takes the last good document of a failing row for an extra one, in a table with %s', async (_, ddl) => {
    const shop = await Shop.open(mysql, search, 10)
    if (ddl) await shop.sql(ddl)
    const { task, calls, service, verify } = await follow(shop, {}, { code: '(row) => row' })
    await calls.stopTask(shop.name)
    const failing = { ...task, tables: [{ ...task.tables[0]!, code: failsAbove(0) }] }
    service.context.repository.borrow(failing)
    const other = await elsewhere(shop, failing)
    for (const level of ['counts', 'sample', 'full'] as const) {
      for (const result of [await verify({ level }), await other.verify({ level })])
        expect(result.indices, level).toMatchObject([{ sourceCount: 10, targetCount: 10, rejected: 10, extra: 0 }])
    }
    expect(await calls.repair((await verify(FULL)).id, { deleteUnowned: true })).toMatchObject({ repaired: 0 })
    expect(await search.count(shop.index)).toBe(10)
    const [{ id }] = await calls.listVerifications(shop.name)
    expect((await calls.listDifferences(id, 0, 1)).items[0]!.stale).toBe(ddl ? undefined : true)
  })

  it('knows the last good document of a failing row by its key, after an edit has changed the ids', async () => {
    const shop = await Shop.open(mysql, search, 3)
    const { task, calls } = await follow(shop, {}, { id: '{{ id + 100 }}' })
    await calls.stopTask(shop.name)
    const fields = { sum: { value: '{{ name + 1 }}' } }
    const other = await elsewhere(shop, { ...task, tables: [{ ...shop.task.tables[0]!, fields }] })
    const result = await other.verify({ level: 'sample' })
    expect(result.indices).toMatchObject([{ rejected: 3, extra: 0 }])
    expect(await other.listed(result)).toContainEqual(expect.objectContaining({ key: '1', id: '101', stale: true }))
  })

  it('lists a row whose id another row has, and says that the target refused a document', async () => {
    const shop = await Shop.open(mysql, search, 10)
    await shop.sql("UPDATE items SET name = 'item1' WHERE id = 2; UPDATE items SET stock = 300 WHERE id = 3")
    const { task, calls, verify, listed } = await follow(shop, {}, { id: 'name', fields: { stock: { type: 'byte' } } })
    const other = await elsewhere(shop, task)
    const reasons = async (ask: typeof listed, one: Verification) =>
      (await ask(one)).map(({ kind, key, reason }) => `${kind} ${key} ${reason?.code}`).sort()
    expect(await reasons(other.listed, await other.verify(FULL))).toEqual([
      'missing 3 undefined',
      'rejected 2 id-collision',
    ])
    const result = await calls.repair((await verify(FULL)).id, {})
    expect(await reasons(listed, result)).toEqual(['missing 3 document-refused', 'rejected 2 id-collision'])
    expect(result.summary.repair!.left.join(' ')).toContain('the target refuses')
  })

  it('leaves alone the documents of a shard that cannot be read', async () => {
    const shop = await Shop.open(mysql, search, 10)
    const { name, index } = shop
    await shop.sql('CREATE TABLE more LIKE items; INSERT INTO more SELECT * FROM items')
    const tables = ['items', 'more'].map((table) => ({ from: `${name}.${table}`, to: index }))
    const { calls, verify } = await follow(shop, { tables })
    await calls.stopTask(name)
    await shop.sql('RENAME TABLE more TO away')
    const result = await verify(FULL)
    expect(result).toMatchObject({
      clean: false,
      indices: [{ outcome: 'failed', extra: 0, kept: 10, problem: { code: 'table-missing' } }],
    })
    await calls.repair(result.id, { deleteUnowned: true })
    expect(await search.count(index)).toBe(20)
  })

  it('states its level and coverage in the headline, the timeline, every report and on the command line', async () => {
    const shop = await Shop.open(mysql, search)
    const { name, index } = shop
    await shop.sql('CREATE TABLE more LIKE items; INSERT INTO more SELECT * FROM items WHERE id <= 20')
    const { task, calls, verify } = await follow(shop, { tables: [{ from: `${name}.*` }] })
    const cases: [VerifyOptions, string, string][] = [
      [{ level: 'counts' }, 'The counts agree', 'Counted 120 rows in both indices. No field was compared.'],
      [
        { level: 'sample', sampleSize: 30 },
        'The sample agrees',
        'Compared a sample of 50 of 120 rows in both indices.',
      ],
      [
        { ...FULL, indices: [index] },
        'Every field agrees (1 of 2 indices)',
        `Compared every field of 100 rows in 1 of 2 indices: ${index}.`,
      ],
    ]
    for (const [options, headline, coverage] of cases) {
      const { id, summary } = await verify(options)
      expect(summary).toMatchObject({ headline, coverage, tone: 'ok' })
      const reports = (['html', 'csv', 'json'] as const).map((format) => calls.renderReport(id, format, false))
      for (const text of [(await calls.timeline(name))[0]!.message, ...(await Promise.all(reports))]) {
        expect(text).toContain(headline)
        expect(text).toContain(coverage)
        expect(text).not.toMatch(/Source and target agree|every document/i)
      }
    }
    const { stdout } = await shop.cli(['verify', writeTask(task), '--counts', '--index', index])
    expect(stdout).toContain(`The counts agree (1 of 2 indices). Counted 100 rows in 1 of 2 indices: ${index}.`)
  })

  it('names a copy under another routing at every level, and removes only that copy', async () => {
    const shop = await Shop.open(mysql, search, 10)
    const { index } = shop
    const { calls, verify, listed, found } = await follow(shop, { settings: { shards: 3, replicas: 0 } })
    // The routing `a` names another shard than the id 1 does, and `c` names the same.
    const body = await search.document(index, 1)
    for (const routing of ['a', 'c']) await search.request('PUT', `${index}/_doc/1?routing=${routing}`, body)
    for (const level of ['counts', 'sample'] as const)
      expect(await found(await verify({ level }))).toEqual(['misrouted 1'])
    const result = await verify(FULL)
    expect(await listed(result)).toMatchObject([{ kind: 'misrouted', id: '1', routing: 'a' }])
    expect(await calls.previewRepair(result.id, {})).toMatchObject({ writes: 0, deletes: 1 })
    expect(await calls.repair(result.id, {})).toMatchObject({ repaired: 1, clean: true })
    expect([await search.count(index), await search.document(index, 1)]).toEqual([10, body])
  })

  it('says which stored values a search can miss, and still agrees', async () => {
    const shop = await Shop.open(mysql, search, 3)
    await shop.sql(`ALTER TABLE items ADD more JSON; UPDATE items SET more = IF(id = 1, '{"a": 1}', '7')`)
    const { calls, verify } = await follow(shop)
    const { id, clean, summary } = await verify({ level: 'counts' })
    expect([clean, summary.coverage]).toEqual([true, expect.stringContaining('A search can miss 2 stored values.')])
    expect(await calls.renderReport(id, 'html', false)).toContain('A search can miss more in 2 documents.')
    expect(await calls.renderReport(id, 'csv', false)).toContain(`unsearchable,${shop.index},,,,more,,2,`)
  })

  it('finds no false totals in the earliest and the latest dates', async () => {
    const shop = await Shop.open(mysql, search, 1)
    const days = ['0000-01-01', '0000-02-28', '0000-02-29', '0000-02-30', '0000-03-01', '0000-00-00', '9999-12-31']
    const columns = days.flatMap((day, at) => [
      `ADD d${at} DATE DEFAULT '${day}'`,
      `ADD t${at} DATETIME(6) DEFAULT '${day} 23:59:59.999999'`,
    ])
    await shop.sql(`SET STATEMENT sql_mode = 'ALLOW_INVALID_DATES' FOR ALTER TABLE items ${columns.join(', ')}`)
    const { totals } = (await (await follow(shop)).verify(FULL)).indices[0]!
    expect(totals!.filter(({ agree }) => !agree)).toEqual([])
    expect(totals).toContainEqual({
      field: 'd0',
      measure: 'min',
      source: -62167219200000,
      target: -62167219200000,
      agree: true,
    })
  })

  it('ends with its task, wherever it runs, and follows a task that is renamed', async () => {
    const shop = await Shop.open(mysql, search)
    const { name } = shop
    const { task, service, calls, verify } = await follow(shop)
    await verify({ level: 'counts' })
    const beside = askOf(await shop.service(), name)
    const slow = [verify, beside.verify].map((start) => start({ ...FULL, rowsPerSecond: 1 }))
    await expect.poll(async () => (await calls.listVerifications(name)).length).toBe(3)

    await calls.renameTask(name, `${name}_2`)
    const commands = (await calls.listVerifications(`${name}_2`)).map(({ command }) => command)
    expect(commands).toContain(`millrace verify ${name}_2 --counts`)
    expect(await calls.listVerifications(name)).toEqual([])
    await calls.renameTask(`${name}_2`, name)

    await calls.deleteTask(name)
    await calls.saveTask(task, { replace: false })
    expect(await Promise.all(slow)).toMatchObject([{ state: 'cancelled' }, { state: 'cancelled' }])
    expect([await calls.listVerifications(name), await calls.timeline(name)]).toEqual([[], []])
    expect((await statusOf(service, name)).state.kind).toBe('new')
  })
})
