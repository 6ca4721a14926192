/**
 * A generated film rental shop, the same at every call. It has what an everyday schema has: composite keys, cascades, a
 * trigger, ENUM, SET, YEAR, DECIMAL, BLOB and POINT.
 */
import type { SqlServer } from './sql'

const CHANGED = 'last_update TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP'
const refers = (table: string, onDelete = 'RESTRICT') =>
  `FOREIGN KEY (${table}_id) REFERENCES ${table} (${table}_id) ON UPDATE CASCADE ON DELETE ${onDelete}`

const COLOURS = ['AMBER', 'BLUE', 'CORAL', 'GREY', 'IVORY', 'JADE', 'OLIVE']
const PLACES = [
  'HARBOUR',
  'MEADOW',
  'CANYON',
  'ISLAND',
  'FOREST',
  'VALLEY',
  'DESERT',
  'LAGOON',
  'GLACIER',
  'RIVER',
  'DUNE',
]
const LANGUAGES = ['English', 'Español', 'Français', 'Deutsch', '日本語', '中文']
const RATINGS = ['PG', 'PG-13', 'NC-17', 'G', 'R']
const EXTRAS = ['', 'Trailers', 'Trailers,Interviews', 'Interviews,Outtakes']

const of = <Item>(items: Item[], n: number) => items[(n - 1) % items.length]!
const moment = (minutes: number) => new Date(Date.UTC(2024, 0, 1, 0, minutes)).toISOString().slice(0, 19)

interface Table {
  columns: string
  rows: number
  /** The row with this number, from 1, without its `last_update`. Absent where a trigger fills the table. */
  row?(n: number): unknown[]
}

const TABLES: Record<string, Table> = {
  language: {
    columns: 'language_id TINYINT UNSIGNED PRIMARY KEY, name CHAR(20) NOT NULL',
    rows: LANGUAGES.length,
    row: (n) => [n, of(LANGUAGES, n)],
  },
  category: {
    columns: 'category_id TINYINT UNSIGNED PRIMARY KEY, name VARCHAR(25) NOT NULL',
    rows: 16,
    row: (n) => [n, `Shelf ${n}`],
  },
  actor: {
    columns: 'actor_id SMALLINT UNSIGNED PRIMARY KEY, first_name VARCHAR(45) NOT NULL, last_name VARCHAR(45) NOT NULL',
    rows: 200,
    row: (n) => [n, of(COLOURS, n), of(PLACES, n)],
  },
  film_text: { columns: 'film_id SMALLINT UNSIGNED PRIMARY KEY, title VARCHAR(99), FULLTEXT (title)', rows: 1000 },
  film: {
    columns: `film_id SMALLINT UNSIGNED PRIMARY KEY, title VARCHAR(99) NOT NULL, description TEXT, release_year YEAR,
      language_id TINYINT UNSIGNED NOT NULL, rental_rate DECIMAL(4,2) NOT NULL DEFAULT 2.5, length SMALLINT UNSIGNED,
      rating ENUM('G','PG','PG-13','R','NC-17') DEFAULT 'G', extras SET('Trailers','Interviews','Outtakes'),
      ${refers('language')}`,
    rows: 1000,
    row: (n) => [
      ...[n, `${of(COLOURS, n)} ${of(PLACES, n)}`, `Two sailors are drifting towards a ${of(PLACES, n).toLowerCase()}`],
      ...[1980 + (n % 45), n <= 900 ? 1 : 1 + (n % 6), 0.99 + (n % 5), 40 + ((n * 23) % 140)],
      ...[of(RATINGS, n), of(EXTRAS, n)],
    ],
  },
  film_actor: {
    columns: `actor_id SMALLINT UNSIGNED, film_id SMALLINT UNSIGNED, PRIMARY KEY (actor_id, film_id),
      ${refers('actor')}, ${refers('film')}`,
    rows: 4000,
    row: (n) => [1 + ((n - 1) % 199), Math.ceil(n / 4)],
  },
  film_category: {
    columns: `film_id SMALLINT UNSIGNED, category_id TINYINT UNSIGNED, PRIMARY KEY (film_id, category_id),
      ${refers('film')}, ${refers('category')}`,
    rows: 1000,
    row: (n) => [n, 1 + (n % 16)],
  },
  customer: {
    columns: `customer_id INT PRIMARY KEY, email VARCHAR(80), active BOOLEAN NOT NULL, photo BLOB, home POINT NOT NULL`,
    rows: 600,
    row: (n) => [
      ...[
        n,
        n % 9 === 0 ? null : `customer${n}@example.com`,
        n % 40 !== 0,
        n % 50 === 0 ? Buffer.alloc(9000, n) : null,
      ],
      { toSqlString: () => `POINT(${(n % 170) + 0.25}, ${(n % 80) - 0.5})` },
    ],
  },
  rental: {
    columns: `rental_id INT PRIMARY KEY, film_id SMALLINT UNSIGNED NOT NULL, customer_id INT NOT NULL,
      taken DATETIME NOT NULL, returned DATETIME, ${refers('film')}, ${refers('customer')}`,
    rows: 6000,
    row: (n) => [n, 1 + ((n * 7) % 1000), 1 + (n % 600), moment(n * 9), n % 30 === 0 ? null : moment(n * 9 + 4000)],
  },
  payment: {
    columns: `payment_id INT PRIMARY KEY, customer_id INT NOT NULL, rental_id INT, amount DECIMAL(5,2) NOT NULL,
      paid DATETIME NOT NULL, ${refers('customer')}, ${refers('rental', 'SET NULL')}`,
    rows: 6000,
    row: (n) => [n, 1 + (n % 600), n, (n % 1200) / 100, moment(n * 9 + 1)],
  },
}

const TRIGGERS = `
  CREATE TRIGGER film_added AFTER INSERT ON film FOR EACH ROW
    INSERT INTO film_text (film_id, title) VALUES (NEW.film_id, NEW.title);
  CREATE TRIGGER film_changed AFTER UPDATE ON film FOR EACH ROW
    UPDATE film_text SET film_id = NEW.film_id, title = NEW.title WHERE film_id = OLD.film_id;
  CREATE TRIGGER film_removed AFTER DELETE ON film FOR EACH ROW DELETE FROM film_text WHERE film_id = OLD.film_id`

export const RENTALS_COUNTS = Object.fromEntries(Object.entries(TABLES).map(([name, { rows }]) => [name, rows]))

/** Gives the name of a new database that holds the shop. */
export async function loadRentals(server: SqlServer): Promise<string> {
  const database = await server.createDatabase('rentals')
  const creations = Object.entries(TABLES).map(([name, { columns }]) => `CREATE TABLE ${name} (${columns}, ${CHANGED})`)
  await server.query(`USE ${database}; ${creations.join(';')}; ${TRIGGERS}`)
  for (const [name, { rows, row }] of Object.entries(TABLES)) {
    const values = row && Array.from({ length: rows }, (_, at) => [...row(at + 1), moment(0)])
    if (values) await server.query('INSERT INTO ??.?? VALUES ?', [database, name, values])
  }
  return database
}
