import type { FieldSpec, IndexSpec } from '../../model/target'
import { isTree, mergeMappings, type MappingObject } from '../../task/mapping'
import type { SearchDialect } from './dialect'
import { templatedProperty } from './dynamic-templates'
import { ASIDE } from './fallback-values'
import {
  ANY_DATE,
  ANY_NUMBER,
  chosen,
  membersOf,
  propertyOf,
  STORED_ONLY,
  type Style,
  takesAnalyzer,
  TEXT,
  wholeJson,
} from './field-types'
import { fitOf, longestTextOf } from './fit'
import { ORDERING } from './ordering'
import { childOf, DATE_TYPES, isObject, type Mapping, NUMBER_TYPES, type Property, typeOf, walk } from './property'

/**
 * A mapping that is there before the task's: that of the server's templates, or of a live index that is rebuilt. What it
 * says of a field takes the place of the proposal. The field's options and the task's own `mapping` still win.
 */
export interface Base {
  mapping: Mapping
  /** Flat. The server applies a template's by itself, so they are only read here. */
  settings: MappingObject
  /** Of a live index: whether Millrace made its mapping, and what it recorded of each field that is carried over. */
  live?: { made: boolean; ours(path: string): boolean; loose(path: string): boolean }
}

export interface Proposed {
  mapping: Mapping
  /** The fields that the base maps to a type which cannot take their values or their options. */
  overruled: string[]
  /** The fields that the first value will give a type. */
  deferred: string[]
  /** Only a setting of the whole index makes OpenSearch store a JSON value that has another shape than its field. */
  lenient: boolean
}

/** The server's own guesses take the first 4 for a long, and stop indexing text at 256 characters. */
const GUESSES = Object.entries({ long: ANY_NUMBER, double: ANY_NUMBER, date: ANY_DATE, string: TEXT }).map(
  ([kind, mapping]) => ({ [`millrace_${kind}`]: { match_mapping_type: kind, mapping } }),
)
const ASIDE_PROPERTY: Property = { properties: { original: STORED_ONLY, unsearchable: { type: 'keyword' } } }
/** OpenSearch refuses to read a longer string into a field. */
const LONGEST_STRING = 50_000_000
const CHECKED_TYPES = [...NUMBER_TYPES, ...DATE_TYPES, 'ip']

/** The field as if it had the type that the task's own `mapping` gives it. */
export function typedBy(field: FieldSpec, own: Property | undefined): FieldSpec {
  const type = own?.type ?? (own?.properties && !membersOf(field) ? 'object' : undefined)
  return type ? { ...field, options: { ...field.options, type } } : field
}

function suits(field: FieldSpec, given: Property): boolean {
  const { type, analyzer, index } = field.options
  if (type ? type !== typeOf(given) : field.nested && given.type !== 'nested') return false
  if ((analyzer && !takesAnalyzer(given)) || (index && (given.index === false || given.enabled === false))) return false
  return field.column.kind === 'json' || !fitOf(field, given).refuses
}

/** Templates of one name are one, and the earliest that matches a field applies. */
export function joinTemplates(...lists: (MappingObject[] | undefined)[]): MappingObject[] {
  const names = new Set<string>()
  return lists.flatMap((list) => list ?? []).filter((one) => names.size < names.add(Object.keys(one).join()).size)
}

/** The mapping of a new index: today's default, then the base, then the fields' options, then the task's `mapping`. */
export function propose(index: IndexSpec, dialect: SearchDialect, base?: Base, defers = true): Proposed {
  const own = (index.mapping ?? {}) as Mapping
  const dynamic = own.dynamic ?? base?.mapping.dynamic
  const style: Style = {
    dialect,
    lean: index.settings.lean ?? false,
    defers: defers && String(dynamic ?? true) === 'true',
  }
  const given: string[] = base?.mapping.dynamic === undefined || base.live?.ours('') ? [] : ['']
  const [loose, overruled, deferred, objects]: [string[], string[], string[], MappingObject[]] = [[], [], [], []]
  const typed: Property[] = []
  let lenient = false

  function propertyFor(
    plain: FieldSpec,
    path: string,
    theirs: Property | undefined,
    mine: Property | undefined,
  ): Property | undefined {
    const field = typedBy(plain, mine)
    const followed = theirs && suits(field, theirs) ? theirs : undefined
    const foreign = followed && !base?.live?.ours(path)
    if (foreign) given.push(path)
    if (theirs && !followed) overruled.push(path)
    // A type in the task's mapping that is the proposal's own keeps the rest of the proposal.
    const usual = propertyOf(plain, mine ? { ...style, defers: false } : style, followed)
    const retyped = field !== plain && (usual!.enabled === false || typeOf(usual!) !== field.options.type)
    const property = retyped
      ? { ...chosen(field.options.type!, field), ...(mine!.properties && !field.children && { dynamic: false }) }
      : usual
    const { kind } = field.column
    const open = !followed || base?.live?.loose(path)
    const free = open && !field.options.type && property?.enabled !== false && property?.index !== false
    const huge = kind === 'binary' && property?.type === 'keyword' && longestTextOf(field.column) > LONGEST_STRING
    if (free && (kind === 'json' || field.untyped || huge || property?.type === 'geo_shape')) loose.push(path)
    if (free && kind === 'json' && base?.live?.made !== false) lenient = dialect.has('lenientIndex')
    if (!property) {
      deferred.push(path)
      const template = { path_match: path, match_mapping_type: 'object', mapping: wholeJson(dialect) }
      if (kind === 'json') objects.push({ [`millrace_json_${path}`]: template })
      return undefined
    }
    const members = isObject(property) && property.enabled !== false ? membersOf(field) : undefined
    const whole = members ? { ...property, properties: visit(members, `${path}.`, followed, mine) } : property
    if (foreign || field.options.type) typed.push(whole)
    return whole
  }

  function visit(
    fields: readonly FieldSpec[],
    prefix: string,
    under?: Property,
    over?: Property,
  ): Record<string, Property> {
    const entries = fields.flatMap((field) => {
      const path = prefix + field.name
      const theirs = childOf(under, field.name) ?? templatedProperty(base?.mapping.dynamic_templates, field, path)
      const property = propertyFor(field, path, theirs, childOf(over, field.name))
      return property ? [[field.name, property] as const] : []
    })
    return { ...under?.properties, ...Object.fromEntries(entries) }
  }

  const properties = visit(index.fields, '', base?.mapping, own)
  // A type that the user chose goes on refusing what it cannot take.
  if (lenient) for (const one of typed) if (CHECKED_TYPES.includes(typeOf(one))) one.ignore_malformed ??= false
  const guesses = index.open || deferred.length > 0
  const templates = joinTemplates(
    own.dynamic_templates,
    objects,
    base?.mapping.dynamic_templates,
    guesses ? GUESSES : [],
  )
  const { millrace: _mark, millrace_fields: _record, ...meta } = base?.mapping._meta ?? {}
  const mapping = mergeMappings<Mapping>(
    {
      dynamic: guesses,
      // Without a template for it, one string that looks like a date would make the field refuse every other string.
      date_detection: guesses,
      ...(!dialect.has('noAllField') && { _all: { enabled: false } }),
      ...base?.mapping,
      _meta: meta,
      properties: { ...properties, ...(loose.length > 0 && { [ASIDE]: ASIDE_PROPERTY }) },
    },
    { ...own, ...(templates.length > 0 && { dynamic_templates: templates }) },
  )
  const ordered = [...walk(mapping)].some(([, { normalizer = '' }]) => Object.hasOwn(ORDERING.normalizer, normalizer))
  const record = { ...(given.length > 0 && { given }), ...(loose.length > 0 && { loose }), ...(ordered && { ordered }) }
  const _meta = {
    ...(isTree(mapping._meta) && mapping._meta),
    ...(Object.keys(record).length > 0 && { millrace_fields: record }),
  }
  return { mapping: { ...mapping, _meta }, overruled, deferred, lenient }
}
