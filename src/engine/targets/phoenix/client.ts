import { randomUUID } from 'node:crypto'
import { MillraceError, type ErrorCode } from '../../errors'
import { HttpGateway, type GatewaySpec } from '../../gateways/http'
import { FIRST_PAGE_ROWS, nextPageRows } from '../../gateways/page-size'
import type { ServerInfo } from '../../model/source'
import {
  type BoundParameter,
  CONTENT_TYPE,
  decodeResponse,
  encodeRequest,
  encodeValue,
  type Frame,
  type Handle,
  type Responses,
  type ServerFault,
  textOf,
} from './wire'

export type TextRow = (string | null)[]

/** Phoenix's own error numbers. */
const CODES = new Map<number, ErrorCode>([
  [201, 'document-refused'],
  [203, 'document-refused'],
  [206, 'too-large'],
  [218, 'document-refused'],
  [504, 'index-missing'],
  [505, 'forbidden'],
  [601, 'bad-task'],
  [602, 'bad-task'],
  [603, 'bad-task'],
  [604, 'bad-task'],
  [729, 'too-large'],
  [730, 'too-large'],
  [731, 'too-large'],
  [732, 'too-large'],
  [1012, 'index-missing'],
  [6000, 'timed-out'],
])

/** Avatica's code for a connection that it does not know. */
const NO_SUCH_CONNECTION = 1
/** Phoenix's, for a statement that has outlived its connection. */
const CONNECTION_CLOSED = 1111
/** The server forgets statements after five idle minutes. */
const IDLE_MS = 60_000
/** No server restarts faster than this. */
const RESTART_MS = 1000

export class PhoenixError extends MillraceError {
  constructor(
    code: ErrorCode,
    message: string,
    readonly number?: number,
  ) {
    super(code, message)
  }
}

/** The server has forgotten the connection or statement, and did nothing. */
class UnknownHandleError extends MillraceError {
  constructor() {
    super('target-failed', 'The Query Server forgot its connection or statement.', {
      remedy: 'If a load balancer is in front of several Query Servers, make it keep each client on one of them.',
    })
  }
}

/** A connection on the server, used by one call at a time. */
interface AvaticaConnection {
  connection: string
  batches: Map<string, Handle>
  idleSince: number
}

/** The Query Server. Every statement commits by itself. */
export class PhoenixClient {
  private readonly http: HttpGateway
  private readonly idle: AvaticaConnection[] = []

  constructor(spec: GatewaySpec) {
    this.http = new HttpGateway(spec, 'Phoenix Query Server')
  }

  async info(): Promise<ServerInfo> {
    const { properties } = await this.use(({ connection }) => this.call('DatabaseProperty', { connection }))
    const property = (name: string): string | undefined => properties.find(({ key }) => key.name === name)?.value.string
    return { product: 'Phoenix', version: property('GET_DATABASE_PRODUCT_VERSION') ?? 'unknown' }
  }

  /** Runs a statement, and gives all its rows. */
  async query(sql: string, parameters: readonly BoundParameter[] = []): Promise<TextRow[]> {
    return this.use(async (session) => {
      const rows: TextRow[] = []
      for await (const page of this.frames(session, sql, parameters, 1000)) rows.push(...page)
      return rows
    })
  }

  /** The same in pages of about a megabyte. */
  async *stream(sql: string): AsyncGenerator<TextRow[]> {
    const session = await this.connect()
    try {
      yield* this.frames(session, sql, [], FIRST_PAGE_ROWS)
    } finally {
      await this.disconnect(session)
    }
  }

  /** Runs a statement once for each of the encoded rows, and commits them together. */
  async batch(sql: string, rows: readonly Uint8Array[]): Promise<void> {
    await this.use(async (session) => {
      const { connection, batches } = session
      const statement = batches.get(sql) ?? (await this.prepare(session, sql))
      batches.set(sql, statement)
      const { counts } = await this.call('ExecuteBatch', { connection, statement: statement.id, rows })
      // A forgotten statement answers with success and no counts, having written nothing.
      if (counts.length === 0) throw new UnknownHandleError()
      const done = counts.filter((count) => count.toString() !== '0').length
      if (done !== rows.length) {
        throw new MillraceError('target-failed', `${this.http.label} acknowledged ${done} of ${rows.length} rows.`)
      }
    })
  }

  /** The server drops abandoned connections by itself, so a slow one is not waited for. */
  async close(): Promise<void> {
    const closed = Promise.all(this.idle.splice(0).map((session) => this.disconnect(session)))
    await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, 500).unref())])
    this.http.close()
  }

  private async use<T>(work: (session: AvaticaConnection) => Promise<T>, reuse = true): Promise<T> {
    while (this.idle[0] && performance.now() - this.idle[0].idleSince > IDLE_MS)
      void this.disconnect(this.idle.shift()!)
    const session = (reuse ? this.idle.pop() : undefined) ?? (await this.connect())
    try {
      // A batch is matched by its statement's number alone, which a restarted server may have given to another client.
      if (performance.now() - session.idleSince > RESTART_MS) await this.synchronise(session.connection)
      const result = await work(session)
      session.idleSince = performance.now()
      this.idle.push(session)
      return result
    } catch (error) {
      // A failed batch stays on its connection: the next would fail alike, or commit the rows before the bad one.
      void this.disconnect(session)
      if (reuse && error instanceof UnknownHandleError) return this.use(work, false)
      throw error
    }
  }

  private async connect(): Promise<AvaticaConnection> {
    const connection = randomUUID()
    await this.call('OpenConnection', { connection, info: { 'phoenix.query.dateFormatTimeZone': 'GMT' } })
    await this.synchronise(connection)
    return { connection, batches: new Map(), idleSince: performance.now() }
  }

  private async synchronise(connection: string): Promise<void> {
    await this.call('ConnectionSync', {
      connection,
      properties: { dirty: true, autoCommit: true, hasAutoCommit: true },
    })
  }

  private async disconnect({ connection }: AvaticaConnection): Promise<void> {
    await this.call('CloseConnection', { connection }).catch(() => undefined)
  }

  private async prepare({ connection }: AvaticaConnection, sql: string): Promise<Handle> {
    return (await this.call('Prepare', { connection, sql, maxRows: -1 })).statement
  }

  private async *frames(
    session: AvaticaConnection,
    sql: string,
    parameters: readonly BoundParameter[],
    frameRows: number,
  ): AsyncGenerator<TextRow[]> {
    const { connection } = session
    const statement = await this.prepare(session, sql)
    const values = parameters.map(encodeValue)
    const first = await this.call('Execute', { statement, values, hasValues: true, frameRows, oldFrameRows: frameRows })
    if (first.missingStatement) throw new UnknownHandleError()
    let frame: Frame | null | undefined = first.results[0]?.frame
    for (let offset = 0; frame;) {
      const rows = frame.rows.map(({ cells }) => cells.map(({ scalar }) => textOf(scalar)))
      if (rows.length > 0) yield rows
      if (frame.done) break
      offset += rows.length
      const bytes = rows.reduce((sum, row) => row.reduce((size, text) => size + (text?.length ?? 0) + 16, sum), 0)
      frameRows = nextPageRows(rows.length, bytes)
      const next: Responses['Fetch'] = await this.call('Fetch', {
        connection,
        statement: statement.id,
        offset,
        frameRows,
      })
      if (next.missingStatement || next.missingResults || !next.frame) throw new UnknownHandleError()
      frame = next.frame
    }
    await this.call('CloseStatement', { connection, statement: statement.id })
  }

  private async call<Call extends keyof Responses>(call: Call, request: object): Promise<Responses[Call]> {
    const body = encodeRequest(call, request)
    const reply = await this.http.send('POST', '/', { accept: CONTENT_TYPE, type: CONTENT_TYPE, body })
    const decoded = decodeResponse(call, reply.body)
    if (decoded && 'response' in decoded) return decoded.response
    if (decoded) throw faultOf(decoded.fault)
    const answer = `${this.http.label} answered with HTTP ${reply.status}`
    if (reply.status === 403) throw new MillraceError('forbidden', `${answer}.`)
    if (reply.status === 429 || reply.status === 503) throw new MillraceError('target-busy', `${answer}.`)
    if (reply.status >= 500 && call !== 'OpenConnection') throw new MillraceError('target-failed', `${answer}.`)
    throw new MillraceError('wrong-server', `${answer}, and not in Avatica's protobuf.`, {
      remedy: "Give the Query Server's URL, by default on port 8765, and leave its serialization at PROTOBUF.",
    })
  }
}

/** The reply's own fields hold no Phoenix code, so it is read from the `ERROR 206 (22003)` that starts the message. */
function faultOf({ code, message, exceptions }: ServerFault): MillraceError {
  const [, number, text = message] = /ERROR (\d+) \(\w+\): (.*?)(?: -> |$)/s.exec(message) ?? []
  if (code === NO_SUCH_CONNECTION || Number(number) === CONNECTION_CLOSED) return new UnknownHandleError()
  const denied = exceptions.some((trace) => trace.includes('hbase.security.AccessDeniedException'))
  const meaning = denied ? 'forbidden' : (CODES.get(Number(number)) ?? 'target-failed')
  const detail = text.split('\n')[0]!.slice(0, 300)
  return new PhoenixError(meaning, `Phoenix says: ${detail}${number ? ` (error ${number})` : ''}`, Number(number))
}
