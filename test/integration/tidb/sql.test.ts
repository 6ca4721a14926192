import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest'
import type { Source } from '../../../src/engine/model/source'
import type { TableSchema } from '../../../src/engine/model/table'
import { connector } from '../../../src/engine/sources/tidb'
import type { TidbSpec } from '../../../src/engine/sources/tidb/log'
import { describeWith, freePort, tempDir } from '../../rig'
import { StorageWriter } from './sinks'
import { TidbStandIn } from './stand-in'

describeWith("TiDB's SQL side", ['mysql8'], (mysql) => {
  const tidb = new TidbStandIn(mysql)
  let base: TidbSpec
  let table: TableSchema

  function open(options: Partial<TidbSpec> = {}): Source {
    const source = connector.open({ ...base, ...options }, 'shop')
    onTestFinished(() => source.close())
    return source
  }

  async function faults(options: Partial<TidbSpec>, follow = true, estimatedSeconds = 1): Promise<string[]> {
    const findings = await open(options).check({
      name: 'main',
      follow,
      selections: [{ table }],
      queries: [],
      estimatedSeconds,
    })
    return findings
      .filter(({ level }) => level === 'error' || level === 'warning')
      .map(({ level, id }) => `${level} ${id}`)
  }

  beforeAll(async () => {
    base = await tidb.start()
    const database = await mysql.createDatabase('tidb')
    await mysql.query(`CREATE TABLE ${database}.t (id INT PRIMARY KEY); INSERT INTO ${database}.t VALUES (1), (2)`)
    const source = connector.open(base, 'shop')
    table = (await source.describe([{ database, name: 't' }]))[0]!
    await source.close()
  })
  afterAll(async () => {
    tidb.close()
    await mysql.dropDatabase(table.database)
  })

  it('loads on every connection at one timestamp, and takes another once that has been collected', async () => {
    const source = open()
    await Promise.all([1, 2, 3].map(() => source.page({ table }, {}, 9)))
    for await (const rows of source.stream({ table })) expect(rows).toEqual([[1], [2]])
    expect([tidb.snapshots.length, new Set(tidb.snapshots).size]).toEqual([4, 1])

    tidb.collectBefore = /ORDER BY/
    await expect(source.page({ table }, {}, 9)).rejects.toMatchObject({ code: 'source-busy' })
    expect((await source.page({ table }, {}, 9)).rows).toEqual([[1], [2]])
    expect(BigInt(tidb.snapshots.at(-1)!)).toBeGreaterThan(BigInt(tidb.snapshots[0]!))
  })

  it('weighs the GC lifetime against the load, and against a day when following', async () => {
    const directory = tempDir()
    new StorageWriter(directory).checkpoint(tidb.tso())
    expect(await faults({}, false, 200)).toEqual([])
    expect(await faults({}, false, 400)).toEqual(['warning gc-life-time'])
    expect(await faults({ changefeed: { directory } })).toEqual(['warning gc-life-time'])
    tidb.gcLifeTime = '24h0m0s'
    expect(await faults({ changefeed: { directory } })).toEqual([])
  })

  it('names what is wrong with the changefeed', async () => {
    tidb.gcLifeTime = '24h0m0s'
    const directory = tempDir()
    expect(await faults({})).toEqual(['error log-off'])
    for (const changefeed of [
      {},
      { directory },
      { directory: `${directory}/absent` },
      { directory, brokers: ['127.0.0.1:1'] },
    ]) {
      expect(await faults({ changefeed })).toEqual(['error changefeed-sink'])
    }
    const changefeed = { directory, api: `http://127.0.0.1:${await freePort()}` }
    expect(await faults({ changefeed })).toEqual(['error changefeed'])
    expect((await connector.test({ ...base, changefeed })).hops.at(-1)).toMatchObject({ level: 'error' })
  })

  it('says so when the server is not TiDB', async () => {
    const { host, port } = mysql
    expect(await faults({ host, port })).toEqual(['error wrong-server'])
    expect((await connector.test({ ...base, host, port })).hops[4]).toMatchObject({
      id: 'login',
      found: 'This server is not TiDB.',
    })
  })
})
