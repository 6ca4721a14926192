import { join } from 'node:path'
import { afterAll, describe, expect, it, onTestFinished } from 'vitest'
import { connector } from '../../../src/engine/sources/tidb'
import { feedIdOf } from '../../../src/engine/sources/tidb/changefeed'
import type { TidbSpec } from '../../../src/engine/sources/tidb/log'
import { millrace, type SearchServer, type SqlServer, tempDir, uniqueName, writeTask } from '../../rig'
import { conformsAsSource, watch } from '../conformance/source-suite'
import { FakeTicdc } from './fake-ticdc'
import { TidbStandIn } from './stand-in'

const EVERY_TYPE = `id BIGINT UNSIGNED PRIMARY KEY, small TINYINT, y YEAR, flag BIT(1), bits BIT(64), price DECIMAL(30,4), f FLOAT,
  d DOUBLE, name VARCHAR(20), latin CHAR(5) CHARACTER SET latin1, size ENUM('s','it''s','3'), tags SET('a','b','c'), day DATE,
  moment DATETIME(6), stamp TIMESTAMP(3) NULL, span TIME(2), doc JSON, raw VARBINARY(9), fixed BINARY(3), big BLOB`
const EVERY_VALUE = `(18446744073709551615, -128, 2155, 1, 18446744073709551615, -0.5, 0.1, 1e-7, '😀"\\\\', 'é', 'it''s', 'a,c', '0999-12-31',
  '2024-02-29 23:59:59.000001', '2021-11-07 05:30:00.5', '-838:59:58.01', '{"n": 12345678901234567890, "a": [1.50]}', x'00ff80', x'01', x''),
  (0, 0, 0, 0, 0, 0, 0, 0, '', '', 'none', '', '0000-00-00', '0000-00-00', '0000-00-00', '0', 'null', '', '', ''),
  (7${', NULL'.repeat(19)})`

/** Everything that goes through a changefeed of the task's own. `newSink` names a sink that nothing has written. */
export async function changefeedSuite(
  mysql: SqlServer,
  search: SearchServer,
  newSink: () => NonNullable<TidbSpec['changefeed']>,
): Promise<void> {
  const tidb = new TidbStandIn(mysql)
  const ticdc = new FakeTicdc(tidb)
  const [base, api] = [await tidb.start(), await ticdc.start()]
  const newSpec = (): TidbSpec => ({ ...base, changefeed: { ...newSink(), api, timeZone: 'UTC' } })
  afterAll(async () => {
    await ticdc.close()
    tidb.close()
  })

  async function scene(columns = 'id INT PRIMARY KEY, v INT') {
    const [database, task, spec] = [await mysql.createDatabase('tidb'), uniqueName('Task'), newSpec()]
    const source = connector.open(spec, task)
    onTestFinished(async () => {
      ticdc.feeds.delete(feedIdOf(task))
      await source.close()
      await mysql.dropDatabase(database)
    })
    await mysql.query(`CREATE TABLE ${database}.t (${columns})`)
    const table = (await source.describe([{ database, name: 't' }]))[0]!
    return {
      database,
      task,
      spec,
      source,
      table,
      log: source.log!,
      change: (sql: string) => tidb.change(database, 't', sql),
    }
  }

  describe('conformance', () => {
    const database = uniqueName('conform')
    const spec = newSpec()
    conformsAsSource({
      spec,
      table: { database, name: 't' },
      at: (port) => ({ ...spec, port }),
      create: () =>
        mysql.query(
          `CREATE DATABASE ${database} CHARACTER SET utf8mb4; CREATE TABLE ${database}.t (k VARCHAR(40) PRIMARY KEY, v TEXT)`,
        ),
      put: (rows) => tidb.change(database, 't', 'REPLACE INTO t VALUES ?', [rows]),
      remove: (key) => tidb.change(database, 't', 'DELETE FROM t WHERE k = ?', [key]),
      alter: () => tidb.alter(database, 't', 'ALTER TABLE t ADD w INT'),
      drop: () => (ticdc.feeds.clear(), mysql.dropDatabase(database)),
      cell: (text) => text,
    })
  })

  it('gives the same values by changefeed as by query, from the exact timestamp', async () => {
    const { source, table, log, change, task } = await scene(EVERY_TYPE)
    const from = await log.visible()
    await change(`INSERT INTO t VALUES ${EVERY_VALUE}`)
    const seen = watch(source, table, from)
    await seen.catchUp()
    await seen.stop()
    const rows = seen.changes.filter((change) => change.kind === 'row')
    expect(rows).toEqual((await source.page({ table }, {}, 9)).rows.map((after) => ({ kind: 'row', table, after })))
    expect(rows).toHaveLength(3)
    expect(String(ticdc.feeds.get(feedIdOf(task))!.start_ts)).toBe(from)
  })

  it('resets by time, and refuses a time that the feed does not hold', async () => {
    const { source, table, log, change } = await scene()
    const early = new Date(Date.now() - 5000).toISOString()
    tidb.gcSafePoint = Date.now() - 1000
    await expect(log.locate({ time: early })).rejects.toMatchObject({ code: 'position-lost' })
    tidb.gcSafePoint = 0
    const first = watch(source, table, await log.visible())
    await change('INSERT INTO t VALUES (1, 1)')
    await first.catchUp()
    const between = new Date().toISOString()
    await change('INSERT INTO t VALUES (2, 2)')
    await first.catchUp()
    await first.stop()

    const again = watch(source, table, await log.locate({ time: between }))
    await again.catchUp()
    await again.stop()
    expect([first.keys(), again.keys()]).toEqual([[1, 2], [2]])
    await expect(log.locate({ time: early })).rejects.toMatchObject({ code: 'position-lost' })
    await expect(log.locate({ time: '2999-01-01' })).rejects.toMatchObject({ code: 'bad-request' })
    await expect(log.locate({ gtid: 'a:1' })).rejects.toMatchObject({ code: 'bad-request' })
  })

  it('resumes a paused feed, creates a failed one again, and gives up one that TiKV cannot serve', async () => {
    const { source, table, log, change, task } = await scene()
    let position = await log.visible()
    for (const [id, state] of ['normal', 'stopped', 'failed'].entries()) {
      Object.assign(ticdc.feeds.get(feedIdOf(task)) ?? {}, { state })
      await change(`INSERT INTO t VALUES (${id}, 0)`)
      const seen = watch(source, table, position)
      await seen.catchUp()
      await seen.stop()
      expect(seen.keys()).toEqual([id])
      position = seen.position()!
    }
    ticdc.feeds.get(feedIdOf(task))!.state = 'failed'
    tidb.gcSafePoint = Date.now() + 1
    onTestFinished(() => void (tidb.gcSafePoint = 0))
    await expect(
      log.follow(
        position,
        { schemaOf: () => table, tables: () => [table], deliver: () => undefined },
        new AbortController().signal,
      ),
    ).rejects.toMatchObject({ code: 'position-lost' })
  })

  it('loads, follows rows, DDL and a database added later, and verifies, from the command line', async () => {
    const [{ database, task: name, spec, change }, other] = [await scene(EVERY_TYPE), await scene()]
    const index = uniqueName('tidb')
    onTestFinished(() => search.dropIndices(index))
    const state = join(tempDir(), 'state')
    const tables = [{ from: `${database}.t`, to: index }]
    const run = async (...words: string[]): Promise<void> => {
      const file = writeTask({
        version: 1,
        name,
        sources: { main: spec },
        target: { ...search.spec, leaseIndex: `${index}_runs` },
        tables,
      })
      const { code, stdout, stderr } = await millrace([words[0]!, file, ...words.slice(1), '--state', state])
      expect(code, stdout + stderr).toBe(0)
    }

    await change("INSERT INTO t (id, name) VALUES (1, 'loaded'), (2, 'doomed'), (3, 'moved')")
    await run('run', '--until-caught-up')
    await change(`INSERT INTO t VALUES ${EVERY_VALUE}; DELETE FROM t WHERE id = 2; UPDATE t SET id = 4 WHERE id = 3`)
    await run('run', '--until-caught-up')
    expect(await search.document(index, '18446744073709551615')).toMatchObject({
      size: "it's",
      tags: ['a', 'c'],
      raw: 'AP+A',
    })
    await run('verify')

    await tidb.alter(database, 't', 'ALTER TABLE t ADD extra INT DEFAULT 9')
    await other.change('INSERT INTO t VALUES (1, 1)')
    tables.push({ from: `${other.database}.t`, to: `${index}_other` })
    await run('run', '--until-caught-up')
    await other.change('UPDATE t SET v = 2')
    await run('run', '--until-caught-up')
    expect(await search.document(index, 4)).toMatchObject({ name: 'moved', extra: 9 })
    expect(await search.document(`${index}_other`, 1)).toEqual({ id: 1, v: 2 })
    expect(await search.count(index)).toBe(5)
  })
}
