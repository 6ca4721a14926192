import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { Agent, request, type Dispatcher } from 'undici'

export interface BulkItem {
  action: string
  id: string
  /** Its lines in the body. */
  text: string
}

export interface Bulk {
  items: BulkItem[]
  bytes: number
}

export interface Refusal {
  status: number
  /** The server's name for the error. */
  type: string
}

export type BulkFault =
  /** Answers with this error, and forwards nothing. */
  | ({ kind: 'refuse' } & Refusal)
  /** Forwards the other items, and answers 200. */
  | ({ kind: 'refuse-items'; items: BulkItem[] } & Refusal)
  /** Forwards it, and drops the connection in place of the reply. */
  | { kind: 'lose-reply' }
  /** Drops the connection now, and forwards the bulk after `ms`. */
  | { kind: 'late'; ms: number }

export const BUSY: Refusal = { status: 429, type: 'es_rejected_execution_exception' }

/** A loopback proxy in front of a search server, which lets a test decide the fate of each bulk. */
export class HttpProxy {
  /** A promise holds the bulk back until it settles. */
  onBulk: (bulk: Bulk) => BulkFault | void | Promise<BulkFault | void> = () => undefined
  private readonly agent = new Agent()
  private readonly late = new Set<Promise<unknown>>()
  private readonly listener = createServer((incoming, reply) => {
    this.handle(incoming, reply).catch(() => reply.destroy())
  })

  private constructor(private readonly origin: string) {}

  static async start(origin: string): Promise<HttpProxy> {
    const proxy = new HttpProxy(origin)
    proxy.listener.keepAliveTimeout = 120_000
    await once(proxy.listener.listen(0, '127.0.0.1'), 'listening')
    return proxy
  }

  get url(): string {
    return `http://127.0.0.1:${(this.listener.address() as AddressInfo).port}`
  }

  /** Ends every open connection. */
  cut(): void {
    this.listener.closeAllConnections()
  }

  /** Resolves once every late bulk has reached the server. */
  async landed(): Promise<void> {
    await Promise.allSettled(this.late)
  }

  async close(): Promise<void> {
    this.listener.close()
    this.cut()
    await this.agent.destroy()
  }

  private async handle(incoming: IncomingMessage, reply: ServerResponse): Promise<void> {
    const body = await buffer(incoming)
    const isBulk = /\/_bulk(\?|$)/.test(incoming.url!)
    const items = isBulk ? itemsOf(body.toString()) : []
    const fault = isBulk ? await this.onBulk({ items, bytes: body.length }) : undefined
    const answer = (status: number, json: unknown): void =>
      void reply.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json))

    if (!fault) {
      const response = await this.forward(incoming, incoming.url!, body)
      const { connection, 'keep-alive': keepAlive, ...headers } = response.headers
      reply.writeHead(response.statusCode, headers).end(await buffer(response.body))
    } else if (fault.kind === 'refuse') answer(fault.status, errorOf(fault))
    else if (fault.kind === 'refuse-items') {
      const refused = new Set(fault.items)
      const rest = items.flatMap((item) => (refused.has(item) ? [] : [item.text])).join('')
      const unfiltered = incoming.url!.replace(/filter_path=[^&]*&?/, '')
      const response = rest ? await (await this.forward(incoming, unfiltered, rest)).body.json() : { items: [] }
      const results = (response as { items: unknown[] }).items.values()
      answer(200, {
        errors: true,
        items: items.map((item) =>
          refused.has(item) ? { [item.action]: { _id: item.id, ...errorOf(fault) } } : results.next().value,
        ),
      })
    } else {
      if (fault.kind === 'late') reply.destroy()
      const landing = sleep(fault.kind === 'late' ? fault.ms : 0)
        .then(() => this.forward(incoming, incoming.url!, body))
        .then((response) => response.body.dump())
      this.late.add(landing)
      await landing.finally(() => this.late.delete(landing))
      reply.destroy()
    }
  }

  private forward(incoming: IncomingMessage, path: string, body: Buffer | string): Promise<Dispatcher.ResponseData> {
    const { accept, authorization, 'content-type': type, 'content-encoding': encoding } = incoming.headers
    return request(this.origin + path, {
      dispatcher: this.agent,
      method: incoming.method,
      headers: { accept, authorization, 'content-type': type, 'content-encoding': encoding },
      body: body.length ? body : undefined,
    })
  }
}

function errorOf({ status, type }: Refusal): object {
  return { status, error: { type, reason: 'Refused by the test proxy.' } }
}

function itemsOf(body: string): BulkItem[] {
  const lines = body.split('\n')
  const items: BulkItem[] = []
  for (let i = 0; lines[i]; i++) {
    const [action, meta] = Object.entries(JSON.parse(lines[i]!) as Record<string, { _id: string }>)[0]!
    items.push({ action, id: meta._id, text: action === 'delete' ? `${lines[i]}\n` : `${lines[i]}\n${lines[++i]}\n` })
  }
  return items
}
