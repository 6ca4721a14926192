import type { Dispatcher } from 'undici'
import type { ConnectionTest } from '../api/connections'
import { MillraceError } from '../errors'
import type { ServerInfo } from '../model/source'
import type { TargetSpecOf } from '../model/task'
import { addressOf, networkError, parseUrl, Route, testConnection } from '../net'
import { basicAuth, httpDispatcher } from '../net/http'

export type GatewaySpec = Pick<TargetSpecOf<'hbase'>, 'url' | 'user' | 'password' | 'tls' | 'ssh' | 'timeoutSeconds'>

export interface Reply {
  status: number
  type: string
  location?: string
  body: Buffer
}

export interface Content {
  accept: string
  type?: string
  body?: string | Uint8Array
}

/** An HTTP gateway in front of a cluster: HBase's REST server or Phoenix's Query Server. */
export class HttpGateway {
  /** Such as `The HBase gateway at db:8080`, to start a message with. */
  readonly label: string
  private readonly url: URL
  private readonly route: Route
  private readonly dispatcher: Dispatcher

  constructor(
    private readonly spec: GatewaySpec,
    title: string,
  ) {
    this.url = parseUrl(spec.url)
    this.label = `The ${title} at ${this.url.host}`
    this.route = new Route(spec)
    this.dispatcher = httpDispatcher(this.route, { connections: 24 })
  }

  /** Throws for the network, the login and the size of the request. Any other status is the caller's to read. */
  async send(method: Dispatcher.HttpMethod, path: string, { accept, type, body }: Content): Promise<Reply> {
    let reply: Reply
    try {
      const response = await this.dispatcher.request({
        origin: this.url.origin,
        path: this.url.pathname.replace(/\/$/, '') + path,
        method,
        headers: { accept, 'content-type': type, ...basicAuth(this.spec) },
        body,
      })
      // HBase gives a 304 the length of a body that it does not send, which fails any attempt to read one.
      const bytes = response.body.arrayBuffer()
      reply = {
        status: response.statusCode,
        type: String(response.headers['content-type'] ?? ''),
        location: response.headers.location?.toString(),
        body: Buffer.from(await (response.statusCode === 304 ? bytes.catch(() => new ArrayBuffer(0)) : bytes)),
      }
    } catch (error) {
      throw networkError(error, addressOf(this.url)) ?? error
    }
    if (reply.status === 401) {
      throw new MillraceError('login-failed', `${this.label} refused the login.`, {
        remedy:
          'Check the user name and password. For Kerberos, go through a proxy that takes a password, such as Knox.',
      })
    }
    if (reply.status === 413) throw new MillraceError('too-large', `${this.label} refused a request as too large.`)
    if (reply.status === 502 || reply.status === 504) {
      // A proxy gave up, and the gateway behind it may still be at work on the request.
      throw new MillraceError('timed-out', `${this.label} gave no answer through its proxy: HTTP ${reply.status}.`)
    }
    return reply
  }

  close(): void {
    this.route.close()
    this.dispatcher.destroy().catch(() => undefined)
  }
}

export function testGateway(
  subject: 'source' | 'target',
  spec: GatewaySpec,
  end: { info(): Promise<ServerInfo>; close(): Promise<void> },
): Promise<ConnectionTest> {
  const url = parseUrl(spec.url)
  const tls = url.protocol === 'https:' ? 'direct' : 'off'
  return testConnection({ subject, spec, address: addressOf(url), tls, login: () => end.info() }).finally(() =>
    end.close(),
  )
}
