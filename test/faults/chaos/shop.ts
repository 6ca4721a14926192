import { expect } from 'vitest'
import type { Rule } from '../../../src/engine/model/task'
import { readDocuments, type Documents } from '../../cases/documents'
import type { Scene } from '../../cases/scene'

/** Ids are drawn from this range, so that writes often meet. */
export const IDS = 400
export const PLAIN_ROWS = 6000

export const SCHEMA = `
  CREATE TABLE plain(id INT PRIMARY KEY, v INT, note VARCHAR(300));
  CREATE TABLE named(id VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, v INT);
  CREATE TABLE filtered(id INT PRIMARY KEY, v INT);
  CREATE TABLE shard_0(id INT PRIMARY KEY, v INT); CREATE TABLE shard_1 LIKE shard_0;
  CREATE TABLE left_half(id INT PRIMARY KEY, v INT); CREATE TABLE right_half(id INT PRIMARY KEY, w INT);
  CREATE TABLE maker(id INT PRIMARY KEY, v INT);
  CREATE TABLE product(id INT PRIMARY KEY, v INT, maker_id INT,
    FOREIGN KEY(maker_id) REFERENCES maker(id) ON DELETE SET NULL ON UPDATE CASCADE);
  CREATE TABLE part(id INT PRIMARY KEY, v INT, product_id INT,
    FOREIGN KEY(product_id) REFERENCES product(id) ON DELETE CASCADE ON UPDATE CASCADE);
  INSERT INTO plain SELECT i, i, REPEAT('note ', 50) FROM $n WHERE i <= ${PLAIN_ROWS};
  INSERT INTO named SELECT CONCAT('k', id), v FROM plain WHERE id <= ${IDS};
  ${['filtered', 'shard_0', 'shard_1', 'left_half', 'right_half', 'maker']
    .map(
      (table) =>
        `INSERT INTO ${table} SELECT id, v FROM plain WHERE id <= ${IDS} AND CRC32(CONCAT(id, '${table}')) % 4;`,
    )
    .join('\n')}
  INSERT INTO product SELECT id, v, (SELECT MAX(m.id) FROM maker m WHERE m.id <= plain.id % 20) FROM plain WHERE id <= ${IDS};
  INSERT INTO part SELECT id, v, 1 + id % 150 FROM plain WHERE id <= ${IDS}`

export const RULES: Rule[] = [
  { from: '$db.plain' },
  { from: '$db.named' },
  { from: '$db.filtered', where: 'v % 3 <> 0' },
  { from: '$db.shard_*', to: '$db_shards' },
  { from: '$db.left_half', to: '$db_view' },
  { from: '$db.right_half', to: '$db_view' },
  {
    from: '$db.product',
    embed: [
      { as: 'maker', from: '$db.maker', match: { id: 'maker_id' } },
      { as: 'parts', from: '$db.part', match: { product_id: 'id' }, many: true },
    ],
  },
]

export const views = (database: string): string => `${database}_view[id]`

/** Compares every index, or `only` some. */
export async function expectDocuments(scene: Scene, after: string, only?: string[]): Promise<void> {
  for (const [index, expected] of Object.entries(await expectedDocuments(scene))) {
    if (only && !only.includes(index)) continue
    const found = await readDocuments(scene.search, `${scene.database}_${index}`, JSON.parse)
    expect(found, `${index} after ${after}`).toEqual(expected)
  }
}

/** What each index must hold, from plain SELECTs and nothing of the engine. */
async function expectedDocuments(scene: Scene): Promise<Record<string, Documents>> {
  type Row = Record<string, unknown>
  const select = (from: string): Promise<Row[]> =>
    scene.mysql.query(`SELECT * FROM ${scene.database}.${from} ORDER BY id`)
  const byId = (rows: Row[], suffix = ''): Record<string, Row> =>
    Object.fromEntries(rows.map((row) => [`${row.id}${suffix}`, row]))

  const shards: Documents = {}
  for (const row of await scene.mysql.query(`SHOW TABLES FROM ${scene.database} LIKE 'shard\\_%'`)) {
    const table = String(Object.values(row)[0])
    Object.assign(shards, byId(await select(table), `-${table}`))
  }
  const view = byId(await select('left_half'))
  for (const row of await select('right_half')) view[String(row.id)] = { ...view[String(row.id)], ...row }
  const makers = byId(await select('maker'))
  const parts = await select('part')
  const products = (await select('product')).map((row) => ({
    ...row,
    maker: makers[String(row.maker_id)] ?? null,
    parts: parts.filter((part) => part.product_id === row.id),
  }))
  return {
    plain: byId(await select('plain')),
    named: byId(await select('named')),
    filtered: byId(await select('filtered WHERE v % 3 <> 0')),
    shards,
    view,
    product: byId(products),
  }
}
