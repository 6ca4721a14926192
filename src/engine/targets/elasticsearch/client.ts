import type { IncomingHttpHeaders } from 'node:http'
import { pipeline, Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import {
  BaseConnection,
  Client,
  type ClientOptions,
  ClusterConnectionPool,
  errors,
  Transport,
} from '@elastic/elasticsearch'
import type { Dispatcher } from 'undici'
import { type ErrorCode, MillraceError } from '../../errors'
import type { TargetSpecOf } from '../../model/task'
import { addressOf, connectError, networkError, parseUrl, Route } from '../../net'
import { basicAuth, httpDispatcher } from '../../net/http'
import { classify, ifOffered, Refusal, type ServerError } from './failures'

export type SearchSpec = TargetSpecOf<'elasticsearch'>

export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE'
  path: string
  /** Completes "The search server refused …". */
  what: string
  query?: Record<string, string | number | boolean | undefined>
  body?: object
  /** Newline-delimited JSON. */
  lines?: Buffer | object[]
  /** What a plain 400 means. Default: `target-failed`. */
  invalid?: ErrorCode
  /** Takes the body of a successful reply as it arrives. Default: it is gathered whole. */
  gather?: (body: AsyncIterable<Buffer>) => Promise<Buffer>
}

const REDISCOVER_MS = 5 * 60_000
/** A restarting cluster answers 401 until its index of users is back. */
const LOGIN_GRACE_MS = 5 * 60_000

async function whole(body: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = []
  for await (const chunk of body) chunks.push(chunk)
  return Buffer.concat(chunks)
}

/** The official transport refuses every server but Elasticsearch 8 and 9 unless these two are unset. */
class AnyServerTransport extends Transport {
  constructor(options: ConstructorParameters<typeof Transport>[0]) {
    super({ ...options, productCheck: undefined, vendoredHeaders: undefined })
  }
}

type ConnectionArguments = Parameters<BaseConnection['request']>

/** The client's own connections know no tunnel, drop the socket's error code, and decode replies as text. */
function connectionOver(dispatcher: Dispatcher): typeof BaseConnection {
  return class extends BaseConnection {
    override async request({ method, path, querystring, headers, body }: ConnectionArguments[0]): Promise<never> {
      try {
        const reply = await dispatcher.request({
          origin: this.url.origin,
          method,
          path: this.url.pathname.replace(/\/$/, '') + path + (querystring ? `?${querystring}` : ''),
          headers: { ...this.headers, ...headers } as IncomingHttpHeaders,
          body: body instanceof Readable ? undefined : body,
        })
        return { statusCode: reply.statusCode, headers: reply.headers, body: reply.body } as never
      } catch (error) {
        const cause = connectError(error, addressOf(this.url))
        throw Object.assign(new errors.ConnectionError(cause.message), { cause })
      }
    }

    override async close(): Promise<void> {}
  }
}

export function nodesOf(spec: SearchSpec): URL[] {
  return [...new Set([spec.url].flat().map((url) => parseUrl(url).href))].map((url) => new URL(url))
}

function credentialsOf(spec: SearchSpec): { authorization?: string } {
  const key = spec.apiKey?.trim()
  if (!key) return basicAuth(spec)
  // Kibana offers a key both as `id:secret` and encoded.
  return { authorization: `ApiKey ${key.includes(':') ? Buffer.from(key).toString('base64') : key}` }
}

/** Requests to one cluster. Replies come as bytes, since the client's parser would round big numbers. */
export class SearchClient {
  /** The quickest that the server has answered. */
  roundTripMs = Infinity
  private readonly route: Route
  private readonly dispatcher: Dispatcher
  private opened?: Client
  private discoveredAt = 0
  /** When a login that had worked was first refused. Infinity while it works; unset until it has. */
  private refusedSince?: number
  private discovery?: Promise<void>

  constructor(readonly spec: SearchSpec) {
    this.route = new Route(spec)
    this.dispatcher = httpDispatcher(this.route, { connections: 32 })
  }

  async json<Reply>(call: Call): Promise<Reply> {
    return JSON.parse((await this.bytes(call)).toString()) as Reply
  }

  async bytes(call: Call): Promise<Buffer> {
    if (this.spec.discover) await this.discover()
    return this.send(call)
  }

  async close(): Promise<void> {
    await this.dispatcher.destroy()
    this.route.close()
  }

  private get client(): Client {
    return (this.opened ??= new Client({
      nodes: nodesOf(this.spec).map((url) => ({ url })),
      headers: { ...credentialsOf(this.spec), accept: 'application/json' },
      Transport: AnyServerTransport,
      // The package declares this class twice, for its two module formats.
      Connection: connectionOver(this.dispatcher) as unknown as ClientOptions['Connection'],
      ConnectionPool: ClusterConnectionPool,
      compression: this.spec.compress ?? false,
      maxRetries: 0,
      enableMetaHeader: false,
    }))
  }

  private async send(call: Call): Promise<Buffer> {
    const sentAt = performance.now()
    const { statusCode, headers, body } = await this.reachAnyNode(call)
    const json = headers['content-type']?.includes('json') ?? false
    const gather = (statusCode < 300 && json && call.gather) || whole
    // A failure of either stream reaches the reader.
    const plain = headers['content-encoding'] === 'gzip' ? pipeline(body, createGunzip(), () => {}) : body
    const bytes = await gather(plain).catch((error: unknown) => {
      throw connectError(error, addressOf(nodesOf(this.spec)[0]!))
    })
    this.roundTripMs = Math.min(this.roundTripMs, performance.now() - sentAt)
    if (statusCode < 300 && json) {
      this.refusedSince = Infinity
      return bytes
    }
    if (statusCode === 401 && this.refusedSince !== undefined) {
      this.refusedSince = Math.min(this.refusedSince, Date.now())
      if (Date.now() - this.refusedSince < LOGIN_GRACE_MS) {
        throw new MillraceError('target-busy', 'The search server refuses a login that worked before.', {
          remedy: 'Millrace tries again for a few minutes. If the password or key has changed, enter the new one.',
        })
      }
    }
    if (statusCode < 400) {
      const found = statusCode < 300 ? (headers['content-type'] ?? 'no JSON') : 'a redirect'
      throw new MillraceError('wrong-server', `The address answers with ${found}, as no search server does.`, {
        remedy: "Give the URL of the cluster's own HTTP port, usually 9200, and not that of Kibana or a dashboard.",
      })
    }
    const { error } = (json && bytes.length ? JSON.parse(bytes.toString()) : {}) as { error?: ServerError | string }
    const detail = typeof error === 'string' ? { reason: error } : (error ?? {})
    throw new Refusal(statusCode, detail, classify(statusCode, detail, call.what, call.invalid ?? 'target-failed'))
  }

  /** Moves on to another node only if nothing was sent. Any other retry is the caller's, with a new version. */
  private async reachAnyNode(
    call: Call,
  ): Promise<{ statusCode: number; headers: IncomingHttpHeaders; body: Readable }> {
    const { transport, connectionPool } = this.client
    const { method, path, query: querystring, body, lines: bulkBody } = call
    for (let attempt = 1; ; attempt++) {
      try {
        const request = { method, path, querystring, body, bulkBody: bulkBody as Buffer | undefined }
        const reply = await transport.request<Readable>(request, { asStream: true, meta: true })
        const node = reply.meta.connection
        if (node && reply.statusCode >= 502) connectionPool.markDead(node)
        else if (node?.status === 'dead') connectionPool.markAlive(node)
        return reply
      } catch (error) {
        const failure = networkError(error, addressOf(nodesOf(this.spec)[0]!)) ?? error
        if (!neverSent(failure) || attempt >= connectionPool.size) throw failure
      }
    }
  }

  /** The nodes that were typed stay in the pool: the addresses that nodes publish may be out of reach from here. */
  private discover(): Promise<void> | undefined {
    if (Date.now() - this.discoveredAt > REDISCOVER_MS) {
      this.discoveredAt = Date.now()
      this.discovery = this.addNodes().catch(() => void (this.discoveredAt = 0))
    }
    return this.discovery
  }

  private async addNodes(): Promise<void> {
    const query = { filter_path: 'nodes.*.http.publish_address,nodes.*.roles' }
    const reply = await ifOffered(this.send({ method: 'GET', path: '/_nodes/http', query, what: 'to list its nodes' }))
    const { nodes = {} } = JSON.parse(reply?.toString() ?? '{}') as { nodes?: Record<string, { roles?: string[] }> }
    const workers = Object.entries(nodes).filter(
      ([, { roles }]) => !roles?.length || roles.some((role) => role.startsWith('data') || role === 'ingest'),
    )
    const pool = this.client.connectionPool
    const typed = nodesOf(this.spec)
    const found = pool.nodesToHost(Object.fromEntries(workers), typed[0]!.protocol).map(({ url }) => url.href)
    const urls = new Set([...typed.map((url) => url.href), ...found])
    pool.update([...urls].map((href) => ({ id: href, url: new URL(href) })))
  }
}

function neverSent(error: unknown): boolean {
  if (!(error instanceof MillraceError)) return false
  const cause = error.cause as NodeJS.ErrnoException | undefined
  // The route's own time-out on connecting has no system call; the kernel's, on an open socket, has one.
  if (error.code === 'timed-out') return cause?.code === 'ETIMEDOUT' && !cause.syscall
  return error.code === 'unreachable' || error.code === 'host-unknown'
}

export const pathOf = (names: string | readonly string[]): string =>
  `/${[names].flat().map(encodeURIComponent).join(',')}`

/** The first line of a request may be 4 KB long. */
const LONGEST_PATH = 3500

/** Groups of names that each fit in one path. */
export function pathGroups(names: Iterable<string>): string[][] {
  const groups: string[][] = []
  let length = Infinity
  for (const name of new Set(names)) {
    const more = pathOf(name).length
    if ((length += more) > LONGEST_PATH) {
      groups.push([])
      length = more
    }
    groups.at(-1)!.push(name)
  }
  return groups
}
