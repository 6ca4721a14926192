/** HBase and Phoenix as another program would use them, and a proxy that makes a gateway misbehave. */
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { PhoenixClient, type TextRow } from '../../../src/engine/targets/phoenix/client'

type Bytes = string | Buffer
const base64 = (bytes: Bytes): string => Buffer.from(bytes).toString('base64')

/** Speaks JSON, and so shares no code with the engine's client. */
export class HbaseRest {
  constructor(private readonly url: string) {}

  async create(table: string, ...families: (string | { name: string; VERSIONS: string })[]): Promise<void> {
    const ColumnSchema = families.map((name) => (typeof name === 'string' ? { name } : name))
    await this.send('POST', `${table}/schema`, { name: table, ColumnSchema })
  }

  /** Drops the families that are not named. */
  async replaceFamilies(table: string, ...families: string[]): Promise<void> {
    await this.send('PUT', `${table}/schema`, { name: table, ColumnSchema: families.map((name) => ({ name })) })
  }

  async families(table: string): Promise<Record<string, string>[] | undefined> {
    return (await this.send<{ ColumnSchema: Record<string, string>[] }>('GET', `${table}/schema`))?.ColumnSchema
  }

  async drop(...tables: string[]): Promise<void> {
    await Promise.all(tables.map((table) => this.send('DELETE', `${table}/schema`)))
  }

  async put(table: string, rows: [key: Bytes, cells: Record<string, Bytes>][], timestamp?: number): Promise<void> {
    const Row = rows.map(([key, cells]) => ({
      key: base64(key),
      Cell: Object.entries(cells).map(([column, value]) => ({ column: base64(column), timestamp, $: base64(value) })),
    }))
    await this.send('PUT', `${table}/row`, { Row })
  }

  async delete(table: string, key: Bytes): Promise<void> {
    await this.send('DELETE', `${table}/${Buffer.from(key).toString('base64url')}?e=b64`)
  }

  /** Its cells by column. */
  async row(table: string, key: Bytes, as: BufferEncoding = 'utf8'): Promise<Record<string, string> | undefined> {
    type Found = { Row: { Cell: { column: string; $: string }[] }[] }
    const found = await this.send<Found>('GET', `${table}/${Buffer.from(key).toString('base64url')}?e=b64`)
    const cells = found?.Row[0]!.Cell.map(({ column, $ }) => [Buffer.from(column, 'base64'), Buffer.from($, 'base64')])
    return cells && Object.fromEntries(cells.map(([column, value]) => [column!.toString(), value!.toString(as)]))
  }

  async send<T>(method: string, path: string, body?: object): Promise<T | undefined> {
    const headers = { accept: 'application/json', ...(body && { 'content-type': 'application/json' }) }
    const response = await fetch(`${this.url}/${path}`, { method, headers, body: JSON.stringify(body) })
    const text = await response.text()
    if (response.status === 404 && method !== 'PUT') return undefined
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text.slice(0, 300)}`)
    return text ? (JSON.parse(text) as T) : undefined
  }
}

/** Runs the statements, and gives the rows of the last. */
export async function phoenixSql(url: string, ...statements: string[]): Promise<TextRow[]> {
  const client = new PhoenixClient({ url })
  try {
    let rows: TextRow[] = []
    for (const sql of statements) rows = await client.query(sql)
    return rows
  } finally {
    await client.close()
  }
}

export interface Passing {
  method: string
  path: string
  body: Buffer
  /** Sends it on, as it is now. */
  forward(): Promise<Response>
}

export interface GatewayProxy {
  url: string
  /** `METHOD path` of each request, as it arrived. */
  seen: string[]
  /** Answers in the gateway's place, or drops the connection. Undefined forwards the request. */
  intercept?(request: Passing): Promise<Response | 'drop' | undefined> | Response | 'drop' | undefined
  close(): void
}

export async function gatewayProxy(upstream: string, intercept?: GatewayProxy['intercept']): Promise<GatewayProxy> {
  const server = createServer({ maxHeaderSize: 2 ** 16 }, async (incoming, outgoing) => {
    const { accept = '*/*', 'content-type': type } = incoming.headers
    const request: Passing = {
      method: incoming.method!,
      path: incoming.url!,
      body: await buffer(incoming),
      forward: () =>
        fetch(upstream + request.path, {
          method: request.method,
          headers: { accept, ...(type && { 'content-type': type }) },
          body: request.body.length > 0 ? request.body : undefined,
        }),
    }
    proxy.seen.push(`${request.method} ${request.path}`)
    const answer = (await proxy.intercept?.(request)) ?? (await request.forward())
    if (answer === 'drop') return void outgoing.destroy()
    const headers = [...answer.headers].filter(([name]) => name === 'content-type' || name === 'location')
    outgoing.writeHead(answer.status, Object.fromEntries(headers)).end(Buffer.from(await answer.arrayBuffer()))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const proxy: GatewayProxy = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    seen: [],
    intercept,
    close: () => server.close().closeAllConnections(),
  }
  return proxy
}
