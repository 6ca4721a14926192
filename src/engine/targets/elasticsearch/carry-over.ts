// What a new generation takes over from the live index. The task's options and its own `mapping` still win.
import type { FieldSpec, IndexRequest, IndexSpec } from '../../model/target'
import { flatSettings, mergeMappings, propertyAt, type MappingObject } from '../../task/mapping'
import type { FoundIndex } from './catalog'
import type { SearchDialect } from './dialect'
import { membersOf } from './field-types'
import { isSearchable } from './fit'
import { compare, definitionOf, IDLE_IN_LOAD, type IndexDefinition } from './mapping'
import { childOf, isObject, type Mapping, NUMBER_TYPES, type Property, typeOf, walk } from './property'
import type { Base } from './proposal'

/** The server sets these itself, or they say what state one index is in. */
const OF_ONE_INDEX = new RegExp(
  `^index\\.(${[
    'uuid|provided_name|creation_date|creation_date_string|verified_before_close|verified_read_only|frozen',
    'search\\.throttled|lifecycle\\.(indexing_complete|origination_date|skip)',
    '(version|history|blocks|resize|shrink|downsample|remote_store|xpack\\.ccr|store\\.snapshot)\\..*',
    'routing\\.allocation\\.initial_recovery\\..*',
  ].join('|')})$`,
)
/** An analyzer, a filter or a similarity, whose settings belong together. */
const COMPONENT = /^index\.(analysis\.[^.]+|similarity)\.[^.]+\./
const SHARDS = 'index.number_of_shards'
const STRING_TYPES = ['text', 'keyword']
const GUESSED_TYPES = [...NUMBER_TYPES, ...STRING_TYPES, 'date', 'boolean', 'object']
/** The sub-fields that Millrace adds. */
const OUR_SUB_FIELDS = ['keyword', 'number']

/** The settings that another index can be given. */
export function portableSettings({ settings }: FoundIndex): MappingObject {
  const portable = ([name, value]: [string, unknown]): boolean =>
    name.startsWith('index.') &&
    !OF_ONE_INDEX.test(name) &&
    !(name === IDLE_IN_LOAD.setting && value === IDLE_IN_LOAD.value)
  return Object.fromEntries(Object.entries(settings).filter(portable))
}

function settingsOver(carried: MappingObject, chosen: MappingObject, spec: IndexSpec): MappingObject {
  const redefined = new Set(Object.keys(flatSettings({ analysis: spec.settings.analysis })).map(componentOf))
  const removed = flatSettings(spec.settings.index)
  const resharded = SHARDS in chosen && String(chosen[SHARDS]) !== carried[SHARDS]
  const stays = (name: string): boolean =>
    !redefined.has(componentOf(name)) &&
    // Elasticsearch 5 lists the items of an array one by one.
    !Object.hasOwn(chosen, name.replace(/\.\d+$/, '')) &&
    removed[name] !== null &&
    !(resharded && name === 'index.number_of_routing_shards')
  return { ...Object.fromEntries(Object.entries(carried).filter(([name]) => stays(name))), ...chosen }
}

const componentOf = (name: string): string => COMPONENT.exec(name)?.[0] ?? name

/** What somebody has added to a field outlives a change of its type, where it can. */
function withAdditions(fresh: Property, old: Property, conflicts: boolean): Property {
  const alike = typeOf(fresh) === typeOf(old) || [fresh, old].every((one) => STRING_TYPES.includes(typeOf(one)))
  const added = Object.entries((alike && old.fields) || {}).filter(([name]) => !OUR_SUB_FIELDS.includes(name))
  const fields = { ...Object.fromEntries(added), ...fresh.fields }
  const { fields: _fields, copy_to: copyTo, ...parameters } = old as Property & { copy_to?: unknown }
  const sameText = !conflicts && fresh.type === 'text' && old.type === 'text'
  const copies = copyTo !== undefined && GUESSED_TYPES.includes(typeOf(fresh))
  return {
    ...(sameText && parameters),
    ...(copies && { copy_to: copyTo }),
    ...fresh,
    ...(Object.keys(fields).length > 0 && { fields }),
  }
}

/** Millrace closes a mapping only while no field needs it open, and proposes its dynamic templates again. */
function withoutOurChoices(root: Mapping, { newMapping }: IndexRequest): Mapping {
  const { dynamic, date_detection: _detection, dynamic_templates: templates = [], ...rest } = root
  if (dynamic === 'strict' || !(newMapping || String(dynamic) === 'false')) return root
  const foreign = templates.filter((one) => !Object.keys(one)[0]!.startsWith('millrace_'))
  return { ...rest, ...(foreign.length > 0 && { dynamic_templates: foreign }) }
}

/** The definition of the index that is to take the place of `live`. */
export function successorOf(
  spec: IndexRequest,
  dialect: SearchDialect,
  live: FoundIndex,
  templates?: Base,
): IndexDefinition {
  const made = live.mark.mapped !== undefined
  const { given = [], loose = [] } = live.mapping._meta?.millrace_fields ?? {}
  const ours = (path: string): boolean => made && !given.includes(path) && !given.includes('*')
  const comparison = compare(spec, dialect, live.mapping)
  const conflicts = new Set(comparison.fields.flatMap(({ path, conflict }) => (conflict ? path : [])))
  const copiedTo = new Set([...walk(live.mapping)].flatMap(([, one]) => (one as MappingObject).copy_to ?? []))
  const kept = new Set<string>()

  /** The live fields that stay as they are, over those of the templates. */
  function staying(fields: readonly FieldSpec[], parent: Property, prefix: string): Record<string, Property> {
    const entries = Object.entries(parent.properties ?? {}).flatMap(([name, property]): [string, Property][] => {
      const path = prefix + name
      const field = fields.find((one) => one.name === name)
      const members = field && isObject(property) && property.enabled !== false ? membersOf(field) : undefined
      if (members) {
        kept.add(path)
        const type = conflicts.has(path) && { type: field!.nested ? 'nested' : 'object' }
        return [[name, { ...property, ...type, properties: staying(members, property, `${path}.`) }]]
      }
      const guessed = GUESSED_TYPES.includes(typeOf(property)) && !property.analyzer && !copiedTo.has(path)
      const templated = made && propertyAt(templates?.mapping, path) !== undefined
      const renewed = spec.newMapping && (field ? ours(path) || templated : ours(path) && guessed)
      if (renewed || (ours(path) && conflicts.has(path))) return []
      kept.add(path)
      return [[name, property]]
    })
    const under = prefix ? propertyAt(templates?.mapping, prefix.slice(0, -1)) : templates?.mapping
    return { ...(under as Property | undefined)?.properties, ...Object.fromEntries(entries) }
  }

  /** An index of the user's own may store a column without a field for it. */
  const mapped = (fields: readonly FieldSpec[], prefix = ''): FieldSpec[] =>
    fields.flatMap((field) => {
      const path = prefix + field.name
      if (!childOf(live.mapping, path)) return childOf({ properties: comparison.additions }, path) ? [field] : []
      return [
        field.children && !conflicts.has(path) ? { ...field, children: mapped(field.children, `${path}.`) } : field,
      ]
    })

  const { properties: _old, ...root } = live.mapping
  const carried = portableSettings(live)
  const base: Base = {
    mapping: {
      ...(ours('') ? withoutOurChoices(root, spec) : root),
      properties: staying(spec.fields, live.mapping, ''),
    },
    settings: carried,
    live: {
      made,
      loose: (path) => kept.has(path) && loose.includes(path),
      ours: (path) => (path === '' || kept.has(path)) && ours(path),
    },
  }
  const wanted = made ? spec : { ...spec, fields: mapped(spec.fields) }
  const { settings, mappings } = structuredClone(definitionOf(wanted, dialect, base))

  for (const [path, old] of walk(live.mapping)) {
    const fresh = (conflicts.has(path) || !kept.has(path)) && childOf(mappings, path)
    if (fresh && !isObject(fresh) && isSearchable(fresh))
      Object.assign(fresh, withAdditions(fresh, old, conflicts.has(path)))
  }
  const { properties, _meta } = mappings
  const own = (spec.mapping ?? {}) as Mapping
  return {
    settings: settingsOver(carried, flatSettings(settings), spec),
    mappings: made
      ? mergeMappings(mappings, { properties: own.properties })
      : mergeMappings({ ...root, properties, _meta }, own),
  }
}
