import { MillraceError } from '../../errors'
import type { Audit, ListingCursor, RoutedCopy } from '../../model/audit'
import { sendBulk } from './bulk'
import { findIndex, type FoundIndex, requireWhole, type SearchCounts } from './catalog'
import type { Cluster } from './cluster'
import type { SearchDialect } from './dialect'
import type { ServerError } from './failures'
import { documentError, scroll } from './hits'

const PAGE = 1000

interface Index {
  address: string
  path: string
  found: FoundIndex
}

interface GetReply {
  found?: boolean
  _routing?: string
  error?: ServerError
}

interface ListedHit {
  _id: string
  _routing?: string
  sort: [number]
}

export class SearchAudit implements Audit {
  readonly list?: Audit['list']
  private readonly shards: number

  constructor(
    private readonly cluster: Cluster,
    private readonly index: Index,
    dialect: SearchDialect,
    readonly unreadable: string | undefined,
  ) {
    this.shards = Number(index.found.settings['index.number_of_shards'])
    if (dialect.has('sequenceNumbers')) this.list = (from, count) => this.listBySequence(from, count)
  }

  async holds(ids: readonly string[]): Promise<boolean[]> {
    return (await this.get(ids.map((_id) => ({ _id })))).map(({ found }) => found === true)
  }

  async ingests(): Promise<boolean> {
    const { settings = {} } = (await findIndex(this.cluster, this.index.address)) ?? {}
    return ['default', 'final'].some((kind) => (settings[`index.${kind}_pipeline`] ?? '_none') !== '_none')
  }

  async *misrouted(): AsyncIterable<RoutedCopy[]> {
    if (this.shards === 1) return
    const { address: name, path } = this.index
    const body = { size: this.fitting(PAGE), query: { exists: { field: '_routing' } }, _source: false }
    for await (const hits of scroll(this.cluster, { name, path, body })) {
      yield await this.stillMisrouted(hits.flatMap(({ id, routing }) => (routing ? { id, routing } : [])))
    }
  }

  /** A routing value may name the same shard as the id does. A read by id alone then finds that very document. */
  async stillMisrouted(copies: readonly RoutedCopy[]): Promise<RoutedCopy[]> {
    if (this.shards === 1) return []
    const got = await this.get(copies.flatMap(({ id: _id, routing }) => [{ _id }, { _id, routing }]))
    return copies.filter(
      ({ routing }, at) => got[2 * at]!._routing !== routing && got[2 * at + 1]!._routing === routing,
    )
  }

  async removeMisrouted(copies: readonly RoutedCopy[]): Promise<void> {
    const lines = (await this.stillMisrouted(copies)).map(({ id, routing }) => ({ delete: { _id: id, routing } }))
    if (lines.length === 0) return
    const [failure] = await sendBulk(this.cluster, { path: `${this.index.path}/_bulk`, lines }, lines.length)
    if (failure) throw MillraceError.from(failure)
  }

  /**
   * A document keeps its sequence number until it is written again, through merges and restarts. Each search takes a
   * `span` of numbers that should fill about a page, so that its cost does not grow with the index.
   */
  private async listBySequence(
    bookmark: ListingCursor | undefined,
    count: number,
  ): ReturnType<NonNullable<Audit['list']>> {
    // Each shard numbers its own documents, so a page has to hold more than those of one number.
    const size = this.fitting(count + this.shards)
    const last = bookmark?.last ?? (await this.search({ size: 1, sort: [{ _seq_no: 'desc' }] }))[0]?.sort[0] ?? -1
    let { from = 0, span = size } = bookmark ?? {}
    const listed: ListedHit[] = []
    while (from <= last && listed.length < count / 2) {
      const upTo = Math.min(last, from + span - 1)
      const hits = await this.search({
        size,
        sort: ['_seq_no'],
        query: { range: { _seq_no: { gte: from, lte: upTo } } },
      })
      const next = hits.length < size ? upTo + 1 : Math.max(from + 1, hits.at(-1)!.sort[0])
      listed.push(...hits.filter(({ sort }) => sort[0] < next))
      span = hits.length < size / 2 ? span * 4 : next - from
      from = next
    }
    const routed = listed.flatMap(({ _id: id, _routing: routing }) => (routing ? { id, routing } : []))
    return {
      ids: [...new Set(listed.map(({ _id }) => _id))],
      misrouted: await this.stillMisrouted(routed),
      next: from <= last ? { from, span, last } : undefined,
    }
  }

  private fitting(size: number): number {
    return Math.min(size, Number(this.index.found.settings['index.max_result_window'] ?? 10_000))
  }

  private async search(body: object): Promise<ListedHit[]> {
    const { address, path } = this.index
    const reply = await this.cluster.client.json<SearchCounts & { hits: { hits: ListedHit[] } }>({
      method: 'POST',
      path: `${path}/_search`,
      body: { ...body, _source: false, track_total_hits: false },
      what: `to list ${address}`,
    })
    requireWhole(reply, address)
    return reply.hits.hits
  }

  private async get(docs: { _id: string; routing?: string }[]): Promise<GetReply[]> {
    const { address, path } = this.index
    const all: GetReply[] = []
    for (let at = 0; at < docs.length; at += PAGE) {
      const reply = await this.cluster.client.json<{ docs: GetReply[] }>({
        method: 'POST',
        path: `${path}/_mget`,
        query: { _source: false, stored_fields: '_routing' },
        body: { docs: docs.slice(at, at + PAGE) },
        what: `to read ${address}`,
      })
      for (const { error } of reply.docs) if (error) throw documentError(error, address)
      all.push(...reply.docs)
    }
    return all
  }
}
