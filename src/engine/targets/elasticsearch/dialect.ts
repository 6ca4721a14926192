import { MillraceError } from '../../errors'
import type { ServerInfo } from '../../model/source'
import { nodesOf, type SearchClient } from './client'
import { ifOffered, Refusal } from './failures'

const NEVER = Infinity

/**
 * Every difference between the servers, as the first version of Elasticsearch and of OpenSearch that has a feature
 * (major * 100 + minor). Field types come from modules that a build may lack, so for those the server has the last word.
 */
const SINCE = {
  /** Mappings and bulk items name no mapping type. */
  typeless: [700, 100],
  /** The mapping type may be called `_doc`. */
  underscoreType: [602, 100],
  /** Values are not also indexed in a catch-all field. */
  noAllField: [600, 100],
  /** `random_score` does not load every id into the server's heap. */
  cheapRandom: [600, 100],
  /** Date patterns are java.time's, not Joda's. */
  javaDates: [700, 100],
  /** Compare-and-set goes by sequence number, not by version. */
  sequenceNumbers: [607, 100],
  /** A shard that nobody searches skips its refreshes. */
  searchIdle: [700, 100],
  /** A search stops counting its hits at 10,000, unless it is told not to. */
  cappedTotals: [700, 100],
  /** A query string gives bare words to each field together, and not one by one. */
  unsplitWords: [600, 100],
  requireAlias: [710, 100],
  nestedObjectsLimit: [700, 100],
  /** A `geo_point` reads GeoJSON. */
  geoJsonPoints: [803, 204],
  /** A `geo_shape` skips invalid shapes, and indexes large ones in bounded memory. */
  geo_shape: [700, 100],
  /** `ignore_malformed` also skips a number that is out of range. */
  lenientLongs: [700, 100],
  /** `index.mapping.ignore_malformed` covers fields of every type, and values of every shape. */
  lenientIndex: [NEVER, 100],
  /** A document lists the fields that skipped one of its values. */
  ignoredField: [604, 100],
  /** A normalizer can rewrite a keyword by regular expressions. */
  pattern_replace: [502, 100],
  scaled_float: [500, 100],
  unsigned_long: [710, 208],
  flattened: [703, NEVER],
  flat_object: [NEVER, 207],
} satisfies Record<string, [elasticsearch: number, opensearch: number]>

export type Feature = keyof typeof SINCE

export const MODULE_TYPES = [
  'geo_shape',
  'scaled_float',
  'unsigned_long',
  'flattened',
  'flat_object',
  'pattern_replace',
] as const

export interface SearchDialect {
  info: ServerInfo
  has(feature: Feature): boolean
  /** Takes note that this build lacks a field type that its version could have. */
  lacks(feature: Feature): void
  /** The mapping type of a new index, on servers that have them. */
  typeName?: string
}

/** The same server, for an index that cannot be given the feature any more. */
export function without(dialect: SearchDialect, feature: Feature): SearchDialect {
  return { ...dialect, has: (asked) => asked !== feature && dialect.has(asked) }
}

export function dialectOf(info: ServerInfo, typeName?: string): SearchDialect {
  const [major = 0, minor = 0] = info.version.split('.').map((part) => parseInt(part) || 0)
  const column = info.product === 'OpenSearch' ? 1 : 0
  if (column === 0 && major < 5) {
    throw new MillraceError('unsupported', `Elasticsearch ${info.version} is too old.`, {
      remedy: 'Use Elasticsearch 5 or later, or OpenSearch.',
    })
  }
  const missing = new Set<Feature>()
  const has = (feature: Feature): boolean => major * 100 + minor >= SINCE[feature][column]! && !missing.has(feature)
  return {
    info,
    has,
    lacks: (feature) => void missing.add(feature),
    typeName: has('typeless') ? undefined : (typeName ?? (has('underscoreType') ? '_doc' : 'doc')),
  }
}

interface RootPage {
  tagline?: string
  version?: { number?: string; distribution?: string }
}

/** Undefined for a user who may not read it. Refuses a URL whose path the server itself reads, as an index's name. */
export async function rootPage(client: SearchClient): Promise<RootPage | undefined> {
  const path = nodesOf(client.spec).find(({ pathname }) => pathname !== '/')?.pathname
  const pastTheRoot = (): MillraceError =>
    new MillraceError('wrong-server', `The URL ends in ${path}, which is not the root of a search server.`, {
      remedy: 'Remove that path, unless a reverse proxy needs it. The task names the indices, not the connection.',
    })
  const asked = client.json<RootPage>({ method: 'GET', path: '/', what: 'the login' }).catch((error: unknown) => {
    const isOwnAnswer =
      error instanceof Refusal && (error.code === 'index-missing' || (error.status === 400 && error.detail.reason))
    throw path && isOwnAnswer ? pastTheRoot() : error
  })
  const root = await ifOffered(asked)
  if (path && root && !root.version?.number) throw pastTheRoot()
  return root
}

export async function detect(client: SearchClient): Promise<SearchDialect> {
  const { server, typeName } = client.spec
  if (server !== undefined) return dialectOf(parseServer(server), typeName)
  const root = await rootPage(client)
  if (!root) return dialectOf(await inferServer(client), typeName)
  if (!root.version?.number) throw notASearchServer()
  const openSearch = root.version.distribution === 'opensearch' || root.tagline?.includes('OpenSearch')
  // OpenSearch 1 and 2 can be told to pose as Elasticsearch 7.10.2.
  const version = openSearch && root.version.number.startsWith('7.') ? '1.0 or later' : root.version.number
  return dialectOf({ product: openSearch ? 'OpenSearch' : 'Elasticsearch', version }, typeName)
}

function parseServer(text: string): ServerInfo {
  const [, product, version] = /^\s*(elasticsearch|opensearch)\s*(\d+(?:\.\d+)*)\s*$/i.exec(text) ?? []
  if (product && version) return { product: /^o/i.test(product) ? 'OpenSearch' : 'Elasticsearch', version }
  throw new MillraceError('bad-task', `target.server is "${text}", which names no server.`, {
    remedy: 'Write it as "elasticsearch 8.8" or "opensearch 2.19", or leave it out.',
  })
}

/**
 * For a user who may not read the root page. A delete without an id can do nothing and needs no right, but the
 * server first parses it, and refuses in another way the members that its version does not know.
 */
async function inferServer(client: SearchClient): Promise<ServerInfo> {
  const knows = async (members: object): Promise<boolean> => {
    const lines = [{ delete: { _index: 'millrace', ...members } }]
    const error = await client.bytes({ method: 'POST', path: '/_bulk', lines, what: 'the login' }).then(
      () => undefined,
      (error: unknown) => error,
    )
    if (!(error instanceof Refusal)) throw error ?? notASearchServer()
    if (error.status === 400 && error.detail.type) return error.detail.type === 'action_request_validation_exception'
    if (error.code !== 'forbidden') throw error.code === 'target-failed' ? notASearchServer() : error
    throw new MillraceError('forbidden', 'This user may not ask the search server for its version.', {
      remedy: 'Grant the cluster privilege `monitor`, or set target.server, such as "opensearch 2.19".',
    })
  }
  const oldest = (await knows({ require_alias: false })) ? '7.10' : (await knows({ _routing: 'x' })) ? '5.0' : '7.0'
  return { product: 'Elasticsearch', version: `${oldest} or later` }
}

function notASearchServer(): MillraceError {
  return new MillraceError('wrong-server', 'The address answers, but not as Elasticsearch or OpenSearch does.')
}
