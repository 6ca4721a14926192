import { MillraceError } from '../../errors'
import type { Claim } from '../../model/claim'
import { generationName } from '../../model/generation-name'
import type { IndexSpec } from '../../model/target'
import { pathGroups, pathOf } from './client'
import type { Cluster } from './cluster'
import { ifOffered } from './failures'
import type { Mapping, IndexMetadata } from './property'

/** An index as the server has it. */
export interface FoundIndex {
  /** Its own name, not an alias. */
  concrete: string
  uuid: string
  mapping: Mapping
  mark: IndexMetadata
  /** Flat, such as `index.gc_deletes`. */
  settings: Record<string, string | undefined>
  aliases: Record<string, object>
  typeName?: string
  /** Why the name cannot be written like one index, if it cannot. */
  unfit?: string
}

interface Described {
  aliases?: Record<string, object>
  mappings?: Mapping
  settings: FoundIndex['settings']
  data_stream?: string
}

export function generationOf(name: string, concrete: string): number | undefined {
  const generation = Number(concrete.slice(name.length + 1))
  return generationName(name, generation) === concrete ? generation : undefined
}

/** The name to send requests to. */
export function addressOf({ name, generation }: Pick<IndexSpec, 'name' | 'generation'>): string {
  return generation === undefined ? name : generationName(name, generation)
}

/** Differs once the index has been created again, emptied, or had a snapshot restored over it. */
export function identityOf({ uuid, mark, settings }: FoundIndex): string {
  return [uuid, mark.emptied, settings['index.history.uuid']].filter(Boolean).join('.')
}

export function claimsOf({ mark: { claims, owner, guests = [] } }: FoundIndex): Claim[] {
  const byName = (name: string): Claim => ({ task: name, name, owns: name === owner && guests.length === 0 })
  return claims ?? (owner === undefined ? guests : [owner, ...guests]).map(byName)
}

/** Why the name is not allowed for an index. `room` is kept free for a generation's number. */
export function refuseName(name: string, room = 0): string | undefined {
  if (name === '' || name === '.' || name === '..') return 'An index needs a name.'
  if (name !== name.toLowerCase()) return 'An index name must be in lower case.'
  if (/^[-_+.]/.test(name)) return 'An index name cannot start with -, _, + or a dot.'
  const [illegal] = /[\\/*?"<>|\s,#:]/.exec(name) ?? []
  if (illegal) return `An index name cannot hold ${/\s/.test(illegal) ? 'a space' : illegal}.`
  return Buffer.byteLength(name) > 255 - room ? `An index name can be at most ${255 - room} bytes long.` : undefined
}

/** The indices that these names or aliases stand for, a few hundred to a request. */
export async function findIndices(cluster: Cluster, names: readonly string[]): Promise<Map<string, FoundIndex>> {
  const dialect = await cluster.dialect()
  const found = new Map<string, FoundIndex>()
  // A wildcard or a comma would name other indices.
  for (const group of pathGroups(names.filter((name) => !refuseName(name)))) {
    const query = { ignore_unavailable: true, flat_settings: true }
    const call = { method: 'GET', path: pathOf(group), query, what: `to describe ${summary(group)}` } as const
    const reply = await cluster.client.json<Record<string, Described>>(call).catch(noneFound)
    const asked = new Set(group)
    for (const [concrete, { aliases = {}, mappings = {}, settings, data_stream: stream }] of Object.entries(reply)) {
      const { mapping, typeName } = dialect.typeName
        ? ofOneType(mappings, cluster, dialect.typeName)
        : { mapping: mappings }
      const mark = mapping._meta?.millrace ?? {}
      const index = { concrete, uuid: settings['index.uuid']!, mapping, mark, settings, aliases, typeName }
      for (const name of [concrete, stream, ...Object.keys(aliases)]) {
        if (name === undefined || !asked.has(name)) continue
        const unfit = stream ? 'is a data stream' : found.has(name) ? 'is an alias of several indices' : undefined
        found.set(name, { ...index, unfit })
      }
    }
  }
  return found
}

export async function findIndex(cluster: Cluster, name: string): Promise<FoundIndex | undefined> {
  return (await findIndices(cluster, [name])).get(name)
}

/** Up to Elasticsearch 6, mappings are listed by type. An index that has one type is written with that one. */
function ofOneType(byType: object, cluster: Cluster, usual: string): { mapping: Mapping; typeName?: string } {
  const types = new Map(Object.entries(byType as Record<string, Mapping>).filter(([name]) => name !== '_default_'))
  const marked = [...types].find(([, mapping]) => mapping._meta?.millrace)?.[0]
  const only = types.size === 1 ? [...types.keys()][0] : undefined
  const typeName = cluster.spec.typeName ?? marked ?? only ?? usual
  return { mapping: types.get(typeName) ?? {}, typeName }
}

/** The uuid of each index that the names stand for. */
export async function findUuids(cluster: Cluster, names: readonly string[]): Promise<Set<string>> {
  const uuids = new Set<string>()
  for (const group of pathGroups(names)) {
    const query = { ignore_unavailable: true }
    const path = `${pathOf(group)}/_settings/index.uuid`
    const call = { method: 'GET', path, query, what: `to describe ${summary(group)}` } as const
    const reply = await cluster.client
      .json<Record<string, { settings: { index: { uuid: string } } }>>(call)
      .catch(noneFound)
    for (const { settings } of Object.values(reply)) uuids.add(settings.index.uuid)
  }
  return uuids
}

/** The tasks' own indices that hold documents, found without a search: that would set an idle one refreshing. */
async function findFilled(cluster: Cluster, indices: Iterable<FoundIndex>): Promise<Set<string>> {
  type Stats = { indices?: Record<string, { primaries: { docs: { count: number } } }> }
  const filled = new Set<string>()
  const own = [...indices].filter((index) => claimsOf(index).some(({ owns }) => owns))
  for (const group of pathGroups(own.map(({ concrete }) => concrete))) {
    const query = { filter_path: 'indices.*.primaries.docs.count' }
    const call = {
      method: 'GET',
      path: `${pathOf(group)}/_stats/docs`,
      query,
      what: `to count ${summary(group)}`,
    } as const
    const stats = await ifOffered(cluster.refresh(group).then(() => cluster.client.json<Stats>(call)))
    for (const [name, { primaries }] of Object.entries(stats?.indices ?? {}))
      if (primaries.docs.count > 0) filled.add(name)
  }
  return filled
}

/** The names that hold no document, refreshed or not. An index that cannot be searched is not among them. */
export async function findEmpty(cluster: Cluster, found: ReadonlyMap<string, FoundIndex>): Promise<Set<string>> {
  const filled = await findFilled(cluster, found.values())
  const names = [...found].flatMap(([name, { concrete }]) => (filled.has(concrete) ? [] : name))
  const withoutHits = async (group: string[]): Promise<string[]> => {
    const lines = group.flatMap((index) => [{ index }, { size: 0, terminate_after: 1 }])
    const query = { filter_path: 'responses.status,responses.hits.total,responses._shards' }
    const call = { method: 'POST', path: '/_msearch', query, lines, what: `to search ${summary(group)}` } as const
    const { responses } = await cluster.client.json<{ responses: Partial<SearchCounts>[] }>(call)
    return group.filter((_, at) => {
      const { hits, _shards } = responses[at]!
      return hits && _shards && totalOf(hits) === 0 && _shards.successful === _shards.total
    })
  }
  const empty = new Set<string>()
  for (const group of pathGroups(names)) {
    const candidates = await withoutHits(group)
    if (!candidates.length) continue
    await ifOffered(cluster.refresh(candidates))
    for (const name of await withoutHits(candidates)) empty.add(name)
  }
  return empty
}

export interface SearchCounts {
  timed_out?: boolean
  _shards: { total: number; successful: number; failures?: { reason?: { reason?: string } }[] }
  hits: { total: number | { value: number } }
}

export const totalOf = ({ total }: SearchCounts['hits']): number => (typeof total === 'number' ? total : total.value)

/** A search answers 200 with whatever the healthy shards hold. */
export function requireWhole({ _shards, timed_out }: Omit<SearchCounts, 'hits'>, name: string): void {
  if (!timed_out && _shards.successful >= _shards.total) return
  const cause = timed_out ? 'the search timed out' : (_shards.failures?.[0]?.reason?.reason ?? 'some are not assigned')
  throw new MillraceError('target-failed', `Not every shard of ${name} answered: ${cause}.`, {
    remedy: 'Wait until the cluster is yellow or green, then try again.',
  })
}

const summary = (names: string[]): string => (names.length > 1 ? `${names[0]} and ${names.length - 1} more` : names[0]!)

/** Elasticsearch 5 answers 404 if none of the names exists, even when told to ignore missing ones. */
function noneFound(error: unknown): Record<string, never> {
  if (error instanceof MillraceError && error.code === 'index-missing') return {}
  throw error
}
