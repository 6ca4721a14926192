import { MillraceError } from '../../errors'
import type { ScanOptions, Stored } from '../../model/target'
import { requireWhole, type SearchCounts, totalOf } from './catalog'
import type { Call, SearchClient } from './client'
import type { Cluster } from './cluster'
import { classify, type ServerError } from './failures'
import { readReduced } from './long-reply'
import { RawJson } from './raw-json'

export interface Hit extends Stored {
  version?: number
  routing?: string
  score?: number | null
  highlight?: Record<string, string[]>
  error?: ServerError
}

/** Long enough for a throttled verification to work through one page. */
const KEEP_ALIVE = '10m'

/** Reads the array at the cursor: the hits of a search, or the documents of a multi-get. */
function readHits(json: RawJson, details: boolean, reduce: Search['reduce'] = String): Hit[] {
  const hits: Hit[] = []
  for (json.enter(); json.nextElement();) {
    const hit: Hit = { id: '', body: '' }
    for (json.enter(); json.nextMember();) {
      if (json.keyIs('_id')) hit.id = json.string()
      else if (json.keyIs('_source')) hit.body = reduce(json.raw())
      else if (json.keyIs('error')) hit.error = json.value()
      else if (details && json.keyIs('_version')) hit.version = json.value()
      else if (details && json.keyIs('_routing')) hit.routing = json.value()
      else if (details && json.keyIs('_score')) hit.score = json.value()
      else if (details && json.keyIs('highlight')) hit.highlight = json.value()
      else json.skip()
    }
    hits.push(hit)
  }
  return hits
}

interface HitsPage extends SearchCounts {
  _scroll_id?: string
  took?: number
  hits: SearchCounts['hits'] & { hits: Hit[] }
}

export function readPage(reply: Buffer, details = false, reduce?: Search['reduce']): HitsPage {
  const json = new RawJson(reply)
  const readObject = (inHits: boolean): object => {
    const members: Record<string, unknown> = {}
    for (json.enter(); json.nextMember();) {
      const key = json.key()
      members[key] = key !== 'hits' ? json.value() : inHits ? readHits(json, details, reduce) : readObject(true)
    }
    return members
  }
  return readObject(false) as HitsPage
}

/** One page of hits. Only what `reduce` makes of their documents is held at once. */
export async function search(
  client: SearchClient,
  call: Omit<Call, 'method'>,
  details: boolean,
  reduce: NonNullable<Search['reduce']> = String,
): Promise<HitsPage> {
  let reduceRest = reduce
  const gather: Call['gather'] = async (body) => {
    const read = await readReduced(body, reduce)
    reduceRest = read.reduce
    return read.json
  }
  const reply = await client.bytes({ ...call, method: 'POST', gather })
  return readPage(reply, details, reduceRest)
}

/** The body of each document of a multi-get's reply; undefined where there is none. */
export function readDocuments(reply: Buffer, name: string): (string | undefined)[] {
  const json = new RawJson(reply)
  json.enter()
  json.nextMember()
  return readHits(json, false).map(({ body, error }) => {
    if (error) throw documentError(error, name)
    return body || undefined
  })
}

/** A multi-get's failures carry no status. */
export function documentError(error: ServerError, name: string): MillraceError {
  const status = error.type === 'security_exception' ? 403 : 503
  return MillraceError.from(classify(status, error, `to read ${name}`, 'target-failed'))
}

export interface Search extends Pick<ScanOptions, 'reduce'> {
  name: string
  /** The index, and its type where the server has them. */
  path: string
  body: { size: number; query?: object; _source?: boolean | string[]; version?: boolean; sort?: string[] }
}

/**
 * Every hit of a search, a page at a time, with the next page on its way meanwhile. It takes no `filter_path`: to
 * apply one the server parses and prints each `_source`, and so rounds decimals and drops empty objects.
 */
export async function* scroll({ client }: Cluster, { name, path, body, reduce }: Search): AsyncGenerator<Hit[]> {
  const what = `to read ${name}`
  let scrollId: string | undefined
  const fetch = async (path: string, body: object): Promise<HitsPage> => {
    const page = await search(client, { path, query: { scroll: KEEP_ALIVE }, body, what }, details, reduce)
    scrollId = page._scroll_id ?? scrollId
    requireWhole(page, name)
    return page
  }
  const details = body._source === false
  let coming: Promise<HitsPage> | undefined = fetch(`${path}/_search`, { sort: ['_doc'], ...body })
  try {
    let left: number | undefined
    while (coming) {
      const { hits }: HitsPage = await coming
      left = (left ?? totalOf(hits)) - hits.hits.length
      if (left > 0 && !hits.hits.length) {
        throw new MillraceError('target-failed', `The read of ${name} ended ${left} documents early.`)
      }
      coming = left > 0 ? fetch('/_search/scroll', { scroll_id: scrollId }) : undefined
      coming?.catch(() => {})
      if (hits.hits.length) yield hits.hits
    }
  } finally {
    await coming?.catch(() => {})
    // A scroll that cannot be cleared expires by itself.
    const clear = { method: 'DELETE', path: '/_search/scroll', body: { scroll_id: [scrollId] }, what } as const
    if (scrollId) await client.bytes(clear).catch(() => {})
  }
}
