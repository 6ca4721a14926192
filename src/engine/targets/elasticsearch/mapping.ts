import { createHash } from 'node:crypto'
import { choicesOf } from '../../model/index-spec'
import type { FieldSpec, IndexSpec, ProposedField } from '../../model/target'
import type { IndexSettings } from '../../model/task'
import { flatSettings, mergeMappings } from '../../task/mapping'
import { type SearchDialect, without } from './dialect'
import { JSON_DEPTH, membersOf, OVERFLOWING } from './field-types'
import { fitOf, hasKeyword, lacksFormat, shortfallOf, unmetOption } from './fit'
import { ORDERING } from './ordering'
import { ownChange } from './own-mapping'
import {
  childOf,
  countFields,
  INTEGER_BITS,
  isObject,
  type Mapping,
  type Property,
  typeOf,
  walk,
  WHOLE_JSON_TYPES,
} from './property'
import { type Base, propose, type Proposed, typedBy } from './proposal'

export type Settings = Record<string, unknown>

export interface IndexDefinition {
  settings: Settings
  mappings: Mapping
}

const LATE_WRITE_SECONDS = 120
/** On top of the bound on late writes: the lease, and clocks that disagree. */
const TOMBSTONE_MARGIN_SECONDS = 180

/** How long a delete must be remembered, so that no late write brings the document back. */
export function tombstoneSeconds(index: IndexSpec): number {
  return Math.ceil(index.lateWriteSeconds ?? LATE_WRITE_SECONDS) + TOMBSTONE_MARGIN_SECONDS
}

export function analysisDigest(settings: IndexSettings): string {
  const sorted = (_key: string, value: unknown): unknown =>
    value?.constructor === Object ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value
  return createHash('sha256')
    .update(JSON.stringify(settings.analysis ?? {}, sorted))
    .digest('hex')
    .slice(0, 12)
}

/** The limits that a mapping needs raised, each with room to grow. */
export function limitsOf(mapping: Mapping, dialect: SearchDialect): Record<string, number> {
  const all = [...walk(mapping)]
  const nested = all.filter(([, { type }]) => type === 'nested').length
  const growing = mapping.dynamic === true || all.some(([, { dynamic }]) => dynamic === true)
  const fields = countFields(mapping) + (growing ? 5000 : 0)
  const opaque = all.some(([, property]) => property.enabled === false || WHOLE_JSON_TYPES.includes(typeOf(property)))
  return {
    // OpenSearch counts the depth of arrays even inside a field that it only stores.
    ...((opaque || growing) && { 'index.mapping.depth.limit': JSON_DEPTH + 50 }),
    ...(fields > 900 && { 'index.mapping.total_fields.limit': Math.ceil(fields / 1000 + 0.5) * 1000 }),
    ...(nested > 50 && { 'index.mapping.nested_fields.limit': nested * 2 }),
    ...(nested > 0 && dialect.has('nestedObjectsLimit') && { 'index.mapping.nested_objects.limit': 1_000_000 }),
  }
}

/** The settings of the task that can be changed on a live index. */
export function liveSettingsOf({ replicas, refreshInterval }: IndexSettings): Settings {
  return {
    ...(replicas !== undefined && { 'index.number_of_replicas': replicas }),
    ...(refreshInterval !== undefined && { 'index.refresh_interval': refreshInterval }),
  }
}

/**
 * During a large load, a shard that nobody has searched for this long stops refreshing, which spares it many small
 * segments. A search wakes it, so an index that a crash leaves like this still shows every write. The odd value tells
 * it from a user's own.
 */
export const IDLE_IN_LOAD = { setting: 'index.search.idle.after', value: '1001ms' }

const UNIT_SECONDS: Record<string, number> = { d: 86_400, h: 3600, m: 60, s: 1 }

/** How long an index with these flat settings remembers a delete. */
export function keptTombstoneSeconds({ settings }: { settings: Settings }): number {
  const [, amount, unit] = /^(\d+)([a-z]+)$/.exec(String(settings['index.gc_deletes'] ?? '60s')) ?? []
  return Number(amount ?? 0) * (UNIT_SECONDS[unit ?? ''] ?? 0)
}

export function definitionOf(index: IndexSpec, dialect: SearchDialect, base?: Base): IndexDefinition {
  const { mapping: mappings, lenient } = propose(index, dialect, base, base?.live?.made)
  const { shards } = index.settings
  const given = base?.settings ?? {}
  const analysis = mergeMappings(mappings._meta?.millrace_fields?.ordered ? ORDERING : {}, index.settings.analysis)
  const limits = Object.entries(limitsOf(mappings, dialect)).filter(([name, limit]) => limit > Number(given[name] ?? 0))
  const settings = {
    ...(shards !== undefined && { 'index.number_of_shards': shards }),
    ...liveSettingsOf(index.settings),
    'index.gc_deletes': `${Math.max(tombstoneSeconds(index), keptTombstoneSeconds({ settings: given }))}s`,
    // The server's default, stated so that no template makes an acknowledged write losable.
    'index.translog.durability': 'request',
    ...Object.fromEntries(limits),
    ...(lenient && { 'index.mapping.ignore_malformed': true }),
    ...(Object.keys(analysis).length > 0 && { analysis }),
    ...flatSettings(index.settings.index),
  }
  return { settings: Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== null)), mappings }
}

export const TEMPLATED = 'from a template'

export interface MappingComparison {
  fields: ProposedField[]
  /** The fields that the existing mapping lacks or must change, in the shape that the server takes. */
  additions: Record<string, Property>
  /** What the fields were compared with. */
  wanted: Proposed
}

/** Of one object: what a new index would have, what this one can be given, what the task's `mapping` says, and what is. */
type Sides = Record<'ideal' | 'wanted' | 'own' | 'found', Property | undefined>

/** A number field of Millrace's own goes on taking a column that has outgrown it. What it cannot index, it counts. */
function widened(field: FieldSpec, found: Property): Property | undefined {
  const { kind, scale } = field.column
  const fractions =
    found.type! in INTEGER_BITS && (kind === 'float' || kind === 'double' || (kind === 'decimal' && !!scale))
  if (found.ignore_malformed && (!fractions || found.coerce === false)) return undefined
  return mergeMappings(found, {
    ...(found.index === false ? { ignore_malformed: true } : OVERFLOWING),
    ...(fractions && { coerce: false }),
  })
}

/**
 * Lays the task's fields over a mapping, if there is one. A field that exists keeps its mapping, whatever today's
 * default is. `base` counts only for an index that is yet to be created.
 */
export function compare(index: IndexSpec, dialect: SearchDialect, existing?: Mapping, base?: Base): MappingComparison {
  const mapped = existing?._meta?.millrace?.mapped
  const { given = [], loose = [], ordered } = existing?._meta?.millrace_fields ?? {}
  const made = mapped !== undefined
  const redefined = made && mapped !== analysisDigest(index.settings)
  const custom = (index.settings.analysis?.analyzer ?? {}) as object
  const ideal = propose(index, dialect, existing ? undefined : base)
  // Analysis settings are fixed once an index is open.
  const usable = ordered ? dialect : without(dialect, 'pattern_replace')
  const proposed = existing ? propose(index, usable, undefined, made && !given.includes('')) : ideal
  const planned = proposed.mapping._meta?.millrace_fields ?? {}
  const fields: ProposedField[] = []

  function describe(
    plain: FieldSpec,
    path: string,
    { ideal, wanted, own, found }: Sides,
    leftOut: boolean,
  ): [ProposedField, Property?] {
    const field = typedBy(plain, own)
    const ours = made && !given.includes(path) && !given.includes('*')
    const isLoose = (found ? loose : (planned.loose ?? [])).includes(path)
    const current = found ?? wanted
    const fit = leftOut
      ? { loses: 'The existing mapping stores it without indexing it.' }
      : current
        ? fitOf(field, current, isLoose)
        : {}
    const analyzer = wanted?.analyzer ?? (wanted?.type === 'text' ? 'default' : '')
    const stale =
      redefined && Object.hasOwn(custom, analyzer) ? `The analyzer ${analyzer} has been redefined.` : undefined
    const change = found && own ? ownChange(own, found) : {}
    const unmet = found && (fit.refuses ?? change.conflict ?? (wanted && unmetOption(field, wanted, found, ours)))
    const conflict = unmet ?? stale
    const kept = conflict ? undefined : found
    const free = kept && ours && !field.options.type
    const shown = kept ? (change.update ?? kept) : wanted
    const among = choicesOf(field)
    const described = {
      path,
      type: shown ? typeOf(shown) : 'automatic',
      traits: [...traitsOf(shown ?? {}), ...(planned.given?.includes(path) ? [TEMPLATED] : [])],
      lossy: conflict ? undefined : (fit.narrows ?? fit.loses),
      existingType: found && typeOf(found),
      conflict,
      ...(found && wanted && lacksFormat(wanted, found) && { misread: true }),
      ...(free && { outdated: shortfallOf(field, ideal, kept, isLoose) }),
      ...(among.length > 0 && !planned.given?.includes(path) && { choice: { among, seen: field.sample?.holds } }),
    }
    return [described, (free && fit.narrows && widened(field, shown!)) || (kept && change.update)]
  }

  function visit(specs: readonly FieldSpec[], parent: Sides, prefix: string): Record<string, Property> {
    // The task's `mapping` may add fields that no document has, such as the target of a `copy_to`.
    const extras = Object.keys(parent.own?.properties ?? {})
      .filter((name) => childOf(parent.own, name) && !specs.some((spec) => spec.name.split('.')[0] === name))
      .map((name): FieldSpec => ({
        name,
        column: { name, kind: 'text', sqlType: 'text', nullable: true },
        options: {},
        inputs: [],
        untyped: true,
      }))
    const additions: [string, Property][] = []
    for (const field of [...specs, ...extras]) {
      const [ideal, wanted, own, found] = [parent.ideal, parent.wanted, parent.own, parent.found].map((side) =>
        childOf(side, field.name),
      )
      const closed = parent.found && String(parent.found.dynamic ?? existing?.dynamic) === 'false'
      const leftOut = Boolean(closed && !found && !made && !own)
      const [described, update] = describe(field, prefix + field.name, { ideal, wanted, own, found }, leftOut)
      fields.push(described)

      const open = found && !described.conflict && isObject(found) && found.enabled !== false ? found : undefined
      const inner = visit(membersOf(field) ?? [], { ideal, wanted, own, found: open }, `${described.path}.`)
      if (!found && !leftOut && wanted) additions.push([field.name, wanted])
      else if (open && Object.keys(inner).length)
        additions.push([field.name, { ...update, type: open.type, properties: inner }])
      else if (update) additions.push([field.name, update])
    }
    return Object.fromEntries(additions)
  }

  const own = index.mapping as Mapping | undefined
  const additions = visit(index.fields, { ideal: ideal.mapping, wanted: proposed.mapping, own, found: existing }, '')
  return { additions, fields, wanted: proposed }
}

function traitsOf(property: Property): string[] {
  return [
    property.enabled === false && 'stored only',
    property.index === false && 'not indexed',
    hasKeyword(property) && 'keyword sub-field',
    property.analyzer && property.analyzer !== 'default' && `${property.analyzer} analyzer`,
    property.format && `format ${property.format}`,
    property.scaling_factor && `scaled by ${property.scaling_factor}`,
  ].filter((trait) => typeof trait === 'string')
}
