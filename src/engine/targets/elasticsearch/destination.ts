import { effectiveFormat } from '../../documents/date-patterns'
import { MillraceError } from '../../errors'
import type { Audit } from '../../model/audit'
import { claimOf } from '../../model/claim'
import type { ColumnTotals } from '../../model/source'
import type { Destination, IndexRequest, ScanOptions, Stored, Unsearchable } from '../../model/target'
import { SearchAudit } from './audit'
import { addressOf, claimsOf, findUuids, type FoundIndex, identityOf, requireWhole, type SearchCounts } from './catalog'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import type { SearchDialect } from './dialect'
import { ifOffered, Refusal } from './failures'
import { FallbackValues, withOriginals } from './fallback-values'
import { LONGEST_KEYWORD } from './field-types'
import { fitOf, longestTextOf } from './fit'
import { readDocuments, scroll, search } from './hits'
import { IDLE_IN_LOAD } from './mapping'
import { childOf, DATE_TYPES, NUMBER_TYPES, typeOf } from './property'
import { findUnsearchable } from './unsearchable'

const PAGE_BYTES = 2_000_000
const PAGE_DOCUMENTS = 5000
const SAMPLE_DOCUMENTS = 8
/** What a hit takes in a reply beside its id and its document. */
const HIT_BYTES = 80
const GET_DOCUMENTS = 500
/** Below the server's default for `index.max_terms_count`. */
const MOST_TERMS = 50_000

interface Aggregate {
  doc_count?: number
  count?: number
  sum?: number | null
  min?: number | null
  max?: number | null
}

/** Why documents cannot be read back as they were written, if they cannot. */
export function sourceFault({ mapping, settings }: Pick<FoundIndex, 'mapping' | 'settings'>): string | undefined {
  const mode = (mapping._source?.mode ?? settings['index.mapping.source.mode'])?.toLowerCase()
  if (mapping._source?.enabled === false || mode === 'disabled') return '_source is switched off'
  if (mode === 'synthetic') return '_source is synthetic'
  return mapping._source?.includes?.length || mapping._source?.excludes?.length
    ? '_source leaves fields out'
    : undefined
}

export function indexGone(name: string): MillraceError {
  return new MillraceError('index-missing', `The index ${name} has been deleted or replaced.`)
}

export class SearchIndex implements Destination {
  readonly name: string
  readonly identity: string
  readonly owned: boolean
  /** The alias, or the index itself. */
  readonly address: string
  /** The address, with the mapping type where the server has them. */
  readonly path: string
  /** The server can be told to refuse a write once the alias has gone. */
  readonly guarded: boolean
  readonly sample?: Destination['sample']
  readonly loading?: Destination['loading']
  readonly audit: Audit
  replacement?: Destination['replacement']
  conflict?: Destination['conflict']
  standIns?: FallbackValues
  private pageSize?: number

  constructor(
    private readonly cluster: Cluster,
    private readonly spec: IndexRequest,
    readonly found: FoundIndex,
    readonly empty: boolean,
    dialect: SearchDialect,
  ) {
    this.name = spec.name
    this.identity = identityOf(found)
    this.owned = claimOf(claimsOf(found), spec.taskId, cluster.task)?.owns === true
    this.address = addressOf(spec)
    this.path = pathOf(this.address) + (found.typeName ? pathOf(found.typeName) : '')
    this.guarded = dialect.has('requireAlias') && this.address !== found.concrete
    if (dialect.has('cheapRandom')) this.sample = (count) => this.draw(count)
    const chosen = [IDLE_IN_LOAD.setting, 'index.refresh_interval'].some((name) => name in found.settings)
    if (dialect.has('searchIdle') && this.owned && !chosen) this.loading = (on) => this.idleEarly(on)
    if (found.mapping._meta?.millrace_fields?.loose) this.standIns = new FallbackValues(found.mapping)
    this.audit = new SearchAudit(cluster, this, dialect, sourceFault(found))
  }

  async refresh(): Promise<void> {
    await this.cluster.refresh(this.address)
    if (!(await findUuids(this.cluster, [this.address])).has(this.found.uuid)) throw indexGone(this.address)
  }

  async count(): Promise<number> {
    const call = { method: 'GET', path: `${this.path}/_count`, what: `to count ${this.address}` } as const
    const reply = await this.cluster.client.json<SearchCounts & { count: number }>(call)
    requireWhole(reply, this.address)
    return reply.count
  }

  async *scan({ idsOnly, where, reduce: asked = String }: ScanOptions = {}): AsyncIterable<Stored[]> {
    const reduce: typeof asked = this.standIns ? (body) => asked(withOriginals(body)) : asked
    if (!idsOnly) this.requireSource()
    const size = idsOnly ? this.mostInPage : Math.min(this.mostInPage, await this.documentsInPage())
    const read = (query?: object): AsyncGenerator<Stored[]> =>
      scroll(this.cluster, { name: this.address, path: this.path, body: { size, query, _source: !idsOnly }, reduce })
    const query = where && this.termsQuery(where)
    try {
      yield* read(query)
    } catch (error) {
      // Some servers refuse a term beyond the range of the field's type. That happens before the first page.
      if (!query || !(error instanceof Refusal) || error.status !== 400) throw error
      yield* read()
    }
  }

  async get(ids: readonly string[]): Promise<(string | undefined)[]> {
    this.requireSource()
    const bodies: (string | undefined)[] = []
    const size = Math.min(GET_DOCUMENTS, this.pageSize ?? GET_DOCUMENTS)
    for (let at = 0; at < ids.length; at += size) {
      const body = { ids: ids.slice(at, at + size) }
      const call = { method: 'POST', path: `${this.path}/_mget`, body, what: `to read ${this.address}` } as const
      bodies.push(...readDocuments(await this.cluster.client.bytes(call), this.address))
    }
    return this.standIns ? bodies.map((body) => body && withOriginals(body)) : bodies
  }

  unsearchable(thorough = false): Promise<Unsearchable[]> {
    return findUnsearchable(this.cluster, this, this.spec, thorough)
  }

  async totals(fields: readonly string[]): Promise<(ColumnTotals | undefined)[]> {
    const wanted = fields.map((field) => this.aggregationOf(field))
    const aggs = Object.fromEntries(wanted.flatMap((aggregation, at) => (aggregation ? [[at, aggregation]] : [])))
    if (!Object.keys(aggs).length) return fields.map(() => undefined)
    const reply = await this.cluster.client.json<SearchCounts & { aggregations: Record<number, Aggregate> }>({
      method: 'POST',
      path: `${this.path}/_search`,
      query: { request_cache: false },
      body: { size: 0, aggs },
      what: `to sum ${this.address}`,
    })
    requireWhole(reply, this.address)
    return fields.map((field, at) => {
      if (!wanted[at]) return undefined
      const { doc_count, count, sum, min, max } = reply.aggregations[at]!
      if (!count) return { present: doc_count ?? 0 }
      const date = DATE_TYPES.includes(typeOf(childOf(this.found.mapping, field)!))
      return { present: count, ...(!date && { sum: sum! }), min: min!, max: max! }
    })
  }

  private async idleEarly(on: boolean): Promise<void> {
    const body = { [IDLE_IN_LOAD.setting]: on ? IDLE_IN_LOAD.value : null }
    await ifOffered(this.cluster.putSettings(this.found.concrete, body))
  }

  private get mostInPage(): number {
    return Math.min(PAGE_DOCUMENTS, Number(this.found.settings['index.max_result_window'] ?? Infinity))
  }

  private async draw(count: number): Promise<string[]> {
    const query = { function_score: { random_score: {} } }
    const body = { size: Math.max(1, Math.min(count, this.mostInPage)), query, sort: ['_score'], _source: false }
    const ids = new Set<string>()
    for await (const hits of scroll(this.cluster, { name: this.address, path: this.path, body })) {
      for (const { id } of hits) ids.add(id)
      if (ids.size >= count) break
    }
    return [...ids].slice(0, count)
  }

  /** Only where the index sees every value as it is: anything else would be a false alarm. */
  private aggregationOf(name: string): object | undefined {
    const property = childOf(this.found.mapping, name)
    const field = this.spec.fields.find((field) => field.name === name)
    if (!property || !field || property.doc_values === false || property.ignore_malformed) return undefined
    const { refuses, narrows } = fitOf(field, property)
    if (refuses || narrows || 'null_value' in property) return undefined
    const type = typeOf(property)
    // A pattern that is not the field's own option may drop a part of the time.
    if (effectiveFormat(property.format) && !field.options.format) return { filter: { exists: { field: name } } }
    if (NUMBER_TYPES.includes(type) || DATE_TYPES.includes(type)) return { stats: { field: name } }
    if (type === 'boolean') return { filter: { exists: { field: name } } }
    const [path, keyword] = type === 'text' ? [`${name}.keyword`, property.fields?.keyword] : [name, property]
    if (keyword?.type !== 'keyword') return undefined
    const { kind } = field.column
    const short = longestTextOf(field.column) <= (keyword.ignore_above ?? LONGEST_KEYWORD) / 2
    const whole = kind === 'text' || kind === 'binary' ? short : kind !== 'set' && kind !== 'json'
    return whole ? { filter: { exists: { field: path } } } : undefined
  }

  private termsQuery({ field, values }: NonNullable<ScanOptions['where']>): object | undefined {
    const property = childOf(this.found.mapping, field)
    const exact =
      property &&
      property.index !== false &&
      !property.ignore_malformed &&
      [...NUMBER_TYPES, 'keyword'].includes(typeOf(property))
    return exact && values.length <= MOST_TERMS ? { terms: { [field]: values } } : undefined
  }

  /** A scroll's page size is fixed when it opens. It goes by the first documents, and by the size on disk. */
  private async documentsInPage(): Promise<number> {
    if (this.pageSize) return this.pageSize
    const { client } = this.cluster
    const what = `to read ${this.address}`
    const sizeOf = (source: Buffer): string => String(source.length)
    type Stats = { _all: { primaries: { docs?: { count: number }; store?: { size_in_bytes: number } } } }
    const [sample, stats] = await Promise.all([
      search(client, { path: `${this.path}/_search`, body: { size: SAMPLE_DOCUMENTS }, what }, false, sizeOf),
      ifOffered(client.json<Stats>({ method: 'GET', path: `${pathOf(this.address)}/_stats/docs,store`, what })),
    ])
    const sizes = sample.hits.hits.map(({ id, body }) => HIT_BYTES + id.length + Number(body))
    if (sizes.length === 0) return GET_DOCUMENTS
    const { docs, store } = stats?._all.primaries ?? {}
    const bytes = Math.max(
      sizes.reduce((sum, size) => sum + size) / sizes.length,
      docs?.count && store ? store.size_in_bytes / docs.count : 0,
    )
    return (this.pageSize = Math.ceil(PAGE_BYTES / bytes))
  }

  private requireSource(): void {
    const fault = sourceFault(this.found)
    if (!fault) return
    throw new MillraceError('unsupported', `The documents of ${this.address} cannot be read back: ${fault}.`, {
      remedy: 'Compare the counts only, or create the index again with a whole _source.',
    })
  }
}
