import type { FieldSpec, IndexSpec, Unsearchable } from '../../model/target'
import { propertyAt } from '../../task/mapping'
import { requireWhole, type SearchCounts } from './catalog'
import type { Cluster } from './cluster'
import { sourceFault, type SearchIndex } from './destination'
import type { SearchDialect } from './dialect'
import { ASIDE } from './fallback-values'
import { membersOf } from './field-types'
import { isSearchable, longestTextOf } from './fit'
import { scroll } from './hits'
import { compare } from './mapping'
import { childOf, DATE_TYPES, isObject, type Mapping, NUMBER_TYPES, type Property, typeOf, walk } from './property'

/** A quick count looks at so many documents for each field. */
const MOST_READ = 10_000
const PAGE = 200

/** One way in which a field's values can be lost to searches. */
interface SearchGap {
  path: string
  reason: string
  /** The documents that certainly hold such a value. */
  certain?: object
  /** The documents that do unless the value is null or empty, which only `_source` tells. */
  suspect?: object
  /** Every document is suspect, so even a thorough count stops early. */
  everywhere?: boolean
}

function specsByPath(fields: readonly FieldSpec[], prefix = ''): [string, FieldSpec][] {
  return fields.flatMap((field): [string, FieldSpec][] => [
    [prefix + field.name, field],
    ...specsByPath(membersOf(field) ?? [], `${prefix}${field.name}.`),
  ])
}

/** A query on a field inside a nested object has to say so. */
function within(mapping: Mapping, path: string, query: object): object {
  const names = path.split('.')
  const parents = names.slice(1).map((_, at) => names.slice(0, at + 1).join('.'))
  const nested = parents.findLast((parent) => propertyAt(mapping, parent)?.type === 'nested')
  return nested ? { nested: { path: nested, query } } : query
}

function leaksOf(
  { mapping, settings }: SearchIndex['found'],
  spec: IndexSpec,
  wanted: Mapping,
  dialect: SearchDialect,
): SearchGap[] {
  const specs = new Map(specsByPath(spec.fields))
  const loose = mapping._meta?.millrace_fields?.loose ?? []
  const lenient = settings['index.mapping.ignore_malformed'] === 'true'
  const exists = (field: string): object => ({ exists: { field } })
  const characters = (limit: number): string => `over ${limit.toLocaleString('en')} characters`
  const stored = (path: string): SearchGap[] => {
    const asked = propertyAt(wanted, path) as Property | undefined
    const chosen = specs.get(path)?.options.index === false || spec.settings.lean || propertyAt(spec.mapping, path)
    const reason = 'It is stored, but cannot be searched.'
    return chosen && asked && !isSearchable(asked)
      ? []
      : [{ path, reason, suspect: { match_all: {} }, everywhere: true }]
  }

  const leaksAt = (path: string, property: Property): SearchGap[] => {
    const field = specs.get(path)
    const type = typeOf(property)
    if (!isSearchable(property)) return field ? stored(path) : []
    if (isObject(property)) return []
    const absent = { bool: { must_not: within(mapping, path, exists(path)) } }
    const longest =
      field && !field.untyped && ['text', 'binary', 'json'].includes(field.column.kind)
        ? longestTextOf(field.column)
        : field && !field.untyped
          ? 0
          : Infinity
    // A character may take two of the units that the limit counts.
    const cuts = ({ ignore_above: limit = Infinity }: Property): boolean => limit < Infinity && longest * 2 > limit
    const leaks: SearchGap[] = []
    const skips = property.ignore_malformed ?? (lenient && [...NUMBER_TYPES, ...DATE_TYPES, 'ip'].includes(type))
    if (loose.includes(path) && type !== 'geo_shape') {
      const marked = { term: { [`${ASIDE}.unsearchable`]: path } }
      const reason = `A value has another shape than the ${type} field takes, or is too long for it.`
      leaks.push({ path, reason, certain: marked, suspect: { bool: { must: absent, must_not: marked } } })
    } else if (skips) {
      const reason = type.startsWith('geo_')
        ? 'A shape is not valid on the globe.'
        : `A value is not one that ${type} can index.`
      leaks.push({
        path,
        reason,
        ...(dialect.has('ignoredField') ? { certain: { term: { _ignored: path } } } : { suspect: absent }),
      })
    } else if (type === 'keyword' && cuts(property)) {
      leaks.push({ path, reason: `A value is ${characters(property.ignore_above!)} long.`, suspect: absent })
    } else if (
      lenient &&
      property.ignore_malformed === undefined &&
      (field?.options.type ?? propertyAt(spec.mapping, path)?.type ?? !field)
    ) {
      leaks.push({ path, reason: `A value is not one that ${type} can index.`, suspect: absent })
    }
    const keyword = type === 'text' ? childOf({ properties: property.fields }, 'keyword') : undefined
    if (keyword && cuts(keyword)) {
      const cut = { bool: { must: exists(path), must_not: exists(`${path}.keyword`) } }
      const reason = `A value is ${characters(keyword.ignore_above!)} long. Its words can be searched, but not the whole.`
      leaks.push({ path: `${path}.keyword`, reason, certain: within(mapping, path, cut) })
    }
    return leaks
  }

  const mapped = [...walk(mapping)].filter(([path]) => path.split('.')[0] !== ASIDE)
  const closed = String(mapping.dynamic) === 'false'
  const unmapped = closed ? spec.fields.filter(({ name }) => !childOf(mapping, name)) : []
  return [
    ...mapped.flatMap(([path, property]) => leaksAt(path, property)),
    ...unmapped.flatMap(({ name }) => stored(name)),
  ]
}

const hasValue = (value: unknown): boolean =>
  typeof value === 'object' ? value !== null && Object.values(value).some(hasValue) : true

/** The fields of the index whose values a search can miss, with how many documents that concerns where it can be told. */
export async function findUnsearchable(
  cluster: Cluster,
  index: SearchIndex,
  spec: IndexSpec,
  thorough: boolean,
): Promise<Unsearchable[]> {
  const dialect = await cluster.dialectFor(spec)
  const { address, path: where, found } = index
  const { fields, wanted } = compare(spec, dialect, found.mapping)
  const outdated = new Map(fields.flatMap(({ path, outdated }) => (outdated ? [[path, outdated]] : [])))
  const leaks = leaksOf(found, spec, wanted.mapping, dialect)

  const queries = leaks.flatMap(({ certain, suspect }) => [certain, suspect])
  const aggs = Object.fromEntries(queries.flatMap((filter, at) => (filter ? [[at, { filter }]] : [])))
  type Counts = SearchCounts & { aggregations?: Record<number, { doc_count: number } | undefined> }
  const call = {
    method: 'POST',
    path: `${where}/_search`,
    body: { size: 0, aggs },
    what: `to search ${address}`,
  } as const
  const reply = leaks.length > 0 ? await cluster.client.json<Counts>(call) : undefined
  if (reply) requireWhole(reply, address)

  const size = Math.min(PAGE, Number(found.settings['index.max_result_window'] ?? PAGE))
  const counted: Unsearchable[] = []
  for (const [at, { path, reason, suspect, everywhere }] of leaks.entries()) {
    const [certain = 0, suspects = 0] = [0, 1].map((side) => reply!.aggregations?.[at * 2 + side]?.doc_count)
    let [documents, read] = [certain, 0]
    if (suspects > 0 && !sourceFault(found)) {
      const body = { size, query: suspect, _source: [path] }
      for await (const hits of scroll(cluster, { name: address, path: where, body })) {
        documents += hits.filter((hit) => hit.body && hasValue(JSON.parse(hit.body))).length
        read += hits.length
        if (read >= MOST_READ && (everywhere || !thorough)) break
      }
    }
    // A field without any value has nothing to miss yet.
    if (documents === 0 && everywhere && read >= suspects) outdated.delete(path)
    if (documents === 0) continue
    const rebuild = outdated.has(path)
    counted.push({
      path,
      reason: outdated.get(path) ?? reason,
      documents,
      ...(read < suspects && { atLeast: true }),
      ...(rebuild && { rebuild }),
    })
  }
  const rest = [...outdated].filter(([path]) => !counted.some((one) => one.path === path))
  return [...counted, ...rest.map(([path, reason]) => ({ path, reason, rebuild: true }))]
}
