import { afterAll, beforeAll, expect, it } from 'vitest'
import type { Source } from '../../../src/engine/model/source'
import type { Row, TableSchema } from '../../../src/engine/model/table'
import { NUMBERS } from '../../cases/scene'
import { withSource } from '../../faults/tail'
import { TcpProxy } from '../../faults/tcp-proxy'
import { describeWith } from '../../rig'

for (const name of ['mariadb', 'mysql8'] as const) {
  describeWith(`A read of a whole table of ${name}`, [name], (mysql) => {
    let database: string
    let table: TableSchema
    beforeAll(async () => {
      database = await mysql.createDatabase('stream')
      // Sixty megabytes, more than the sockets can hold. The disk holds only the numbers.
      await mysql.query(`USE ${database}; CREATE TABLE t(n INT, body TEXT AS (REPEAT('x', 6000)) VIRTUAL);
        INSERT INTO t(n) SELECT i FROM ${NUMBERS}`)
      table = (await withSource(mysql.spec, (source) => source.describe([{ database, name: 't' }])))[0]!
    })
    afterAll(() => mysql.dropDatabase(database))

    const READS: Record<string, (source: Source) => AsyncIterable<Row[]>> = {
      'without a key': (source) => source.stream({ table }),
      'by a query': (source) => source.sql!.stream(`SELECT * FROM ${database}.t`),
    }

    it.for(Object.keys(READS))('%s holds no lock while its reader is stalled, and loses no row', (read) =>
      withSource(mysql.spec, async (source) => {
        const numbers = new Set<unknown>()
        for await (const rows of READS[read]!(source)) {
          if (numbers.size === 0)
            await mysql.query(`SET lock_wait_timeout = 20; ALTER TABLE ${database}.t COMMENT 'free'`)
          for (const [n, body] of rows) if (String(body).length === 6000) numbers.add(n)
        }
        expect(numbers.size).toBe(10_000)
      }),
    )

    it('ends when its reader leaves, and fails when its connection is cut', async () => {
      const proxy = await TcpProxy.start(mysql)
      await withSource({ ...mysql.spec, port: proxy.port }, async (source) => {
        for await (const rows of source.stream({ table })) if (rows.length > 0) break
        await source.count({ table })
        expect(proxy.bytesFromServer).toBeLessThan(30e6)
        const reading = async (): Promise<void> => {
          for await (const rows of source.stream({ table })) if (rows.length > 0) proxy.cut()
        }
        await expect(reading()).rejects.toMatchObject({ code: 'disconnected' })
      }).finally(() => proxy.close())
    })

    it("gives the server's error if a query fails part-way", () =>
      withSource(mysql.spec, async (source) => {
        const reading = async (): Promise<void> => {
          const query = `SELECT body, 9223372036854775000 + n AS big FROM ${database}.t`
          for await (const rows of source.sql!.stream(query)) expect(rows).not.toEqual([])
        }
        await expect(reading()).rejects.toMatchObject({
          code: 'query-failed',
          message: expect.stringContaining('1690'),
        })
      }))
  })
}
