/** A made-up shop. The server generates it, from MariaDB's seq_1_to_N tables. */
import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Connection, ResultSetHeader } from 'mysql2/promise'
import type { Task } from '../model/task'

const CUSTOMERS = 20_000
const PRODUCTS = 2000
const ORDERS = 60_000

/** SQL for one of the words, chosen by a hash of the row's number. */
function oneOf(words: string): string {
  const list = words.split(',')
  return `ELT(1 + CRC32(MD5(CONCAT(seq, '${list[0]}'))) % ${list.length}, '${list.join("', '")}')`
}
const upTo = (limit: number, salt: string): string => `(1 + CRC32(MD5(CONCAT(seq, '${salt}'))) % ${limit})`

const SHOP = `
  CREATE DATABASE shop CHARACTER SET utf8mb4;
  USE shop;
  CREATE TABLE customers (
    id INT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(80) NOT NULL, email VARCHAR(120) NOT NULL UNIQUE,
    city VARCHAR(40) NOT NULL, joined DATE NOT NULL);
  CREATE TABLE products (
    id INT PRIMARY KEY AUTO_INCREMENT, title VARCHAR(120) NOT NULL, description TEXT, price DECIMAL(8, 2) NOT NULL,
    stock INT NOT NULL, attributes JSON);
  CREATE TABLE orders (
    id INT PRIMARY KEY AUTO_INCREMENT, customer_id INT NOT NULL, KEY (customer_id),
    status ENUM('placed', 'paid', 'shipped', 'delivered') NOT NULL, placed_at TIMESTAMP NOT NULL DEFAULT NOW());
  CREATE TABLE order_lines (
    order_id INT, line TINYINT, product_id INT NOT NULL, quantity SMALLINT NOT NULL, PRIMARY KEY (order_id, line));

  INSERT INTO customers SELECT seq,
    CONCAT(${oneOf('Ada,Björn,Chidi,Dara,Emeka,Fen,Inès,Jun,Kavya,Luis,Mei,Noor')}, ' ', ${oneOf('Abara,Berg,Costa,Dang,García,Ito,Khan,Miller,Novák,Okafor')}),
    CONCAT('customer', seq, '@example.com'), ${oneOf('Accra,Bergen,Kraków,Kyoto,Leeds,Lima,Montréal,Pune,São Paulo')},
    CURDATE() - INTERVAL ${upTo(1500, 'joined')} DAY FROM seq_1_to_${CUSTOMERS};
  INSERT INTO products SELECT seq,
    CONCAT(${oneOf('Copper,Enamel,Linen,Oak,Slate,Stoneware,Walnut')}, ' ', ${oneOf('bowl,bread bin,flour scoop,jug,rolling pin,sieve,tray')}),
    CONCAT(${oneOf('Made by hand,Turned on a lathe,Finished with beeswax')}, ', and ', ${oneOf('built to last.,easy to clean.,better with age.')}),
    ${upTo(120, 'price')} + 0.95, ${upTo(400, 'stock')},
    JSON_OBJECT('colour', ${oneOf('moss,natural,ochre,white')}, 'grams', ${upTo(2000, 'grams')}) FROM seq_1_to_${PRODUCTS};
  INSERT INTO orders SELECT seq, ${upTo(CUSTOMERS, 'customer')}, ${oneOf('delivered,delivered,shipped,paid')},
    NOW() - INTERVAL (${ORDERS} - seq) * 7 MINUTE FROM seq_1_to_${ORDERS};
  INSERT INTO order_lines SELECT (seq + 1) DIV 2, 2 - seq % 2, ${upTo(PRODUCTS, 'product')}, ${upTo(4, 'quantity')}
    FROM seq_1_to_${ORDERS * 2};
  ANALYZE TABLE customers, products, orders, order_lines;

  CREATE USER reader;
  GRANT SELECT ON shop.* TO reader;
  GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO reader`

/** Also creates the user `reader`, who has no password and only the rights that Millrace needs. */
export async function createShop(root: Connection): Promise<void> {
  await root.query(SHOP)
}

export const SHOP_TABLES: Task['tables'] = [
  { from: 'shop.customers', to: 'customers' },
  { from: 'shop.products', to: 'products' },
  {
    from: 'shop.orders',
    to: 'orders',
    embed: [{ as: 'lines', from: 'shop.order_lines', match: { order_id: 'id' }, many: true }],
  },
]

/** Places an order, moves a recent one along, and now and then cancels one. */
async function tradeOnce(root: Connection): Promise<void> {
  const product = randomInt(1, PRODUCTS + 1)
  await root.beginTransaction()
  const [{ insertId: order }] = await root.query<ResultSetHeader>(
    "INSERT INTO orders (customer_id, status) VALUES (?, 'placed')",
    [randomInt(1, CUSTOMERS + 1)],
  )
  await root.query('INSERT INTO order_lines VALUES (?, 1, ?, ?)', [order, product, randomInt(1, 4)])
  await root.query('UPDATE products SET stock = IF(stock > 0, stock - 1, 400) WHERE id = ?', [product])
  await root.query('UPDATE orders SET status = LEAST(status + 1, 4) WHERE id = ?', [order - randomInt(1, 50)])
  if (order % 10 === 0)
    await root.query('DELETE FROM order_lines WHERE order_id = ?; DELETE FROM orders WHERE id = ?', [
      order - 5,
      order - 5,
    ])
  await root.commit()
}

/** Keeps the shop busy until the signal. */
export async function trade(root: Connection, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await tradeOnce(root)
    await sleep(randomInt(50, 450))
  }
}
