import { expect, it, onTestFinished } from 'vitest'
import { connector } from '../../../src/engine/sources/mysql'
import { describeWith } from '../../rig'

const ROWS = 131_072
/** The key's columns, their values for the row `n`, and how many fifths of the table the ranges must reach. */
const KEYS: [columns: string, values: string, fifths: number][] = [
  ['a BIGINT', 'n', 5],
  ['a BIGINT', `IF(n = ${ROWS - 1}, 1 << 40, n * 7)`, 5],
  ['a CHAR(32) CHARSET latin1', 'MD5(n)', 5],
  ['a VARCHAR(40)', "CONCAT('Customer-', LPAD(n, 8, '0'))", 5],
  ['a BINARY(16)', 'UNHEX(MD5(n))', 5],
  ['a DATETIME, b INT', "'2020-01-01' + INTERVAL n MINUTE, n", 5],
  ['a INT, b INT', '1, n', 4],
]

for (const server of ['mariadb', 'mysql8', 'mysql57'] as const) {
  describeWith('ranges from all over a large table', [server], (mysql) => {
    it.each(KEYS)('are short, and far apart, with the key (%s) = (%s)', async (columns, values, fifths) => {
      const database = await mysql.createDatabase()
      const source = connector.open(mysql.spec, 'test')
      onTestFinished(async () => void (await Promise.all([source.close(), mysql.dropDatabase(database)])))
      const key = columns.includes(',') ? 'a, b' : 'a'
      const doubling = Array.from({ length: Math.log2(ROWS) }, (_, at) => `INSERT n SELECT n + ${2 ** at} FROM n`)
      await mysql.query(`USE ${database}; CREATE TABLE n (n INT); INSERT n VALUES (0); ${doubling.join(';')};
        CREATE TABLE t (${columns}, PRIMARY KEY (${key})); INSERT t SELECT ${values} FROM n ORDER BY 1`)
      const [table] = await source.describe([{ database, name: 't' }])
      const { ranges } = await source.spread!(table!, 20, 50)

      const selection = { table: table! }
      const reached = new Set<number>()
      for (const range of ranges) {
        expect(await source.count(selection, range)).toBeLessThanOrEqual(50)
        reached.add(
          Math.floor((5 * (range.after ? await source.count(selection, { upTo: range.after }) : 0)) / (ROWS + 1)),
        )
      }
      expect(ranges.length).toBeGreaterThanOrEqual(10)
      expect(reached.size).toBeGreaterThanOrEqual(fifths)
    })
  })
}
