import { createHash } from 'node:crypto'
import { parse, stringify } from 'lossless-json'
import type { Dispatcher } from 'undici'
import { MillraceError } from '../../errors'
import { addressOf, networkError, parseUrl, Route, type RouteSpec } from '../../net'
import { httpDispatcher } from '../../net/http'
import { notHeld, type Tso } from './position'

export interface ChangefeedInfo {
  state: string
  start_ts: Tso
  sink_uri?: string
  error?: { code?: string; message?: string } | null
  config?: { filter?: { rules?: string[] } }
}

class ApiError extends MillraceError {
  constructor(
    readonly errorCode: string,
    message: string,
  ) {
    super(errorCode === 'CDC:ErrSinkURIInvalid' ? 'bad-task' : 'source-failed', message, { remedy: "See TiCDC's log." })
  }
}

/** A feed in one of these states never moves again. */
const ENDED = ['failed', 'finished', 'removed']

/** TiCDC allows letters, digits and single hyphens. The digest keeps `a_b` and `a-b` apart. */
export function feedIdOf(task: string): string {
  const words = task.toLowerCase().match(/[a-z0-9]+/g) ?? []
  return ['millrace', ...words, createHash('sha256').update(task).digest('hex').slice(0, 8)].join('-')
}

export function withOptions(sinkUri: string): string {
  const [base, query] = sinkUri.split('?')
  const options = new URLSearchParams(query)
  options.set('protocol', 'canal-json')
  options.set('enable-tidb-extension', 'true')
  if (!base!.startsWith('kafka') && !options.has('flush-interval')) options.set('flush-interval', '2s')
  return `${base}?${options}`
}

/** Whole databases, so that a new table which matches a pattern is in the feed from its first row. */
const ruleOf = (database: string): string => `\`${database.replaceAll('`', '``')}\`.*`

/** The task's changefeed, through version 2 of TiCDC's API. */
export class Changefeed {
  readonly id: string
  private readonly url: URL
  private readonly route: Route
  private readonly dispatcher: Dispatcher

  constructor(api: string, { ssh, tls, timeoutSeconds }: RouteSpec, task: string) {
    this.id = feedIdOf(task)
    this.url = parseUrl(api)
    // A cluster's parts share an authority, but not a certificate.
    const secure = this.url.protocol === 'https:' ? { ...(tls || {}), fingerprint: undefined } : undefined
    this.route = new Route({ ssh, tls: secure, timeoutSeconds })
    this.dispatcher = httpDispatcher(this.route)
  }

  async version(): Promise<string> {
    return (await this.call<{ version: string }>('GET', '/status')).version
  }

  async find(): Promise<ChangefeedInfo | undefined> {
    return this.call<ChangefeedInfo>('GET', `/changefeeds/${this.id}`).catch((error) =>
      error instanceof ApiError && error.errorCode === 'CDC:ErrChangeFeedNotExists' ? undefined : Promise.reject(error),
    )
  }

  /** Leaves a running feed that began at or before `from`, and that carries these databases from now on. */
  async ensure(from: Tso, databases: readonly string[], sinkUri: string): Promise<void> {
    const path = `/changefeeds/${this.id}`
    const feed = await this.find()
    const rules = feed?.config?.filter?.rules ?? []
    const missing = databases.map(ruleOf).filter((rule) => !rules.includes(rule))
    if (!feed || ENDED.includes(feed.state)) {
      if (feed) await this.call('DELETE', path)
      // Without force_replicate, a table that has no key makes TiCDC refuse the whole feed.
      const replica_config = { filter: { rules: [...rules, ...missing] }, force_replicate: true }
      const body = { changefeed_id: this.id, start_ts: from, sink_uri: sinkUri, replica_config }
      await this.call('POST', '/changefeeds', body).catch((error) => {
        throw error instanceof ApiError && error.errorCode === 'CDC:ErrStartTsBeforeGC' ? notHeld('TiKV', from) : error
      })
      return
    }
    if (feed.start_ts > from) throw notHeld(`The changefeed ${this.id}`, from)
    if (feed.sink_uri && feed.sink_uri.split('?')[0] !== sinkUri.split('?')[0]) {
      throw new MillraceError('bad-task', `The changefeed ${this.id} writes to another sink than the task reads.`, {
        remedy: `Remove it with \`cdc cli changefeed remove -c ${this.id}\`, and the task creates it again.`,
      })
    }
    if (missing.length) {
      if (feed.state !== 'stopped') await this.call('POST', `${path}/pause`)
      const filter = { ...feed.config?.filter, rules: [...rules, ...missing] }
      await this.call('PUT', path, { replica_config: { ...feed.config, filter } })
    }
    if (missing.length || feed.state === 'stopped') await this.call('POST', `${path}/resume`, {})
  }

  async close(): Promise<void> {
    await this.dispatcher.destroy()
    this.route.close()
  }

  private async call<Reply>(method: string, path: string, body?: object): Promise<Reply> {
    let status: number
    let text: string
    try {
      const reply = await this.dispatcher.request({
        origin: this.url.origin,
        path: `${this.url.pathname.replace(/\/(api\/v2\/?)?$/, '')}/api/v2${path}`,
        method,
        headers: { 'content-type': 'application/json' },
        body: body && stringify(body),
      })
      status = reply.statusCode
      text = await reply.body.text()
    } catch (error) {
      throw networkError(error, addressOf(this.url)) ?? error
    }
    const reply = parseReply(text)
    if (status < 300 && reply) return reply as Reply
    const { error_code: code, error_msg: message } = (reply ?? {}) as { error_code?: string; error_msg?: string }
    if (code || status >= 500) throw new ApiError(code ?? '', `TiCDC answered: ${message ?? `HTTP status ${status}`}`)
    throw new MillraceError(
      'wrong-server',
      `${this.url.origin} does not offer version 2 of TiCDC's API (HTTP ${status}).`,
      {
        remedy: 'Give the address of TiCDC 7.0 or later, usually on port 8300, or create the changefeed yourself.',
      },
    )
  }
}

/** Every whole number as a bigint, since timestamps are among them. */
function parseReply(text: string): unknown {
  try {
    return parse(text || '{}', null, (digits) => (/^-?\d+$/.test(digits) ? BigInt(digits) : Number(digits)))
  } catch {
    return undefined
  }
}
