import { expect, it, onTestFinished } from 'vitest'
import type { Change } from '../../../src/engine/model/source'
import type { TableRef } from '../../../src/engine/model/table'
import type { SourceSpec } from '../../../src/engine/model/task'
import { sourceConnector } from '../../../src/engine/sources/registry'
import { privateServer } from '../../cases/private-server'
import { TcpProxy } from '../../faults/tcp-proxy'
import { describeWith, tempDir, uniqueName, type SqlServer } from '../../rig'
import { HbaseRest } from '../hadoop/gateways'
import { FakeTicdc } from '../tidb/fake-ticdc'
import { TidbStandIn } from '../tidb/stand-in'

/** A status calls a source silent after some ten seconds, so this leaves room for a busy machine. */
const LONGEST_GAP_MS = 4000

/** Follows a table that nobody writes, and gives the times of the commits so far. */
async function listen(spec: SourceSpec, ref: TableRef): Promise<{ beats: number[]; ended: Promise<unknown> }> {
  const source = (await sourceConnector(spec.kind)).open(spec, uniqueName('task'))
  const stop = new AbortController()
  onTestFinished(() => (stop.abort(), source.close()))
  const [table] = await source.describe([ref])
  const beats: number[] = []
  const deliver = (changes: Change[]): undefined =>
    void (changes.some(({ kind }) => kind === 'commit') && beats.push(performance.now()))
  const consumer = {
    schemaOf: ({ name }: TableRef) => (name === ref.name ? table : undefined),
    tables: () => [table!],
    deliver,
  }
  return {
    beats,
    ended: source.log!.follow(await source.log!.visible(), consumer, stop.signal).catch((error: unknown) => error),
  }
}

async function expectSteady(beats: number[]): Promise<void> {
  await expect.poll(() => beats.length, { timeout: 30_000 }).toBeGreaterThan(4)
  const gaps = beats.slice(1).map((at, before) => Math.round(at - beats[before]!))
  if (process.env.VERBOSE) console.log(gaps)
  expect(Math.max(...gaps)).toBeLessThan(LONGEST_GAP_MS)
}

async function idleTable(mysql: SqlServer): Promise<TableRef> {
  const database = await mysql.createDatabase('idle')
  onTestFinished(() => mysql.dropDatabase(database))
  await mysql.query(`CREATE TABLE ${database}.idle(id INT PRIMARY KEY)`)
  return { database, name: 'idle' }
}

for (const name of ['mariadb', 'mysql8', 'mysql57'] as const) {
  describeWith(`An idle ${name}`, [name], () => {
    const mysql = privateServer(name)
    it('is heard every few seconds', async () =>
      expectSteady((await listen(mysql().spec, await idleTable(mysql()))).beats))
  })
}

describeWith('An idle TiDB', ['mysql8', 'kafka'], (mysql, { brokers }) => {
  it.for(['a folder', 'Kafka'])('is heard every few seconds through %s', async (sink) => {
    const tidb = new TidbStandIn(mysql)
    const ticdc = new FakeTicdc(tidb)
    const [spec, api] = [await tidb.start(), await ticdc.start()]
    onTestFinished(() => ticdc.close().finally(() => tidb.close()))
    const changefeed = sink === 'Kafka' ? { api, brokers, topic: uniqueName('feed') } : { api, directory: tempDir() }
    await expectSteady((await listen({ ...spec, changefeed }, await idleTable(mysql))).beats)
  })
})

describeWith('An idle HBase', ['hbase'], ({ url }) => {
  async function listenThrough() {
    const [rest, name] = [new HbaseRest(url), uniqueName('idle')]
    await rest.create(name, 'f')
    const proxy = await TcpProxy.start({ host: '127.0.0.1', port: Number(new URL(url).port) })
    onTestFinished(() =>
      proxy
        .close()
        .then(() => rest.drop(name))
        .then(() => {}),
    )
    const spec = { kind: 'hbase', url: `http://127.0.0.1:${proxy.port}`, pollSeconds: 600 } as const
    return { proxy, ...(await listen(spec, { database: 'default', name })) }
  }

  it('is heard between its polls, but only for as long as it answers', async () => {
    const { proxy, beats, ended } = await listenThrough()
    await expectSteady(beats)
    proxy.refuse(true)
    proxy.cut()
    const heard = beats.length
    expect(await Promise.race([ended, expect.poll(() => beats.length).toBeGreaterThan(heard + 1)])).toMatchObject({
      code: 'disconnected',
    })
  })
})
