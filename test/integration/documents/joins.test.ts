import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import type { Embed } from '../../../src/engine/model/task'
import { describeWith, loadRentals } from '../../rig'
import { openSite, verified } from './site'

type Pick = (below: number) => number

/** Seeded statements. One that a key or a constraint refuses is simply not part of the story. */
async function writeAtRandom(
  run: (sql: string) => Promise<unknown>,
  writes: ((pick: Pick) => string)[],
  seed: number,
  count: number,
) {
  const numbers = await fc.sample(fc.noBias(fc.nat()), { seed, numRuns: count * 8 })
  const pick: Pick = (below) => 1 + (numbers.pop()! % below)
  for (let done = 0; done < count; done++) {
    await run(writes[pick(writes.length) - 1]!(pick)).catch((error: { sqlState?: string }) => {
      if (error.sqlState !== '23000') throw error
    })
  }
}

const through = (name: string): Embed => ({
  as: name === 'actor' ? 'actors' : 'categories',
  from: name,
  match: { [`${name}_id`]: `${name}_id` },
  through: { from: `film_${name}`, match: { film_id: 'film_id' } },
  include: [`${name}_id`, name === 'actor' ? 'last_name' : 'name'],
})

const RENTALS_WRITES: ((pick: Pick) => string)[] = [
  (n) => `UPDATE film SET title = 'T${n(999)}', language_id = ${n(6)} WHERE film_id = ${n(40)}`,
  (n) => `UPDATE film SET film_id = ${2000 + n(20)} WHERE film_id = ${n(1000)}`,
  (n) => `INSERT INTO film (film_id, title, language_id) VALUES (${3000 + n(5)}, 'NEW', ${n(6)})`,
  (n) => `DELETE FROM film WHERE film_id = ${3000 + n(5)}`,
  (n) => `UPDATE language SET name = 'L${n(999)}' WHERE language_id = ${1 + n(8)}`,
  (n) => `UPDATE language SET language_id = ${1 + n(8)} WHERE language_id = ${1 + n(8)}`,
  (n) => `UPDATE actor SET last_name = 'A${n(999)}' WHERE actor_id = ${n(200)}`,
  (n) => `UPDATE actor SET actor_id = ${300 + n(20)} WHERE actor_id = ${n(200)}`,
  (n) => `UPDATE category SET name = 'C${n(999)}', category_id = ${n(24)} WHERE category_id = ${n(24)}`,
  (n) => `INSERT INTO film_actor (actor_id, film_id) VALUES (${n(200)}, ${n(40)})`,
  (n) => `DELETE FROM film_actor WHERE film_id = ${n(40)} ORDER BY actor_id LIMIT ${n(9)}`,
  (n) => `UPDATE film_actor SET film_id = ${n(40)} WHERE film_id = ${n(40)} ORDER BY actor_id LIMIT 1`,
  (n) => `INSERT INTO film_category (film_id, category_id) VALUES (${n(40)}, ${n(16)})`,
  (n) => `DELETE FROM film_category WHERE film_id = ${n(40)}`,
]

const FILMS = `SELECT film_id AS id, JSON_OBJECT('film_id', film_id, 'title', title,
  'language', (SELECT JSON_OBJECT('name', name) FROM language l WHERE l.language_id = f.language_id)) AS film,
  (SELECT GROUP_CONCAT(JSON_OBJECT('actor_id', actor_id, 'last_name', last_name) ORDER BY last_name DESC, actor_id)
    FROM film_actor x JOIN actor USING (actor_id) WHERE x.film_id = f.film_id) AS actors,
  (SELECT GROUP_CONCAT(JSON_OBJECT('category_id', category_id, 'name', name) ORDER BY category_id)
    FROM film_category x JOIN category USING (category_id) WHERE x.film_id = f.film_id) AS categories
  FROM film f`

const SHOP = `
  CREATE TABLE region (id INT PRIMARY KEY, name INT);
  CREATE TABLE customer (id INT PRIMARY KEY, region_id INT, name INT,
    FOREIGN KEY (region_id) REFERENCES region (id) ON DELETE SET NULL ON UPDATE CASCADE);
  CREATE TABLE product (code VARCHAR(9) PRIMARY KEY, name INT);
  CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, state INT,
    FOREIGN KEY (customer_id) REFERENCES customer (id) ON DELETE CASCADE ON UPDATE CASCADE);
  CREATE TABLE note (id INT PRIMARY KEY, text INT,
    FOREIGN KEY (id) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE CASCADE);
  CREATE TABLE item (order_id INT, code VARCHAR(9), qty INT, PRIMARY KEY (order_id, code),
    FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE CASCADE,
    FOREIGN KEY (code) REFERENCES product (code) ON DELETE CASCADE ON UPDATE CASCADE)`

const code = (n: Pick) => `'${'pP'[n(2) - 1]}${n(6)}'`
const SHOP_INSERTS: ((pick: Pick) => string)[] = [
  (n) => `INSERT INTO region VALUES (${n(4)}, 0)`,
  (n) => `INSERT INTO product VALUES (${code(n)}, 0)`,
  (n) => `INSERT INTO customer VALUES (${n(8)}, ${n(4)}, 0)`,
  (n) => `INSERT INTO orders SELECT ${n(30)}, MAX(id), ${n(3)} FROM customer WHERE id <= ${n(8)}`,
  (n) => `REPLACE INTO note SELECT MAX(id), ${n(99)} FROM orders WHERE id <= ${n(30)}`,
  ...Array(2).fill(
    (n: Pick) => `INSERT INTO item SELECT id, ${code(n)}, ${n(4)} FROM orders WHERE id % 4 = ${n(4) - 1} LIMIT 2`,
  ),
]
const SHOP_CHANGES: ((pick: Pick) => string)[] = [
  (n) => `UPDATE region SET ${n(2) === 1 ? `id = ${n(6)}` : `name = ${n(99)}`} WHERE id = ${n(6)}`,
  (n) => `UPDATE product SET ${n(2) === 1 ? `code = ${code(n)}` : `name = ${n(99)}`} WHERE code = ${code(n)}`,
  (n) => `UPDATE customer SET ${['id', 'region_id', 'name'][n(3) - 1]} = ${n(8)} WHERE id = ${n(8)}`,
  (n) => `UPDATE orders SET ${['id', 'customer_id', 'state'][n(3) - 1]} = ${n(8)} WHERE id = ${n(30)}`,
  (n) => `UPDATE item SET ${['order_id', 'qty'][n(2) - 1]} = ${n(8)} WHERE code = ${code(n)} LIMIT 1`,
  (n) => `DELETE FROM ${['region', 'customer', 'orders', 'note'][n(4) - 1]} WHERE id = ${n(10)}`,
  (n) => `DELETE FROM ${['product', 'item'][n(2) - 1]} WHERE code = ${code(n)} LIMIT 1`,
]

for (const [flavour, image] of [
  ['mariadb', 'FULL'],
  ['mysql8', 'MINIMAL'],
] as const) {
  describeWith(`embedded rows on ${flavour}`, [flavour, 'opensearch'], (sql, search) => {
    it('keep films equal to a SQL query through random writes to six tables', async () => {
      const { db, run, replicate, documents } = await openSite(
        sql,
        search,
        'SET group_concat_max_len = 100000',
        await loadRentals(sql),
      )
      const embed: Embed[] = [
        { as: 'language', from: 'language', match: { language_id: 'language_id' }, include: ['name'] },
        { ...through('actor'), orderBy: ['last_name desc'], nested: true },
        through('category'),
      ]
      const replication = replicate({ tables: [{ from: `${db}.film`, to: db, include: ['film_id', 'title'], embed }] })
      await replication.start()
      for (const seed of [1, 2]) {
        await writeAtRandom(run, RENTALS_WRITES, seed, 120)
        await replication.clean()
        const rows = await run<{ id: number; film: string | object; actors: string | null; categories: string | null }>(
          FILMS,
        )
        const films = rows.map(({ id, film, actors, categories }) => [
          id,
          {
            ...(typeof film === 'string' ? JSON.parse(film) : film),
            actors: JSON.parse(`[${actors ?? ''}]`),
            categories: JSON.parse(`[${categories ?? ''}]`),
          },
        ])
        expect(await documents()).toEqual(Object.fromEntries(films))
      }
    })

    it(`stay right through cascades of every kind, with ${image} row images`, async () => {
      const { db, run, replicate, documents } = await openSite(
        sql,
        search,
        `SET binlog_row_image = '${image}'; ${SHOP}`,
      )
      const seed = Number(process.env.SEED ?? 10)
      await writeAtRandom(run, SHOP_INSERTS, seed, 100)
      const region = { as: 'region', from: 'region', match: { id: 'region_id' } }
      const product = { as: 'product', from: 'product', match: { code: 'code' } }
      const embed: Embed[] = [
        { as: 'customer', from: 'customer', match: { id: 'customer_id' }, embed: [region] },
        { as: 'items', from: 'item', match: { order_id: 'id' }, many: true, where: 'qty > 1', embed: [product] },
      ]
      const replication = replicate({
        tables: [
          { from: `${db}.orders`, to: db, where: 'state <> 1', embed },
          ...['customer', 'orders', 'item'].map((table) => ({ from: `${db}.${table}` })),
          { from: `${db}.orders`, to: `${db}_view`, where: 'state <> 1' },
          { from: `${db}.note`, to: `${db}_view` },
        ],
        views: `${db}_view[id]`,
      })
      await replication.clean()
      // Short rounds, since a rescan would hide a mistake made earlier in the same one.
      for (let round = 1; round <= 12; round++) {
        await writeAtRandom(run, [...SHOP_INSERTS, ...SHOP_CHANGES, ...SHOP_CHANGES], seed * 100 + round, 8)
        await replication.clean()
        type Rows = Record<string, unknown>[]
        const [regions, customers, products, orders, items, notes] = (await run<Rows>(
          ['region', 'customer', 'product', 'orders', 'item', 'note']
            .map((table) => `SELECT * FROM ${table} ORDER BY 1, 2`)
            .join(';'),
        )) as [Rows, Rows, Rows, Rows, Rows, Rows]
        const find = (rows: Rows, key: string, value: unknown) =>
          rows.find((row) => `${row[key]}`.toLowerCase() === `${value}`.toLowerCase()) ?? null
        const byId = (rows: Rows) =>
          Object.fromEntries(rows.map((row) => [row.id ?? `${row.order_id}_${row.code}`, row]))
        const joined = orders
          .filter(({ state }) => state !== 1)
          .map((order) => {
            const customer = find(customers, 'id', order.customer_id)
            return {
              ...order,
              customer: customer && { ...customer, region: find(regions, 'id', customer.region_id) },
              items: items
                .filter(({ order_id, qty }) => order_id === order.id && Number(qty) > 1)
                .map((item) => ({ ...item, product: find(products, 'code', item.code) })),
            }
          })
        expect(joined.length).toBeGreaterThan(0)
        expect(await documents()).toEqual(byId(joined))
        expect(await documents(`${db}_customer`)).toEqual(byId(customers))
        expect(await documents(`${db}_orders`)).toEqual(byId(orders))
        expect(await documents(`${db}_item`)).toEqual(byId(items))
        const noted = orders
          .filter(({ state }) => state !== 1)
          .map((order) => ({ ...order, ...find(notes, 'id', order.id) }))
        expect(await documents(`${db}_view`)).toEqual(byId([...notes, ...noted]))
      }
      await verified(replication)
    })
  })
}
