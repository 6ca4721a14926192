import { createHash } from 'node:crypto'
import type { IndexSettings } from '../../task/schema'
import type { FieldSpec, IndexSpec, ProposedField } from '../target'
import type { Dialect } from './dialect'
import { JSON_DEPTH, membersOf, propertiesOf, propertyOf } from './field-types'
import { fitOf, unmetOption } from './fit'
import { childOf, countFields, isObject, type Mapping, type Property, typeOf, walk, WHOLE_JSON_TYPES } from './property'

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
export function limitsOf(mapping: Mapping, dialect: Dialect): Record<string, number> {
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

export function definitionOf(index: IndexSpec, dialect: Dialect): IndexDefinition {
  const { shards, analysis } = index.settings
  const mappings: Mapping = {
    dynamic: index.open,
    // One string that looks like a date would make the field refuse every other string.
    date_detection: false,
    ...(!dialect.has('noAllField') && { _all: { enabled: false } }),
    properties: propertiesOf(index.fields, dialect),
  }
  const settings = {
    ...(shards !== undefined && { 'index.number_of_shards': shards }),
    ...liveSettingsOf(index.settings),
    'index.gc_deletes': `${tombstoneSeconds(index)}s`,
    // The server's default, stated so that no template makes an acknowledged write losable.
    'index.translog.durability': 'request',
    ...limitsOf(mappings, dialect),
    ...(analysis && { analysis }),
  }
  return { settings, mappings }
}

export interface Comparison {
  fields: ProposedField[]
  /** The fields that the existing mapping lacks, in the shape that adds them. */
  additions: Record<string, Property>
}

/**
 * Lays the task's fields over a mapping, if there is one. A type too narrow for its column is a conflict where
 * Millrace chose it, since the column has then been widened. Where the user chose it, it is theirs to keep.
 */
export function compare(index: IndexSpec, dialect: Dialect, existing?: Mapping): Comparison {
  const mapped = existing?._meta?.millrace?.mapped
  const ours = mapped !== undefined
  const redefined = ours && mapped !== analysisDigest(index.settings)
  const custom = (index.settings.analysis?.analyzer ?? {}) as object
  const fields: ProposedField[] = []

  const visit = (
    specs: readonly FieldSpec[],
    parent: Property | undefined,
    prefix: string,
  ): Record<string, Property> => {
    const additions: [string, Property][] = []
    for (const field of specs) {
      const wanted = propertyOf(field, dialect)
      const found = childOf(parent, field.name)
      const leftOut = parent && !found && !ours && String(parent.dynamic ?? existing?.dynamic) === 'false'
      const fit = leftOut
        ? { loses: 'The existing mapping stores it without indexing it.' }
        : fitOf(field, found ?? wanted)
      const outgrown = ours && !field.options.type ? fit.narrows : undefined
      const analyzer = wanted.analyzer ?? (wanted.type === 'text' ? 'default' : '')
      const stale =
        redefined && Object.hasOwn(custom, analyzer) ? `The analyzer ${analyzer} has been redefined.` : undefined
      const conflict = (found && (fit.refuses ?? outgrown ?? unmetOption(field, wanted, found, ours))) ?? stale
      const shown = found && !conflict ? found : wanted
      const lossy = conflict ? undefined : (fit.narrows ?? fit.loses)
      const path = prefix + field.name
      fields.push({
        path,
        type: typeOf(shown),
        traits: traitsOf(shown),
        lossy,
        existingType: found && typeOf(found),
        conflict,
      })

      const open = found && !conflict && isObject(found) && found.enabled !== false ? found : undefined
      const inner = visit(membersOf(field) ?? [], open, `${path}.`)
      if (!found && !leftOut) additions.push([field.name, wanted])
      else if (open && Object.keys(inner).length) additions.push([field.name, { type: open.type, properties: inner }])
    }
    return Object.fromEntries(additions)
  }
  return { additions: visit(index.fields, existing, ''), fields }
}

function traitsOf(property: Property): string[] {
  return [
    property.enabled === false && 'stored only',
    property.index === false && 'not indexed',
    Object.values(property.fields ?? {}).some(({ type }) => type === 'keyword') && 'keyword sub-field',
    property.analyzer && `${property.analyzer} analyzer`,
    property.format && `format ${property.format}`,
    property.scaling_factor && `scaled by ${property.scaling_factor}`,
  ].filter((trait) => typeof trait === 'string')
}
