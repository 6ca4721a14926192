import { createConnection } from 'mysql2'
import { Pool } from 'undici'
import type { SearchServer, SqlServer } from '../rig'
import { uniqueName } from '../rig/workspace'
import type { BenchTable } from './tables'
import { seconds } from './timed'

const BULK_BYTES = 2 ** 20
const IN_FLIGHT = 3

export const bulkLine = (id: unknown, body: string) => `{"index":{"_id":"${id}"}}\n${body}\n`

export const lineOf = (row: { id?: unknown }) => bulkLine(row.id, JSON.stringify(row))

export const connect = ({ host, port, user, password }: SqlServer) =>
  createConnection({ host, port, user, password, decimalNumbers: true, timezone: 'Z' })

/** A bare mysql2 read with `JSON.stringify`. */
export function readAsJson(mysql: SqlServer, sql: string, take: (line: string) => void) {
  const connection = connect(mysql)
  return new Promise<void>((resolve, reject) => {
    connection
      .query(sql)
      .on('error', reject)
      .on('result', (row: { id: unknown }) => take(lineOf(row)))
      .on('end', resolve)
  }).finally(() => connection.destroy())
}

export class Bulks {
  readonly bodies: Buffer[] = []
  documents = 0
  private text = ''

  add = (line: string) => {
    this.documents++
    if ((this.text += line).length >= BULK_BYTES) this.close()
  }

  close() {
    if (this.text) this.bodies.push(Buffer.from(this.text))
    this.text = ''
    return this
  }
}

export async function readyMade(mysql: SqlServer, table: BenchTable, where = 'TRUE') {
  const bulks = new Bulks()
  await readAsJson(mysql, `SELECT * FROM ${table.from} WHERE ${where}`, bulks.add)
  return bulks.close()
}

/** Sends what each lane gives, a bulk at a time, and refreshes. Gives the seconds. */
export async function send(
  search: SearchServer,
  index: string,
  lane: (at: number) => AsyncIterable<Buffer> | Iterable<Buffer>,
) {
  const pool = new Pool(search.url)
  const sender = async (_: unknown, at: number) => {
    for await (const body of lane(at)) {
      const headers = { 'content-type': 'application/x-ndjson' }
      const reply = await (
        await pool.request({ method: 'POST', path: `/${index}/_bulk?filter_path=errors`, headers, body })
      ).body.text()
      if (reply !== '{"errors":false}') throw new Error(`A ready-made bulk failed: ${reply}`)
    }
  }
  const took = await seconds(async () => {
    await Promise.all(Array.from({ length: IN_FLIGHT }, sender))
    await search.request('POST', `${index}/_refresh`)
  })
  await pool.close()
  return took
}

/** Sends the bulks and refreshes. Gives documents a second. */
export async function sendBulks(search: SearchServer, index: string, bulks: Bulks) {
  const waiting = bulks.bodies.values()
  return bulks.documents / (await send(search, index, () => waiting))
}

export async function createIndex(search: SearchServer, properties?: object, index = uniqueName('bench')) {
  await search.request('PUT', index, { mappings: { properties } })
  return index
}

export async function propertiesOf(search: SearchServer, index: string) {
  const found = await search.request<Record<string, { mappings: { properties: object } }>>('GET', `${index}/_mapping`)
  return Object.values(found)[0]!.mappings.properties
}

/** How many documents the index has been given. Unlike a search, asking does not wake it. */
export async function writesTo(search: SearchServer, index: string) {
  type Stats = { _all: { primaries: { indexing: { index_total: number } } } }
  return (await search.request<Stats>('GET', `${index}/_stats/indexing`))._all.primaries.indexing.index_total
}

/** What a new index with this mapping takes from ready-made requests, in documents a second. */
export async function ceiling(search: SearchServer, properties: object, bulks: Bulks, settings?: object) {
  const index = await createIndex(search, properties)
  if (settings) await search.request('PUT', `${index}/_settings`, settings)
  const rate = await sendBulks(search, index, bulks)
  if ((await search.count(index)) !== bulks.documents) throw new Error('The ceiling lost documents.')
  await search.dropIndices(index)
  return rate
}
