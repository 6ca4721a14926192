import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { parse, stringify } from 'lossless-json'
import { kafkaWriter, type SinkWriter, StorageWriter } from './sinks'
import type { TidbStandIn } from './stand-in'

export interface FakeFeed {
  id: string
  state: string
  start_ts: bigint
  checkpoint_ts: bigint
  sink_uri: string
  config: { filter: { rules: string[] }; force_replicate?: boolean }
  error?: { code: string; message: string }
}

interface Body {
  changefeed_id: string
  start_ts: bigint
  sink_uri: string
  replica_config: FakeFeed['config']
}

/** Version 2 of TiCDC's API, written from its protocol. Its feeds copy what the stand-in commits to a real sink. */
export class FakeTicdc {
  readonly feeds = new Map<string, FakeFeed>()
  private readonly pumps: Promise<void>[] = []
  private readonly server = createServer(async (request, response) => {
    const body = parse((await text(request)) || '{}', null, BigInt) as Body
    const [status, reply] = this.answer(request.method!, request.url!.replace('/api/v2/', '').split('/'), body)
    response.writeHead(status, { 'content-type': 'application/json' }).end(stringify(reply))
  })

  constructor(private readonly tidb: TidbStandIn) {}

  async start(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening')
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`
  }

  async close(): Promise<void> {
    this.feeds.clear()
    this.server.close().closeAllConnections()
    await Promise.all(this.pumps)
  }

  private answer(method: string, [resource, id = '', action]: string[], body: Body): [number, object] {
    const refuse = (code: string): [number, object] => [400, { error_code: `CDC:${code}`, error_msg: `[CDC:${code}]` }]
    if (resource === 'status') return [200, { version: 'v8.5.0', is_owner: true }]
    if (resource !== 'changefeeds') return [404, {}]
    if (method === 'POST' && !id) {
      const { changefeed_id: id, start_ts, sink_uri, replica_config: config } = body
      if (!/^[a-zA-Z0-9]+(-[a-zA-Z0-9]+)*$/.test(id) || id.length > 128) return refuse('ErrAPIInvalidParam')
      if (this.feeds.has(id)) return refuse('ErrChangeFeedAlreadyExists')
      if (start_ts >> 18n < this.tidb.gcSafePoint) return refuse('ErrStartTsBeforeGC')
      if (!/protocol=canal-json&enable-tidb-extension=true/.test(sink_uri)) return refuse('ErrSinkURIInvalid')
      const feed = { id, state: 'normal', start_ts, checkpoint_ts: start_ts, sink_uri, config }
      this.feeds.set(id, feed)
      this.pumps.push(this.pump(feed))
      return [200, feed]
    }
    const feed = this.feeds.get(id)
    if (!feed) return refuse('ErrChangeFeedNotExists')
    if (method === 'PUT' && feed.state !== 'stopped') return refuse('ErrChangefeedUpdateRefused')
    if (method === 'PUT') feed.config = body.replica_config
    if (method === 'DELETE') this.feeds.delete(id)
    if (action) feed.state = action === 'pause' ? 'stopped' : 'normal'
    return [200, method === 'GET' ? feed : {}]
  }

  private async pump(feed: FakeFeed): Promise<void> {
    const uri = new URL(feed.sink_uri)
    const sink: SinkWriter =
      uri.protocol === 'file:'
        ? new StorageWriter(fileURLToPath(uri))
        : await kafkaWriter([uri.host], uri.pathname.slice(1))
    for (; this.feeds.get(feed.id) === feed; await sleep(100)) {
      if (feed.state !== 'normal') continue
      const watermark = this.tidb.tso()
      const events = this.tidb.committed.filter(
        ({ tso, database }) => tso > feed.checkpoint_ts && feed.config.filter.rules.includes(`\`${database}\`.*`),
      )
      await sink.write(events, watermark)
      feed.checkpoint_ts = watermark
    }
    await sink.close?.()
  }
}
