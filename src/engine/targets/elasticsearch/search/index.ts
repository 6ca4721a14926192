import type { SearchHit, SearchRequest, SearchResult } from '../../../api/search'
import { MillraceError } from '../../../errors'
import { count } from '../../../util/words'
import { findIndex, requireWhole, totalOf } from '../catalog'
import { pathOf } from '../client'
import type { Cluster } from '../cluster'
import { reasonOf, Refusal, type ServerError } from '../failures'
import { withOriginals } from '../fallback-values'
import { search } from '../hits'
import { RawJson } from '../raw-json'
import { Highlights } from './highlights'
import { readQuery } from './query'
import { tryWords, type Searched } from './trials'

const USUAL_WINDOW = 10_000
const TIMEOUT = '30s'
const MOST_FIELDS = 24
const LONGEST_VALUE = 120

type HitSummary = Pick<SearchHit, 'fields' | 'moreFields' | 'body'>

/** Read as text, since parsing would round numbers. */
function summaryOf(source: Buffer, whole: boolean): HitSummary {
  const body = Buffer.from(withOriginals(source))
  const json = new RawJson(body)
  const summary: HitSummary = { fields: [], moreFields: 0, body: whole ? body.toString() : undefined }
  for (json.enter(); json.nextMember();) {
    const [name, raw] = [JSON.parse(`"${json.key()}"`) as string, json.raw().toString().trim()]
    if (raw === 'null') continue
    const text = raw.startsWith('"') ? (JSON.parse(raw) as string) : raw
    // A cut must not leave a part of a number, which would look like the whole.
    const start = text.slice(0, LONGEST_VALUE).replace(/(?<=[^-\d.])[-\d.]+$/, '')
    if (summary.fields.length === MOST_FIELDS) summary.moreFields++
    else summary.fields.push({ name, value: text.length > LONGEST_VALUE ? `${start}…` : text })
  }
  return summary
}

/** Some servers answer a query that they cannot read with 500. */
const isRefused = (error: unknown): error is Refusal => error instanceof Refusal && [400, 500].includes(error.status)

const REMEDIES = {
  wide: 'Each word is tried in every field. Use fewer words, or name their field, as in name:(red door).',
  json: 'Correct the JSON. It is a query of the query DSL, such as {"match": {"name": "door"}}.',
  text: 'Close each quote and bracket. To search for a text that holds one of + - = & | ! ( ) { } [ ] ^ ~ * ? : \\ /, put it in double quotes.',
}

const hasTooManyClauses = (error?: ServerError): boolean =>
  error !== undefined && (/^too_many_\w*clauses$/.test(error.type ?? '') || hasTooManyClauses(error.caused_by))

function badQuery({ detail }: Refusal, json: boolean): MillraceError {
  // Only a shard's own failure says what is wrong, and it does so after repeating the whole query.
  const [shard] = (detail as { failed_shards?: { reason: ServerError }[] }).failed_shards ?? []
  const error = shard?.reason.caused_by ?? shard?.reason ?? detail
  // The parser goes on to list every token that it would have taken.
  const cause = reasonOf(error)
    .replace(/\s*Was expecting[^]*/, '')
    .replace(/[.;]$/, '')
  return new MillraceError('bad-request', `The search server refused the query: ${cause}.`, {
    remedy: REMEDIES[hasTooManyClauses(error) ? 'wide' : json ? 'json' : 'text'],
  })
}

/** Searches the index as its readers do: by its name, and without a refresh. */
export async function searchIndex(
  cluster: Cluster,
  name: string,
  { query: text, offset, limit, whole }: Required<SearchRequest>,
): Promise<SearchResult> {
  const [found, dialect] = await Promise.all([findIndex(cluster, name), cluster.dialect()])
  if (!found) throw new MillraceError('index-missing', `There is no index ${name}.`, { remedy: 'Run the task first.' })
  const { query, sort, words } = readQuery(text, dialect.has('unsplitWords'))
  const window = Number(found.settings['index.max_result_window'] ?? USUAL_WINDOW)
  if (offset >= window) {
    throw new MillraceError('limit-exceeded', `The server gives only the first ${count(window)} hits of ${name}.`, {
      remedy: 'Narrow the query.',
    })
  }
  const ask: Searched['ask'] = (body, reduce) => {
    const all = { ...body, timeout: TIMEOUT, ...(dialect.has('cappedTotals') && { track_total_hits: true }) }
    // The same copies of the shards answer each time, so that hits of equal score keep their order between pages.
    const call = { path: `${pathOf(name)}/_search`, query: { preference: 'millrace' }, what: `to search ${name}` }
    return search(cluster.client, { ...call, body: all }, true, reduce)
  }
  const pageWith = async (highlight?: object): ReturnType<typeof ask> => {
    const body = { query, sort, from: offset, size: Math.min(limit, window - offset), highlight }
    const page = await ask(body, (source) => JSON.stringify(summaryOf(source, whole)))
    if (page.timed_out) {
      throw new MillraceError('timed-out', 'The search took longer than 30 seconds.', {
        remedy: 'Name a field, and start no word with a wildcard.',
      })
    }
    requireWhole(page, name)
    return page
  }

  const highlights = new Highlights(found.mapping)
  let note: string | undefined
  const page = await pageWith(words.length > 0 ? highlights.request : undefined)
    .catch((error: unknown) => {
      // One text that is too long to highlight fails the search, or its shard.
      if (words.length === 0 || !(isRefused(error) || (error as MillraceError).code === 'target-failed')) throw error
      note = 'The server could not highlight these hits. It refuses to for a very long text.'
      return pageWith()
    })
    .catch((error: unknown) => {
      throw isRefused(error) && error.code === 'target-failed'
        ? badQuery(error, text.trimStart().startsWith('{'))
        : error
    })

  const total = totalOf(page.hits)
  const empty = total === 0 && totalOf((await ask({ size: 0, terminate_after: 1 })).hits) === 0
  return {
    index: name,
    total,
    reachable: Math.min(total, window),
    tookMs: page.took ?? 0,
    hits: page.hits.hits.map(({ id, score, highlight, body }) => ({
      id,
      score: score ?? undefined,
      matches: highlights.read(highlight),
      ...(body ? (JSON.parse(body) as HitSummary) : { fields: [], moreFields: 0 }),
    })),
    note: empty ? 'The index holds no documents.' : note,
    words: total === 0 && !empty ? await tryWords({ client: cluster.client, found, window, ask }, words) : [],
  }
}
