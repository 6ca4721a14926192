import { afterAll, beforeAll, expect, it } from 'vitest'
import type { Key, Row, TableSchema } from '../../../src/engine/model/table'
import { connector } from '../../../src/engine/sources/mysql'
import type { SqlTables } from '../../../src/engine/sources/mysql/sql/tables'
import { NUMBERS } from '../../cases/scene'
import { withSource } from '../../faults/tail'
import { TcpProxy } from '../../faults/tcp-proxy'
import { describeWith } from '../../rig'

for (const name of ['mariadb', 'mysql8', 'mysql57'] as const) {
  describeWith(`Reading from ${name}`, [name], (mysql) => {
    const source = connector.open(mysql.spec, 'test') as unknown as SqlTables
    let database: string
    let tables = 0
    beforeAll(async () => void (database = await mysql.createDatabase('read')))
    afterAll(() => Promise.all([source.close(), mysql.dropDatabase(database)]))

    async function create(definition: string, rows: string): Promise<TableSchema> {
      const table = `t${++tables}`
      await mysql.query(`USE ${database}; SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00';
        CREATE TABLE ${table}(${definition}); INSERT INTO ${table} ${rows}`)
      return (
        await source.describe([
          { database, name: table },
          { database, name: 'missing' },
        ])
      )[0]!
    }

    async function pages(table: TableSchema, limit: number, where?: string): Promise<Row[][]> {
      const read: Row[][] = []
      for (let done = false; !done;) {
        const after = read.at(-1)?.at(-1)?.slice(0, table.key.length) as Key | undefined
        const page = await source.page({ table, where }, { after }, limit)
        read.push(page.rows)
        done = page.done
      }
      return read
    }

    /** Rows that the engine has visited for this source's one connection. */
    async function visited(): Promise<number> {
      const status = await source.pool.query(
        "SHOW SESSION STATUS WHERE Variable_name IN ('Handler_read_next', 'Handler_read_prev')",
      )
      return status.reduce((sum, [, count]) => sum + Number(count), 0)
    }

    it.for([
      ['a INT, b INT, PRIMARY KEY(a, b)', 'i % 3, i'],
      ["a ENUM('z','y','x'), b INT, PRIMARY KEY(a, b)", '1 + i % 3, i'],
      ['a INT, b INT, PRIMARY KEY(a, b DESC)', 'i % 3, i'],
      ['a BIT(20), b INT, PRIMARY KEY(a)', 'i, i'],
      ['a FLOAT, b INT, PRIMARY KEY(a)', 'i / 7, i'],
      ['a TIME(3), b INT, PRIMARY KEY(a)', 'SEC_TO_TIME(i - 1000), i'],
      ['a VARCHAR(40) CHARSET latin1, b INT, PRIMARY KEY(a)', 'MD5(i), i'],
      ['a TEXT, b INT, PRIMARY KEY(a(12))', 'MD5(i), i'],
    ])('pages along the index of %s', async ([definition, cells]) => {
      const table = await create(definition!, `SELECT ${cells} FROM ${NUMBERS} WHERE i <= 3000`)
      const before = await visited()
      const rows = (await pages(table, 100)).flat()
      expect((await visited()) - before).toBeLessThan(3 * 3000)
      expect([rows.length, new Set(rows.map(String)).size]).toEqual([3000, 3000])
    })

    it('pages over invalid labels and impossible dates in a key', async () => {
      const dates = ["'0000-00-00'", "'2021-02-30'", "'2021-06-00'"]
      const rows = ["'none'", "'b'", "'a'"].flatMap((label) => dates.map((date) => `(${label}, ${date})`))
      const table = await create("a ENUM('b','a'), b DATE, PRIMARY KEY(a, b)", `VALUES ${rows.join()}`)
      const read = (await pages(table, 1)).flat()
      expect(read.map(([label]) => label).join()).toBe(',,,b,b,b,a,a,a')
      expect(await source.lookup({ table }, table.key, read as Key[])).toEqual(read.map((row) => [row]))
    })

    it('splits evenly in spite of huge gaps', async () => {
      const table = await create(
        'id BIGINT UNSIGNED PRIMARY KEY',
        `SELECT IF(i < 1000, i, 18446744073709551615) FROM ${NUMBERS} WHERE i <= 1000`,
      )
      expect(await source.split(table, 4)).toEqual([[250], [500], [750]])
    })

    it('bounds a page of large rows in bytes', async () => {
      const table = await create(
        'id INT PRIMARY KEY, body LONGTEXT',
        `SELECT i, REPEAT('x', 1000000) FROM ${NUMBERS} WHERE i <= 12`,
      )
      const read = await pages(table, 1000)
      expect(Math.max(...read.map((page) => page.length))).toBeLessThan(6)
      expect(read.flat().map(([id]) => id)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12])
    })

    it("matches probes by the column's collation", async () => {
      const table = await create(
        'id INT PRIMARY KEY, tag VARCHAR(9) CHARSET latin1',
        "VALUES (3,'abc'),(1,'ABC'),(2,'?'),(4,NULL)",
      )
      const found = await source.lookup(
        { table, where: 'id < 9' },
        ['tag'],
        [['Abc'], ['abc '], ['中'], [null], ["' OR 1 -- "]],
      )
      expect(found.map((rows) => rows.map(([id]) => id))).toEqual([[1, 3], [1, 3], [], [], []])
    })

    it('gives totals that leave impossible dates out', async () => {
      const table = await create(
        'id INT PRIMARY KEY, d DECIMAL(5,2), at DATETIME(3), x DOUBLE',
        "VALUES (1, 1.25, '1969-12-31 23:59:59.5', 1e308), (2, -3, '2021-02-30', 1e308), (3, NULL, '0000-00-00', 1)",
      )
      expect(await source.totals({ table }, ['d', 'at', 'x'])).toEqual([
        { present: 2, sum: -1.75, min: -3, max: 1.25 },
        { present: 1, min: -500, max: -500 },
        { present: 3, min: 1, max: 1e308 },
      ])
    })

    it("gives a query's rows the values of a table's", async () => {
      const table = await create(
        'id BIGINT UNSIGNED PRIMARY KEY, f FLOAT, b BIT(9), d DECIMAL(6,2) ZEROFILL, x BLOB, j JSON, g POINT, t TIME(2), y YEAR',
        "VALUES (18446744073709551615, 16777.217, 300, 1.5, 'x', '[1]', POINT(1,2), '-1:00', 0)",
      )
      const query = `SELECT * FROM ${database}.${table.name};`
      expect((await source.sql.describe(query)).map(({ kind }) => kind)).toEqual(table.columns.map(({ kind }) => kind))
      const rows: Row[] = []
      for await (const chunk of source.sql.stream(query)) rows.push(...chunk)
      expect(rows).toEqual((await pages(table, 9)).flat())
      expect([rows[0]!.slice(0, 4), await source.sql.count(query)]).toEqual([
        ['18446744073709551615', 16777.217, 300, '1.50'],
        1,
      ])
    })

    it('lets no filter or query write, even through a function', async () => {
      const table = await create('id INT PRIMARY KEY', 'VALUES (1)')
      await mysql.query(`USE ${database}; CREATE TABLE journal(id INT);
        CREATE FUNCTION jot() RETURNS INT DETERMINISTIC BEGIN INSERT INTO journal VALUES (1); RETURN 1; END`)
      await expect(source.count({ table, where: 'jot()' })).rejects.toMatchObject({ code: 'query-failed' })
      await expect(source.sql.count(`DELETE FROM ${database}.${table.name}`)).rejects.toMatchObject({
        code: 'query-failed',
      })
      expect(await source.count({ table, where: 'id NOT IN (SELECT id FROM journal)' })).toBe(1)
    })

    it('tells a bad filter from a changed or missing table', async () => {
      const table = await create('id INT PRIMARY KEY, v INT', 'VALUES (1, 1)')
      await expect(pages(table, 1, 'nope = 1')).rejects.toMatchObject({ code: 'query-failed' })
      await mysql.query(`ALTER TABLE ${database}.${table.name} DROP v`)
      await expect(pages(table, 1, 'id = 1')).rejects.toMatchObject({ code: 'schema-changed' })
      await mysql.query(`DROP TABLE ${database}.${table.name}`)
      await expect(pages(table, 1)).rejects.toMatchObject({ code: 'table-missing' })
    })

    it('waits for a slow query, but not on a dead socket', async () => {
      const table = await create('id INT PRIMARY KEY', 'VALUES (1)')
      const proxy = await TcpProxy.start(mysql)
      await withSource({ ...mysql.spec, port: proxy.port, timeoutSeconds: 2 }, async (far) => {
        const holder = await mysql.connect()
        await holder.query(`LOCK TABLES ${database}.${table.name} WRITE`)
        const slow = far.count({ table })
        await holder.query('DO SLEEP(3); UNLOCK TABLES').finally(() => holder.end())
        expect(await slow).toBe(1)
        proxy.silence()
        await expect(far.count({ table })).rejects.toMatchObject({ code: 'timed-out' })
        expect(await far.count({ table })).toBe(1)
      }).finally(() => proxy.close())
    })
  })
}
