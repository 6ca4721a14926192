import { isDeepStrictEqual } from 'node:util'
import { MillraceError, type Problem, toProblem } from '../../errors'
import type { IndexSpec, ProposedField } from '../../model/target'
import { propertyAt, type MappingObject } from '../../task/mapping'
import type { FoundIndex } from './catalog'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import { Refusal } from './failures'
import { ASIDE } from './fallback-values'
import {
  compare,
  IDLE_IN_LOAD,
  keptTombstoneSeconds,
  limitsOf,
  liveSettingsOf,
  type MappingComparison,
  type Settings,
  tombstoneSeconds,
} from './mapping'
import { agrees, ownSettings } from './own-mapping'
import { childOf, type FieldRecord, type Mapping, type IndexMetadata, type Property, walk } from './property'
import { joinTemplates } from './proposal'

export interface Extension {
  changed: boolean
  conflict?: Problem
}

type Opened = { found: FoundIndex; address: string }

function conflictOf(name: string, fields: readonly ProposedField[]): MillraceError | undefined {
  const conflicts = fields.flatMap(({ path, conflict }) => (conflict ? `${path}: ${conflict}` : []))
  if (conflicts.length === 0) return undefined
  const more = conflicts.length > 3 ? ` ${conflicts.length - 3} more fields differ.` : ''
  const message = `The mapping of ${name} does not fit. ${conflicts.slice(0, 3).join(' ')}${more}`
  return new MillraceError('mapping-conflict', message)
}

/**
 * As `extend`, but a field that conflicts is left as it is, and the server judges each document. Dates in another
 * format still throw: the server might read them as other dates.
 */
export async function extendAround(cluster: Cluster, index: Opened, spec: IndexSpec): Promise<Extension> {
  const { fields } = compare(spec, await cluster.dialectFor(spec), index.found.mapping)
  const misread = fields.filter((field) => field.misread)
  const fatal = conflictOf(index.address, misread)
  if (fatal) throw fatal
  const conflict = conflictOf(index.address, fields)
  try {
    return { changed: await extend(cluster, index, spec, true), conflict: conflict && toProblem(conflict) }
  } catch (error) {
    if (!(error instanceof Refusal) || error.code !== 'mapping-conflict') throw error
    // A field that could not be added would be stored without a word, or be given a type by its first value.
    const unmapped = fields.some(({ existingType, type }) => !existingType && type !== 'automatic')
    if (unmapped) throw error
    return { changed: true, conflict: toProblem(conflict ?? error) }
  }
}

/** Adds the missing fields and the settings that they or the task need. Says whether anything changed. */
export async function extend(
  cluster: Cluster,
  { found, address }: Opened,
  spec: IndexSpec,
  despiteConflicts = false,
): Promise<boolean> {
  return cluster.withMapping(spec, async (dialect) => {
    const comparison = compare(spec, dialect, found.mapping)
    const conflict = !despiteConflicts && conflictOf(address, comparison.fields)
    if (conflict) throw conflict
    const change = mappingChange(spec, found, comparison)
    // An added object may repeat a name, so the additions are counted apart.
    const whole = { dynamic: spec.open || change?.dynamic, properties: { old: found.mapping, added: { ...change } } }
    const raised = Object.entries(change ? limitsOf(whole, dialect) : {}).filter(
      ([name, limit]) => limit > Number(found.settings[name] ?? 0),
    )
    const chosen = Object.entries(liveSettingsOf(spec.settings)).filter(
      ([name, value]) => `${value}` !== found.settings[name],
    )
    const settings: Settings = Object.fromEntries([...raised, ...chosen])
    if (keptTombstoneSeconds(found) < tombstoneSeconds(spec))
      settings['index.gc_deletes'] = `${tombstoneSeconds(spec)}s`
    if (found.settings[IDLE_IN_LOAD.setting] === IDLE_IN_LOAD.value) settings[IDLE_IN_LOAD.setting] = null
    for (const name of Object.keys(ownSettings(spec.settings, {}).live)) delete settings[name]
    Object.assign(settings, ownSettings(spec.settings, found.settings).live)

    const sets = Object.keys(settings).length > 0
    if (sets) await cluster.putSettings(found.concrete, settings)
    if (change) await putMapping(cluster, found, change)
    return change !== undefined || sets
  })
}

function mappingChange(
  spec: IndexSpec,
  { mapping, mark }: FoundIndex,
  { additions, wanted }: MappingComparison,
): Mapping | undefined {
  const {
    properties: _own,
    dynamic_templates: ownTemplates,
    _meta: ownMeta,
    ...ownRoot
  } = (spec.mapping ?? {}) as Mapping
  const before = mapping._meta?.millrace_fields ?? {}
  const unmapped = (path: string): boolean => !propertyAt(mapping, path)
  const change: Mapping = {}

  // Custom code that was added later needs its fields indexed too, and so does a column that no value has typed yet.
  const closed = String(mapping.dynamic) === 'false' && ownRoot.dynamic === undefined && !before.given?.includes('')
  const opens = mark.mapped !== undefined && closed && spec.open
  const defers = wanted.deferred.some(unmapped)
  if (closed && (opens || defers)) change.dynamic = true
  const named = (template: MappingObject): boolean => Object.keys(template)[0]!.startsWith('millrace_')
  const ours = opens || defers ? wanted.mapping.dynamic_templates?.filter(named) : undefined
  const held = mapping.dynamic_templates ?? []
  const lacks = (template: MappingObject): boolean => !held.some((one) => agrees(template, one))
  const lacksName = (template: MappingObject): boolean => !held.some((one) => Object.keys(template)[0]! in one)
  if (ownTemplates?.some(lacks) || ours?.some(lacksName)) {
    const specific = ours?.filter((one) => Object.keys(one)[0]!.startsWith('millrace_json_'))
    change.dynamic_templates = joinTemplates(ownTemplates, specific, held, ours)
  }
  for (const [key, value] of Object.entries(ownRoot)) {
    if (value !== null && !agrees(value, (mapping as MappingObject)[key])) Object.assign(change, { [key]: value })
  }

  const record: FieldRecord = { ...before }
  const loose = wanted.mapping._meta?.millrace_fields?.loose?.filter(unmapped) ?? []
  const added = loose.filter((path) => wanted.deferred.includes(path) || propertyAt({ properties: additions }, path))
  if (added.length > 0) record.loose = [...new Set([...(before.loose ?? []), ...added])]
  // The index was created without its fields, so those that it has otherwise are a template's.
  if (before.given?.includes('*')) {
    const differs = (path: string, property: Property): boolean => !agrees(property, propertyAt(wanted.mapping, path))
    record.given = [...walk(mapping)].flatMap(([path, property]) => (differs(path, property) ? path : []))
  }
  const aside = record.loose && unmapped(ASIDE) ? childOf(wanted.mapping, ASIDE) : undefined
  const properties = { ...additions, ...(aside && { [ASIDE]: aside }) }
  if (Object.keys(properties).length > 0) change.properties = properties

  const { millrace: _mark, millrace_fields: _record, ...notes } = ownMeta ?? {}
  if (!isDeepStrictEqual(record, before) || !agrees(notes, mapping._meta ?? {})) {
    change._meta = { ...mapping._meta, ...notes, ...(Object.keys(record).length > 0 && { millrace_fields: record }) }
  }
  return Object.keys(change).length > 0 ? change : undefined
}

/** `_meta` is replaced as a whole, and old servers drop it if it is left out. `found` keeps up with it. */
export async function putMapping(
  cluster: Cluster,
  found: FoundIndex,
  { mark, _meta: meta = found.mapping._meta, ...change }: Mapping & { mark?: IndexMetadata },
): Promise<true> {
  const _meta = mark ? { ...meta, millrace: mark } : meta
  await cluster.client.bytes({
    method: 'PUT',
    path: `${pathOf(found.concrete)}/_mapping${found.typeName ? pathOf(found.typeName) : ''}`,
    body: { _meta, properties: {}, ...change },
    what: `to extend the mapping of ${found.concrete}`,
    invalid: 'mapping-conflict',
  })
  found.mapping._meta = _meta
  return true
}
