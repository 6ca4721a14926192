import type { FieldSpec } from '../../src/engine/model/target'
import { connector } from '../../src/engine/sources/mysql'
import { dialectOf } from '../../src/engine/targets/elasticsearch/dialect'
import { definitionOf } from '../../src/engine/targets/elasticsearch/mapping'
import type { SqlServer } from '../rig'

export const DATABASE = 'millrace_bench'

const pick = (words: string) => `ELT(1 + n % ${words.split(' ').length}, '${words.split(' ').join("', '")}')`

/** Name, SQL type, and value for row `n`. */
type ColumnRecipe = [string, string, string]

const TITLE = `CONCAT(${pick('red green blue large small steel café')}, ' ', ${pick('chair table lamp desk shelf rug sofa bed mirror stool bench')}, ' model ', n % 5000)`
const NOTE = `CONCAT('Deliver to door ', n % 900, ', ring "twice" and leave the parcel with the neighbour if nobody answers. Ref ', MD5(n % 50000))`

const ORDER: ColumnRecipe[] = [
  ['customer_id', 'INT NOT NULL', 'CRC32(n) % 100000'],
  ['sku', 'VARCHAR(32)', "CONCAT('SKU-', LEFT(MD5(n), 10))"],
  ['title', 'VARCHAR(200)', TITLE],
  ['note', 'TEXT', NOTE],
  ['status', "ENUM('new', 'paid', 'shipped', 'void')", '1 + n % 4'],
  ['qty', 'SMALLINT', 'n % 20'],
  ['price', 'DECIMAL(12, 2)', 'CRC32(n) % 1000000 / 100'],
  ['weight', 'DOUBLE', 'n / 977'],
  ['created', 'DATETIME(3)', "'2020-01-01' + INTERVAL n * 37 SECOND"],
  ['updated', 'TIMESTAMP NULL', "'2021-01-01' + INTERVAL n * 17 SECOND"],
  ['attrs', 'JSON', `JSON_OBJECT('color', ${pick('r g b')}, 'size', n % 12)`],
]
const NUMBER_KEY: ColumnRecipe = ['id', 'BIGINT UNSIGNED PRIMARY KEY', 'n']

const wide = (at: number): ColumnRecipe => {
  const kinds: ColumnRecipe[] = [
    [`count_${at}`, 'INT', `CRC32(n + ${at}) % 1000`],
    [`code_${at}`, 'VARCHAR(16)', `LEFT(MD5(n % 3000 + ${at}), 8)`],
    [`amount_${at}`, 'DECIMAL(10, 2)', `CRC32(n * ${at}) % 100000 / 100`],
    [`day_${at}`, 'DATE', `'2020-01-01' + INTERVAL (n + ${at}) % 2000 DAY`],
  ]
  return kinds[at % kinds.length]!
}

/** `share` scales a table's rows, so that each takes about as long to load. */
export const SHAPES = {
  narrow: { share: 1, columns: [NUMBER_KEY, ...ORDER] },
  wide: { share: 0.1, columns: [NUMBER_KEY, ...Array.from({ length: 99 }, (_, at) => wide(at))] },
  'large-text': {
    share: 0.05,
    columns: [
      NUMBER_KEY,
      ORDER[2]!,
      ['body', 'MEDIUMTEXT', `REPEAT(CONCAT(${NOTE}, ' ', ${TITLE}, '.\\n'), 60 + n % 80)`],
    ],
  },
  'text-keyed': { share: 0.5, columns: [['id', 'CHAR(32) PRIMARY KEY', 'MD5(n)'], ...ORDER] },
} satisfies Record<string, { share: number; columns: ColumnRecipe[] }>

export type Shape = keyof typeof SHAPES

export interface BenchTable {
  name: string
  /** As database.table. */
  from: string
  rows: number
  properties: object
}

/** The tables that SHAPES names, or all of them. Each is made when its turn comes. */
export async function* shapedTables(mysql: SqlServer, narrowRows: number) {
  for (const shape of (process.env.SHAPES?.split(',') ?? Object.keys(SHAPES)) as Shape[]) {
    yield { shape, table: await benchTable(mysql, shape, Math.round(narrowRows * SHAPES[shape].share)) }
  }
}

/** A derived table whose column `n` runs from 1 to `count`, in order. */
export function numbers(count: number) {
  const digit = `(${Array.from({ length: 10 }, (_, value) => `SELECT ${value} AS d`).join(' UNION ALL ')})`
  const places = Array.from({ length: String(count - 1).length }, (_, place) => place)
  const sum = places.map((place) => `${10 ** place} * p${place}.d`).join(' + ')
  return `(SELECT 1 + ${sum} AS n FROM ${places.map((place) => `${digit} p${place}`).join(', ')} ORDER BY n LIMIT ${count}) numbers`
}

/** Runs statements that make `name`, unless an earlier run has. They are kept out of the log. */
export async function once(mysql: SqlServer, name: string, statements: string) {
  await mysql.query(
    `CREATE DATABASE IF NOT EXISTS ${DATABASE} CHARACTER SET utf8mb4; CREATE TABLE IF NOT EXISTS ${DATABASE}.made (name VARCHAR(64) PRIMARY KEY)`,
  )
  if ((await mysql.query(`SELECT 1 FROM ${DATABASE}.made WHERE name = ?`, [name])).length > 0) return
  await mysql.query(
    `USE ${DATABASE}; SET sql_log_bin = 0, time_zone = '+00:00'; ${statements}; INSERT INTO made VALUES ('${name}')`,
  )
}

export async function benchTable(mysql: SqlServer, shape: Shape, rows: number): Promise<BenchTable> {
  const name = `${shape.replace('-', '_')}_${rows}`
  const columns: ColumnRecipe[] = SHAPES[shape].columns
  await once(
    mysql,
    name,
    `DROP TABLE IF EXISTS ${name}; CREATE TABLE ${name} (${columns.map(([column, type]) => `${column} ${type}`).join(', ')});
     INSERT INTO ${name} SELECT ${columns.map(([, , value]) => value).join(', ')} FROM ${numbers(rows)} ORDER BY 1; ANALYZE TABLE ${name}`,
  )
  return { name, from: `${DATABASE}.${name}`, rows, properties: await defaultProperties(mysql, name) }
}

/** Millrace's default mapping of the table, which the ceiling and the bare copy get too. */
async function defaultProperties(mysql: SqlServer, name: string) {
  const source = connector.open(mysql.spec, 'bench')
  const [table] = await source.describe([{ database: DATABASE, name }]).finally(() => source.close())
  const fields = table!.columns.map((column): FieldSpec => ({
    name: column.name,
    column,
    options: { holds: 'objects' },
    inputs: [],
  }))
  const dialect = dialectOf({ product: 'OpenSearch', version: '2.19' })
  return definitionOf({ name, fields, open: false, settings: {} }, dialect).mappings.properties!
}
