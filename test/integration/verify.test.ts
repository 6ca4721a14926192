import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, it } from 'vitest'
import type { Verification, VerifyOptions } from '../../src/engine/api'
import type { Rule } from '../../src/engine/model/task'
import { previewRepair, repair } from '../../src/engine/service/verification/repair'
import { History, verifyTask, type VerifyRequest } from '../../src/engine/verify'
import { inspectRow } from '../../src/engine/verify/inspect'
import { renderReport } from '../../src/engine/verify/report'
import { numbers } from '../bench/tables'
import { TcpProxy } from '../faults/tcp-proxy'
import { Replication } from '../replication'
import { describeWith, millrace, tempDir, uniqueName, writeTask } from '../rig'
import { churn, plant } from './planting'

describeWith('verification', ['mariadb', 'opensearch'], (mysql, search) => {
  let database: string
  let replication: Replication
  let index: string
  beforeAll(async () => void (database = await mysql.createDatabase('verify')))
  afterEach(() => replication.close())
  afterAll(() => Promise.all([mysql.dropDatabase(database), search.dropIndices(database)]))

  const sql = (statements: string) => mysql.query(`USE ${database}; ${statements}`)
  async function prepare(rows: number, rule: Partial<Rule> = {}, key = 'PRIMARY KEY') {
    const table = uniqueName()
    index = `${database}_${table}`
    await sql(`CREATE TABLE ${table} (id INT ${key}, qty INT, price DECIMAL(12, 2), weight FLOAT, made DATETIME(3), note TEXT);
      INSERT INTO ${table} SELECT n, NULLIF(n % 9, 0), n / 7, n / 3, '2020-01-01' + INTERVAL n MINUTE, CONCAT('note ', n) FROM ${numbers(rows)}`)
    replication = new Replication({
      sources: { main: mysql.spec },
      target: search.spec,
      tables: [{ from: `${database}.${table}`, ...rule }],
    })
    return table
  }
  const site = () => ({ task: replication.task, store: replication.store })
  const verify = (options: VerifyOptions, more: Partial<VerifyRequest> = {}) =>
    verifyTask({ ...site(), options, ...more })
  const differences = ({ id }: Verification) => new History(replication.store).differences(id, 0, 100)
  const found = (verification: Verification) =>
    differences(verification)
      .map(({ kind, id }) => `${kind} ${id}`)
      .sort()

  it('reports exactly what was planted under live writes, repairs it, and raises no false alarm', async () => {
    const table = await prepare(20_000)
    await replication.clean()
    await plant(search, index, { remove: '15000', alter: '16000', add: '999999' })
    const stop = churn(mysql, `${database}.${table}`, 5000)
    try {
      const first = await verify({ level: 'full' })
      expect(found(first)).toEqual(['different 16000', 'extra 999999', 'missing 15000'])
      expect(differences(first).find(({ kind }) => kind === 'different')?.fields).toEqual([
        { path: 'qty', expected: '7', found: '-1' },
      ])
      expect(first).toMatchObject({
        state: 'finished',
        clean: false,
        indices: [{ missing: 1, different: 1, extra: 1, unverified: 0 }],
      })
      expect(await repair(site(), first.id, {})).toMatchObject({ repaired: 3, clean: true })
      for (const level of ['full', 'counts', 'sample'] as const) {
        const again = await verify({ level })
        expect([found(again), again.clean], JSON.stringify(again.indices)).toEqual([[], true])
      }
    } finally {
      await stop()
    }
  })

  it('drills down from counts to the key range, under a filter', async () => {
    await prepare(20_000, { where: 'qty > 2' })
    await replication.clean()
    expect((await verify({ level: 'counts' })).indices).toMatchObject([
      { outcome: 'agree', sourceCount: 13_332, targetCount: 13_332 },
    ])
    await plant(search, index, { remove: '15000' })
    const result = await verify({ level: 'counts' })
    expect(found(result)).toEqual(['missing 15000'])
    const [range] = result.indices[0]!.ranges!
    expect(Number(range!.from) <= 15_000 && 15_000 <= Number(range!.to)).toBe(true)
    expect(range!.source - range!.target).toBe(1)
  })

  it("states a sample's confidence, and has both servers add up the columns", async () => {
    await prepare(5000)
    await replication.clean()
    const [verdict] = (await verify({ level: 'sample', sampleSize: 300 })).indices
    expect(verdict).toMatchObject({
      outcome: 'agree',
      compared: 300,
      confidence: expect.stringContaining('fewer than 0.99%'),
    })
    expect(verdict!.totals).toContainEqual({
      field: 'id',
      measure: 'sum',
      source: 12_502_500,
      target: 12_502_500,
      agree: true,
    })
    expect(verdict!.totals).toContainEqual({
      field: 'qty',
      measure: 'present',
      source: 4445,
      target: 4445,
      agree: true,
    })
    expect(new Set(verdict!.totals!.map(({ field }) => field))).toEqual(
      new Set(['id', 'qty', 'price', 'weight', 'made']),
    )

    await plant(search, index, { alter: '77' })
    const [spoilt] = (await verify({ level: 'sample', sampleSize: 1 })).indices
    expect(spoilt!.totals!.filter(({ agree }) => !agree).map(({ field, measure }) => `${measure} ${field}`)).toEqual([
      'sum qty',
      'min qty',
    ])
    expect(spoilt!.outcome).toBe('differ')
  })

  it("checks another tool's index, and deletes from it only with consent", async () => {
    await prepare(3, { include: ['id', 'price', 'note'] })
    const documents = {
      1: { note: 'note 1', price: 0.14, id: 1 },
      2: { id: 2, price: 0.29, note: 'old' },
      theirs: { id: 9 },
    }
    for (const [id, document] of Object.entries(documents)) await search.request('PUT', `${index}/_doc/${id}`, document)
    const result = await verify({ level: 'full' })
    expect(found(result)).toEqual(['different 2', 'extra theirs', 'missing 3'])
    expect(previewRepair(new History(replication.store), result, {})).toEqual({ writes: 2, deletes: 0, needConsent: 1 })

    const missing = differences(result).filter(({ kind }) => kind === 'missing')
    expect(await repair(site(), result.id, { only: missing.map(({ n }) => n) })).toMatchObject({
      repaired: 1,
      clean: false,
    })
    expect(await repair(site(), result.id, {})).toMatchObject({ repaired: 2, clean: false })
    expect(await search.document(index, 'theirs')).toEqual({ id: 9 })
    expect(await repair(site(), result.id, { deleteUnowned: true })).toMatchObject({ repaired: 3, clean: true })
    expect(await search.count(index)).toBe(3)
  })

  it.each([
    ['ids that cannot be turned back into keys', { id: 'note' }, 'PRIMARY KEY'],
    ['a table without a key', {}, ''],
  ])('finds and repairs differences with %s', async (_name, rule, key) => {
    await prepare(500, rule, key)
    await replication.clean()
    const { hits } = await search.request<{ hits: { hits: { _id: string }[] } }>('GET', `${index}/_search?size=2`)
    const [remove, alter] = hits.hits.map(({ _id }) => _id)
    await replication.stop()
    await plant(search, index, { remove, alter, add: 'stray' })
    const result = await verify({ level: 'full' })
    expect(found(result)).toEqual([`different ${alter}`, 'extra stray', `missing ${remove}`])
    expect(await repair(site(), result.id, {})).toMatchObject({ repaired: 3, clean: true })
    expect((await verify({ level: 'full' })).clean).toBe(true)
  })

  it('covers the index with slices, each difference once', async () => {
    await prepare(3000)
    await replication.clean()
    await plant(search, index, { remove: '10', alter: '20', add: '999999' })
    const slices = await Promise.all([0, 1, 2].map((at) => verify({ level: 'full', slice: { index: at, count: 3 } })))
    expect(slices.flatMap(found).sort()).toEqual(['different 20', 'extra 999999', 'missing 10'])
    expect(slices.reduce((sum, slice) => sum + slice.indices[0]!.compared, 0)).toBe(3000)
  })

  it('can be throttled, cancelled and resumed', async () => {
    await prepare(30_000)
    await replication.clean()
    await plant(search, index, { remove: '5', alter: '29000' })
    const cancel = new AbortController()
    const onProgress = ({ progress }: Verification) => progress.done > 3000 && cancel.abort()
    const first = await verify({ level: 'full', rowsPerSecond: 5000 }, { signal: cancel.signal, onProgress })
    expect(first).toMatchObject({ state: 'cancelled', clean: false })
    const reached = new History(replication.store).progress.get(first.id)!
    expect(reached.pages.length).toBeGreaterThan(0)
    const resumed = await verify({ level: 'full' }, { resume: first.id })
    expect(resumed).toMatchObject({ id: first.id, state: 'finished', indices: [{ compared: 30_000 }] })
    expect(found(resumed)).toEqual(['different 29000', 'missing 5'])
  })

  it('carries on by itself when its connections are cut, but does not wait for a server that never answered', async () => {
    await prepare(30_000)
    await replication.clean()
    await plant(search, index, { remove: '5', alter: '29000' })
    const proxy = await TcpProxy.start(mysql)
    const task = { ...replication.task, sources: { main: { ...mysql.spec, port: proxy.port } } }
    let cuts = 0
    const onProgress = ({ progress }: Verification) => progress.done > 3000 && cuts++ < 2 && proxy.cut()
    const outlasted = await verify({ level: 'full', rowsPerSecond: 10_000 }, { task, onProgress }).finally(() =>
      proxy.close(),
    )
    expect(cuts).toBeGreaterThan(2)
    expect(outlasted).toMatchObject({ state: 'finished', indices: [{ compared: 30_000, missing: 1, different: 1 }] })
    expect(found(outlasted)).toEqual(['different 29000', 'missing 5'])
    const { problem } = await verify({ level: 'counts' }, { task })
    expect(problem).toMatchObject({ code: 'unreachable', remedy: expect.stringContaining('host and port') })
  })

  it('keeps values as text in reports, masks them on request, and shows one row from both sides', async () => {
    const table = await prepare(3)
    await replication.clean()
    await replication.stop()
    await sql(`UPDATE ${table} SET note = '<script>alert(1)</script>' WHERE id = 2`)
    await plant(search, index, { add: '=1+1' })
    const { id, taskHash } = await verify({ level: 'full' })
    const report = (format: 'html' | 'csv' | 'json', mask = false) => renderReport(replication.store, id, format, mask)
    expect(report('html')).toContain('&lt;script&gt;alert(1)')
    expect(report('html')).not.toContain('<script')
    expect(report('csv')).toContain(",'=1+1,")
    expect(JSON.parse(report('json'))).toMatchObject({
      taskHash,
      differencesTotal: 2,
      servers: [{ product: 'MariaDB' }, { product: 'OpenSearch' }],
    })
    for (const format of ['html', 'csv', 'json'] as const) expect(report(format, true)).not.toMatch(/alert|note 2/)

    const row = await inspectRow(site(), index, `${database}.${table}`, '2')
    expect(row.rows[0]!.cells).toContainEqual({ column: 'price', value: '0.29' })
    expect(row.documents).toMatchObject([{ id: '2', fields: [{ path: 'note', found: '"note 2"' }] }])
  })

  it('gives the exit codes of the command line', async () => {
    await prepare(100)
    const [file, state, report] = [writeTask(replication.task), tempDir(), join(tempDir(), 'report.html')]
    const run = (...args: string[]) => millrace([args[0]!, file, '--state', state, ...args.slice(1)])
    expect(await run('verify')).toMatchObject({ code: 3, stdout: expect.stringContaining('There is no index') })
    expect((await run('run', '--until-caught-up')).code).toBe(0)
    await plant(search, index, { remove: '1', alter: '2', add: '0' })
    expect((await run('verify', '--counts')).code).toBe(0)
    expect(await run('verify', '--report', report)).toMatchObject({
      code: 3,
      stdout: expect.stringContaining('1 missing, 1 different, 1 extra'),
    })
    expect(readFileSync(report, 'utf8')).toContain('Source and target differ')
    const repaired = await run('verify', '--repair', '--json')
    expect([repaired.code, JSON.parse(repaired.stdout)]).toMatchObject([0, { ok: true, tasks: [{ repaired: 3 }] }])
    expect((await run('verify', '--report', 'report.pdf')).code).toBe(2)
  })
})
