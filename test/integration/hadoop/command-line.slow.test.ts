import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest'
import type { Task } from '../../../src/engine/model/task'
import {
  describeWith,
  loadRentals,
  millrace,
  RENTALS_COUNTS,
  type RunningCli,
  spawnMillrace,
  tempDir,
  uniqueName,
  writeTask,
} from '../../rig'
import { hbaseJob, phoenixJob } from '../../unit/hadoop/lts-jobs'
import { createCustomers, createLtsSource, CUSTOMER_CELLS, CUSTOMERS_PATH, maprGateway } from './examples'
import { gatewayProxy, HbaseRest, phoenixSql } from './gateways'

/** A task file and its state folder. */
function commandLine(file: string) {
  const state = tempDir()
  const env = { JOB_MAIN_PASSWORD: '' }
  const exits = async (code: number, ...words: string[]): Promise<string> => {
    const result = await millrace([...words, file, '--state', state], { env })
    expect(result, result.stdout + result.stderr).toMatchObject({ code })
    return result.stdout + result.stderr
  }
  return {
    exits,
    catchUp: (code = 0) => exits(code, 'run', '--until-caught-up'),
    async start(): Promise<RunningCli & { stop(): Promise<unknown> }> {
      const run = await spawnMillrace(['run', file, '--state', state], { env })
      const stop = () => (run.process.kill(), run.exited)
      onTestFinished(async () => void (await stop()))
      return { ...run, stop }
    },
  }
}

const taskOf = (task: Omit<Task, 'version' | 'name'>) =>
  commandLine(writeTask({ version: 1, name: uniqueName('task'), ...task }))

describeWith(
  'HBase and Phoenix from the command line',
  ['mariadb', 'hbase', 'phoenix', 'opensearch'],
  (mysql, hbase, phoenix, search) => {
    const rest = new HbaseRest(hbase.url)
    const sql = (...statements: string[]) => phoenixSql(phoenix.url, ...statements)
    const sources = { main: mysql.spec }
    let database: string
    beforeAll(async () => void (database = await createLtsSource(mysql)))
    afterAll(() => mysql.dropDatabase(database))

    const drop = {
      hbase: (name: string) => rest.drop(name),
      phoenix: (name: string) => sql(`DROP TABLE IF EXISTS ${name}`),
    }
    function tableName(kind: keyof typeof drop): string {
      const name = uniqueName('cli')
      onTestFinished(async () => void (await drop[kind](name)))
      return name
    }

    async function importJob(text: string, url: string) {
      const [job, task] = ['job.json', 'task.yaml'].map((name) => join(tempDir(), name)) as [string, string]
      writeFileSync(job, text)
      const source = `mysql://${mysql.user}@${mysql.host}:${mysql.port}`
      const words = ['import', job, '--source', source, '--target', url, '--output', task, '--name', 'job']
      expect(await millrace(words)).toMatchObject({ code: 0 })
      return commandLine(task)
    }

    it('imports, runs, verifies and repairs an LTS job for HBase', async () => {
      const table = tableName('hbase')
      const task = await importJob(hbaseJob(`${database}.test`, table), hbase.url)
      await task.exits(0, 'check')
      expect(await rest.families(table)).toBeUndefined()
      await task.exits(0, 'run')
      const ninth = { 'f1:col1': 'title 99', 'f1:col2': 'content 9', 'f1:id': '9', 'f1:title': 'title 9' }
      expect(await rest.row(table, 'idg9')).toEqual(ninth)
      expect(await rest.row(table, 'idg3')).not.toHaveProperty('f1:col2')
      await task.exits(0, 'verify')

      await rest.put(table, [
        ['idg9', { 'f1:col2': 'edited', 'f1:stray': 'x' }],
        ['idg99', { 'f1:id': '99' }],
      ])
      await rest.delete(table, 'idg1')
      await task.exits(3, 'verify')
      await task.exits(0, 'verify', '--repair')
      expect(await Promise.all(['idg9', 'idg99', 'idg1'].map((key) => rest.row(table, key)))).toEqual([
        ninth,
        undefined,
        expect.anything(),
      ])
    })

    it('imports, runs, verifies and repairs an LTS job for Phoenix', async () => {
      const table = tableName('phoenix')
      const task = await importJob(phoenixJob(`${database}.test`, table), phoenix.url)
      await task.exits(0, 'check')
      await task.exits(0, 'run')
      const select = `SELECT heading, TO_CHAR(ts), CAST(datetime AS DECIMAL), TO_CHAR("DATE"), TO_CHAR("TIME"), b, f, d FROM ${table}`
      expect(await sql(`${select} WHERE id = 9`)).toEqual([
        [
          'title 9',
          '2026-01-02 03:04:05.000',
          '1767323045678.901',
          '2026-01-02 00:00:00.000',
          '1970-01-01 03:04:05.000',
          'true',
          String(Math.fround(1.1)),
          '2.25',
        ],
      ])
      await task.exits(0, 'verify')

      await sql(
        `UPSERT INTO ${table} (id, d) VALUES (9, 0)`,
        `UPSERT INTO ${table} (id) VALUES (99)`,
        `DELETE FROM ${table} WHERE id = 1`,
      )
      await task.exits(3, 'verify')
      await task.exits(0, 'verify', '--repair')
      expect(await sql(`SELECT COUNT(*), MAX(id), MIN(d) FROM ${table}`)).toEqual([['12', '12', '2.25']])
    })

    it.for([hbase, phoenix])(
      'follows a table into $name, through an outage and a change of schema',
      async ({ name, spec, url }) => {
        const to = tableName(name)
        const from = `${database}.${name}`
        await mysql.query(
          `CREATE TABLE ${from} (k VARCHAR(20) PRIMARY KEY, v TEXT, n INT); INSERT INTO ${from} VALUES ('schema', 'a', 1), ('a*', 'b', 2), ('a', 'c', 3)`,
        )
        const proxy = await gatewayProxy(url)
        onTestFinished(() => proxy.close())
        const task = taskOf({
          sources,
          target: { ...spec, url: proxy.url },
          tables: [{ from, to }],
          limits: { lateWriteSeconds: 3 },
        })
        const valueOf = async (key: string, column = 'v'): Promise<unknown> => {
          if (name === 'hbase') return rest.row(to, key).then((row) => row && (row[`f:${column}`] ?? null))
          return (await sql(`SELECT ${column} FROM ${to} WHERE k = '${key}'`).catch(() => []))[0]?.[0]
        }
        await task.catchUp()
        const run = await task.start()
        await mysql.query(
          `DELETE FROM ${from} WHERE k IN ('schema', 'a*'); UPDATE ${from} SET v = NULL; INSERT INTO ${from} VALUES ('a*', 'back', 4)`,
        )
        await expect
          .poll(() => Promise.all(['schema', 'a*', 'a'].map((key) => valueOf(key))))
          .toEqual([undefined, 'back', null])

        proxy.intercept = () => 'drop'
        await mysql.query(`INSERT INTO ${from} VALUES ('during', 'outage', 5)`)
        await run.waitFor(/was closed/)
        proxy.intercept = undefined
        await expect.poll(() => valueOf('during')).toBe('outage')

        await mysql.query(`ALTER TABLE ${from} ADD w INT DEFAULT 7, DROP n`)
        await expect.poll(() => Promise.all([valueOf('a', 'w'), valueOf('a', 'n')])).toEqual(['7', null])
        await run.stop()
        await drop[name](to)
        await task.catchUp()
        expect(await valueOf('during')).toBe('outage')
        await task.exits(0, 'verify')
      },
    )

    it('lists a value that is too large as a reject, until the row is corrected', async () => {
      const to = tableName('phoenix')
      const from = `${database}.sized`
      await mysql.query(
        `CREATE TABLE ${from} (id INT PRIMARY KEY, v TEXT); INSERT INTO ${from} VALUES (1, 'fits'), (2, 'far too long')`,
      )
      await sql(`CREATE TABLE ${to} (id INTEGER PRIMARY KEY, v VARCHAR(5))`)
      const task = taskOf({ sources, target: phoenix.spec, tables: [{ from, to }] })
      await task.catchUp(3)
      expect(await task.exits(3, 'rejects', 'list')).toContain('does not fit V VARCHAR(5)')
      await mysql.query(`UPDATE ${from} SET v = 'short' WHERE id = 2`)
      await task.catchUp()
      expect(await sql(`SELECT v FROM ${to}`)).toEqual([['fits'], ['short']])
    })

    it('names a missing family and an unreachable gateway in the pre-check', async () => {
      const to = tableName('hbase')
      await rest.create(to, 'cf')
      const tables = [{ from: `${database}.test`, to, family: 'f1' }]
      expect(await taskOf({ sources, target: hbase.spec, tables }).exits(1, 'check')).toContain('no column family f1')
      const closed = await gatewayProxy(hbase.url)
      closed.close()
      const unreachable = taskOf({ sources, target: { ...hbase.spec, url: closed.url }, tables })
      expect(await unreachable.exits(1, 'check')).toContain(new URL(closed.url).host)
    })

    it.for([hbase, phoenix])('loads and verifies the rental shop in $name', async ({ name, spec }) => {
      const rentals = await loadRentals(mysql)
      onTestFinished(async () => {
        await Promise.all(Object.keys(RENTALS_COUNTS).map((table) => drop[name](`${rentals}_${table}`)))
        await mysql.dropDatabase(rentals)
      })
      const task = taskOf({ sources, target: spec, tables: [{ from: `${rentals}.*` }] })
      await task.catchUp()
      expect(await task.exits(0, 'verify')).toContain(`${rentals}_film_actor`)
    })

    it('indexes a selection of a MapR path, follows it, and takes an edited selection', async () => {
      const table = tableName('hbase')
      const index = uniqueName('myproduct')
      await createCustomers(rest, table)
      const proxy = await maprGateway(hbase.url, table)
      onTestFinished(() => (proxy.close(), search.dropIndices(index)))
      const file = writeTask({})
      const select = (cells: string): void => {
        const types = { 'review:number_of_stars': 'int', 'review:date': 'date' }
        const rule = { from: CUSTOMERS_PATH, to: index, cells: { select: cells, types } }
        const main = { kind: 'hbase', url: proxy.url, pollSeconds: 0.5, reconcileSeconds: 3 }
        writeFileSync(
          file,
          JSON.stringify({
            version: 1,
            name: index,
            sources: { main },
            target: search.spec,
            tables: [rule],
            limits: { lateWriteSeconds: 3 },
          }),
        )
      }
      select(CUSTOMER_CELLS)
      const task = commandLine(file)
      await task.exits(0, 'check')
      await task.catchUp()
      const ada = {
        row_key: 'ada',
        personal: { name: 'Ada' },
        purchase: { item: '2026-01-02' },
        review: { number_of_stars: 5 },
      }
      expect(await search.document(index, 'ada')).toEqual(ada)

      const run = await task.start()
      await rest.put(table, [
        ['bo', { 'review:date': Buffer.from('00000000000003e8', 'hex'), 'personal:city': 'Oslo' }],
      ])
      const bo = { personal: { city: 'Oslo', name: 'Bo' }, review: { date: '1970-01-01T00:00:01.000Z' } }
      await expect.poll(() => search.document(index, 'bo')).toMatchObject(bo)
      await rest.delete(table, 'cy')
      await rest.put(table, [['old', { 'personal:name': 'Back-dated' }]], 1000)
      await expect
        .poll(() => Promise.all(['cy', 'old'].map((id) => search.document(index, id))))
        .toEqual([undefined, expect.anything()])
      await run.stop()
      const found = await search.request('POST', `${index}/_count`, { query: { match: { 'personal.city': 'Oslo' } } })
      expect(found).toMatchObject({ count: 1 })

      await rest.delete(table, 'old')
      await task.catchUp()
      expect(await search.count(index)).toBe(2)
      select('personal:name,review')
      await task.catchUp()
      const review = { number_of_stars: 5, text: 'not selected' }
      expect(await search.document(index, 'ada')).toEqual({ row_key: 'ada', personal: { name: 'Ada' }, review })
      await task.exits(0, 'verify')
      select('personal,nope')
      expect(await task.exits(1, 'check')).toContain('has no column family nope')
    })
  },
)
