import { expect, it } from 'vitest'
import { withEnds } from '../../../src/engine/connectors'
import type { Entry, Dataset } from '../../../src/engine/model/plan'
import type { Rule } from '../../../src/engine/model/task'
import { planTask } from '../../../src/engine/plan/planner'
import { dump } from '../../../src/engine/sources/mysql/log/dump'
import { placeOf } from '../../../src/engine/sources/mysql/log/position'
import type { SqlTables } from '../../../src/engine/sources/mysql/sql/tables'
import { Scene } from '../../cases/scene'
import { idsSince, withSource } from '../../faults/tail'
import { describeWith } from '../../rig'

const MB = 2 ** 20
/** `body` is computed as it is read, so that the server has little to store. */
const SIZED = "(id INT PRIMARY KEY, up INT, size INT, body LONGTEXT AS (REPEAT('x', size)) VIRTUAL, KEY(up))"
const bytesOf = (entries: Entry[]): number => entries.reduce((sum, { docs }) => sum + docs[0]!.body!.length, 0)

describeWith('Data whose first rows are small', ['mariadb', 'opensearch'], (mysql, search) => {
  const withDataset = (setup: string, rule: Omit<Rule, 'from'>, use: (dataset: Dataset) => Promise<void>): Promise<void> =>
    Scene.play(mysql, search, async (scene) => {
      await scene.sql(`CREATE TABLE t${SIZED}; CREATE TABLE c LIKE t; ${setup}`)
      const { task } = scene.replicate([{ from: '$db.t', ...rule }])
      await withEnds(task, async (ends) => use((await planTask(task, ends)).indices[0]!.datasets[0]!))
    })
  const rows = (table: string, count: number, up: string, size: string): string =>
    `INSERT INTO ${table}(id, up, size) SELECT i, ${up}, ${size} FROM $n WHERE i <= ${count};`
  const children = { embed: [{ as: 'c', from: 'c', match: { up: 'id' }, many: true }] }
  const MANY_CHILDREN = rows('t', 500, '0', '0') + rows('c', 3000, '401 + i % 100', '10000')

  const CASES: Record<string, [setup: string, rule: Omit<Rule, 'from'>]> = {
    'many children': [MANY_CHILDREN, children],
    'many children and no key': [`${MANY_CHILDREN} ALTER TABLE t DROP PRIMARY KEY`, children],
    'one large row that many embed': [
      rows('t', 500, 'IF(i > 400, 1, NULL)', '0') + rows('c', 1, '0', '300000'),
      { embed: [{ as: 'big', from: 'c', match: { id: 'up' } }] },
    ],
    'large rows': [rows('t', 500, '0', 'IF(i > 400, 300000, 0)'), {}],
  }

  it.for(Object.keys(CASES))('is scanned and read again in small parts, with %s', (name) =>
    withDataset(...CASES[name]!, async (dataset) => {
      const [rowKeys, sizes]: [string[], number[]] = [[], []]
      for await (const { entries } of dataset.scan({ part: 0 })) {
        rowKeys.push(...entries.map(({ rowKey }) => rowKey))
        sizes.push(bytesOf(entries))
      }
      expect([rowKeys.length, new Set(rowKeys).size]).toEqual([500, 500])
      const total = sizes.reduce((sum, size) => sum + size)
      expect(total).toBeGreaterThan(30e6)
      let again = 0
      for (let at = 0; dataset.keyed && at < rowKeys.length;) {
        const { entries, count } = await dataset.readSome(rowKeys.slice(at))
        expect(entries.map(({ rowKey }) => rowKey)).toEqual(rowKeys.slice(at, (at += count)))
        again += sizes[sizes.push(bytesOf(entries)) - 1]!
      }
      expect(again).toBe(dataset.keyed ? total : 0)
      expect(Math.max(...sizes)).toBeLessThan(12 * MB)
    }),
  )

  it('has its documents that fit no part made one at a time, and all of them', () =>
    withDataset(rows('t', 6, '0', `IF(i % 3 = 0, 1, ${7 * MB})`), {}, async (dataset) => {
      const pages: Entry[][] = []
      const ranges = [
        { part: 0, upTo: [3] },
        { part: 0, after: [3] },
      ]
      await Promise.all(
        ranges.map(async (range) => {
          for await (const { entries, rest } of dataset.scan(range)) if (rest || entries.length > 0) pages.push(entries)
        }),
      )
      expect(
        pages
          .flat()
          .map(({ rowKey }) => rowKey)
          .sort(),
      ).toEqual(['1', '2', '3', '4', '5', '6'])
      // An empty page is a scan that stood back for the other.
      expect(pages).toContainEqual([])
      const reads = await Promise.all([dataset.readSome(['1', '2']), dataset.readSome(['4'])])
      expect(reads.map(({ count }) => count)).not.toContain(2)
    }))
})

for (const [name, compression] of [
  ['mariadb', ''],
  ['mysql8', 'SET binlog_transaction_compression = ON;'],
] as const) {
  describeWith(`Large rows in the log of ${name}`, [name, 'opensearch'], (mysql, search) => {
    it('are given whole if their table is followed, and otherwise passed over', () =>
      Scene.play(mysql, search, (scene) =>
        withSource(mysql.spec, async (source) => {
          await scene.sql('CREATE TABLE t(body LONGTEXT); CREATE TABLE other LIKE t')
          const [table] = await source.describe([{ database: scene.database, name: 't' }])
          const from = await source.log.visible()
          await scene.sql(`${compression} BEGIN; INSERT INTO t VALUES ('first');
            INSERT INTO other VALUES (REPEAT('o', ${5 * MB})); INSERT INTO t VALUES (REPEAT('t', ${5 * MB})), ('last'); COMMIT`)
          const bodies = (await idsSince(source.log, table!, from)) as string[]
          expect(bodies.map((body) => body.replace(/^t+$/, ({ length }) => `${length / MB} MB`))).toEqual([
            'first',
            '5 MB',
            'last',
          ])

          let held = 0
          const login = await (source as unknown as SqlTables).pool.connect()
          for await (const events of dump(login, { from: placeOf(from) }))
            held = Math.max(held, ...events.map(({ length }) => length))
          expect(held).toBeLessThan(2 * MB)
        }),
      ))
  })
}
