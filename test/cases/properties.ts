import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import type { KeyRange, Source } from '../../src/engine/model/source'
import type { Key, Row, TableSchema } from '../../src/engine/model/table'
import { connector } from '../../src/engine/sources/mysql'
import type { SearchServer, SqlServer } from '../rig'
import { parseExactly } from './documents'
import { columnTypes, type ColumnType, type Product, type Sample } from './generator'
import { Scene } from './scene'

const FIRST_SEED = Number(process.env.SEED ?? 1)
const SEEDS = Number(process.env.SEEDS ?? 1)
const ROWS = 25
const NULL: Sample = { sql: 'NULL', json: 'null' }
const SESSION = "SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES';"

/** Declares the seeded tests of values and keys for one server. Each seed draws every family of types anew. */
export function declareProperties(product: Product, mysql: () => SqlServer, search: SearchServer, seeds = SEEDS): void {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + seeds; seed++) {
    const families = columnTypes(product)
    const order = fc.shuffledSubarray(families, { minLength: families.length })
    const tuples = order.chain((shuffled) => fc.tuple(...shuffled))
    const types = async (): Promise<ColumnType[]> => (await fc.sample(tuples, { seed, numRuns: 1 }))[0]!
    it.concurrent(`gives the generator's values by load and by log (seed ${seed})`, () =>
      Scene.play(mysql(), search, async (scene) => checkValues(scene, await types(), seed)),
    )
    it.concurrent(`pages, splits and looks up keys of every type (seed ${seed})`, () =>
      Scene.play(mysql(), search, async (scene) => checkKeys(scene, await types(), seed)),
    )
  }
}

async function checkValues(scene: Scene, types: ColumnType[], seed: number): Promise<void> {
  const rows = await fc.sample(fc.tuple(...types.map(({ values }) => fc.option(values, { nil: NULL, freq: 10 }))), {
    seed,
    numRuns: ROWS,
  })
  const insert = (first: number): string =>
    `INSERT INTO t VALUES ${rows.map((row, i) => `(${first + i}, ${row.map(({ sql }) => sql).join()})`).join()}`
  await scene.sql(
    `${SESSION} CREATE TABLE t(id INT PRIMARY KEY, ${types.map(({ sql }, i) => `c${i} ${sql} NULL`).join()}); ${insert(0)}`,
  )
  const replication = scene.replicate([{ from: '$db.t', exclude: ['id'] }])
  const loaded = await replication.clean()
  await scene.sql(insert(ROWS))
  expect((await replication.clean()).read, 'rows read by query').toBe(loaded.read)

  const documents = await scene.documents()
  expect(Object.keys(documents)).toHaveLength(2 * ROWS)
  for (const [i, row] of rows.entries()) {
    const [byLoad, byLog] = [i, ROWS + i].map((id) => documents[id] as Record<string, unknown>)
    for (const [n, { sql, json }] of row.entries()) {
      const what = `${types[n]!.sql.slice(0, 40)} = ${sql.slice(0, 200)}`
      expect(byLoad![`c${n}`], `${what} by load`).toEqual(parseExactly(json))
      expect(JSON.stringify(byLog![`c${n}`]), `${what} by log`).toBe(JSON.stringify(byLoad![`c${n}`]))
    }
  }
}

/** Pairs the types into two-column keys, so that one table tries two of them. */
async function checkKeys(scene: Scene, types: ColumnType[], seed: number): Promise<void> {
  const keyable = types.filter(({ key }) => key !== 'never')
  const pairs = keyable.flatMap((type, i) => (i % 2 ? [] : [[type, keyable[i + 1] ?? type]]))
  for (const [n, pair] of pairs.entries()) {
    const [first, second] = await Promise.all(
      pair.map(({ values }) => fc.sample(values, { seed: seed + n, numRuns: 5 })),
    )
    const rows = first!.flatMap((a) => second!.map((b) => `(${a.sql}, ${b.sql})`))
    const parts = pair.map(({ key }, i) => `c${i}${key ? '(3)' : ''}${(n + i) % 3 ? '' : ' DESC'}`)
    await scene.sql(`${SESSION} CREATE TABLE k${n}(${pair.map(({ sql }, i) => `c${i} ${sql}`).join()}, PRIMARY KEY(${parts.join()}));
      INSERT IGNORE INTO k${n} VALUES ${rows.join()}`)
  }
  const source = connector.open(scene.mysql.spec, 'keys')
  try {
    const tables = await source.describe(pairs.map((_, n) => ({ database: scene.database, name: `k${n}` })))
    expect(tables).toHaveLength(pairs.length)
    for (const table of tables) {
      const what = table.columns.map(({ sqlType, charset }) => `${sqlType.slice(0, 30)} ${charset ?? ''}`).join()
      const all: Row[] = []
      for await (const rows of source.stream({ table })) all.push(...rows)
      const cuts = await source.split(table, 3)
      const paged: Row[] = []
      for (let i = 0; i <= cuts.length; i++)
        paged.push(...(await readPages(source, table, { after: cuts[i - 1], upTo: cuts[i] })))
      expect(paged.map(String).sort(), what).toEqual(all.map(String).sort())
      expect(await source.lookup({ table }, table.key, all as Key[]), what).toEqual(all.map((row) => [row]))
    }
  } finally {
    await source.close()
  }
}

async function readPages(source: Source, table: TableSchema, range: KeyRange): Promise<Row[]> {
  const rows: Row[] = []
  // The bound ends a cursor that goes round in circles.
  for (let done = false; !done && rows.length < 100;) {
    const page = await source.page({ table }, { ...range, after: (rows.at(-1) as Key | undefined) ?? range.after }, 3)
    rows.push(...page.rows)
    done = page.done
  }
  return rows
}
