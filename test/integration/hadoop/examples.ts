import type { SqlServer } from '../../rig'
import { gatewayProxy, type GatewayProxy, type HbaseRest } from './gateways'

/** A new database whose table `test` has twelve rows, for the LTS jobs. */
export async function createLtsSource(mysql: SqlServer): Promise<string> {
  const database = await mysql.createDatabase('lts')
  const rows = Array.from({ length: 12 }, (_, at) => [at + 1, `title ${at + 1}`, at === 2 ? null : `content ${at + 1}`])
  await mysql.query(
    `USE ${database}; SET time_zone = '+00:00';
     CREATE TABLE test (id INT PRIMARY KEY, title VARCHAR(40), content TEXT, ts TIMESTAMP NULL DEFAULT '2026-01-02 03:04:05',
       datetime DATETIME(6) DEFAULT '2026-01-02 03:04:05.678901', date DATE DEFAULT '2026-01-02', time TIME DEFAULT '03:04:05',
       b BIT(1) DEFAULT 1, f FLOAT DEFAULT 1.1, d DOUBLE DEFAULT 2.25);
     INSERT INTO test (id, title, content) VALUES ?`,
    [rows],
  )
  return database
}

export const CUSTOMERS_PATH = '/mapr/sanfrancisco/customers'

/** MapR cannot be installed here, so a proxy puts an HBase table behind the path. */
export const maprGateway = (hbase: string, table: string): Promise<GatewayProxy> =>
  gatewayProxy(
    hbase,
    (request) => void (request.path = request.path.replace(encodeURIComponent(CUSTOMERS_PATH), table)),
  )

export const CUSTOMER_CELLS = 'personal,purchase,review:number_of_stars,review:date'

export async function createCustomers(rest: HbaseRest, table: string): Promise<void> {
  await rest.create(table, 'personal', 'purchase', 'review', 'billing')
  const review = { 'review:number_of_stars': Buffer.of(0, 0, 0, 5), 'review:text': 'not selected' }
  await rest.put(table, [
    ['ada', { 'personal:name': 'Ada', 'purchase:item': '2026-01-02', 'billing:card': 'not selected', ...review }],
    ['bo', { 'personal:name': 'Bo', 'purchase:item': 'lamp' }],
    ['cy', { 'personal:name': 'Cy' }],
  ])
}
