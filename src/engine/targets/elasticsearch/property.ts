import type { Claim } from '../../model/claim'
import { propertyAt } from '../../task/mapping'

/** A field of a mapping, as the server takes and gives it. */
export interface Property {
  type?: string
  properties?: Record<string, Property>
  fields?: Record<string, Property>
  enabled?: boolean
  dynamic?: boolean | string
  index?: boolean
  doc_values?: boolean
  analyzer?: string
  format?: string
  ignore_above?: number
  ignore_malformed?: boolean
  scaling_factor?: number
  depth_limit?: number
  normalizer?: string
  coerce?: boolean
}

/** What Millrace keeps in an index's `_meta`. */
export interface IndexMetadata {
  claims?: Claim[]
  /** In place of `claims`, 0.1.0 recorded the name of the task that created or emptied the index, and of any other. */
  owner?: string
  guests?: string[]
  /** The identity of the index whose place it was created to take. */
  replaces?: string
  /** Millrace made the mapping. This is a digest of the analysis settings that it was made with. */
  mapped?: string
  /** When it was last emptied, in epoch ms. */
  emptied?: number
}

/** What Millrace has to remember of the fields, each by its dotted path. */
export interface FieldRecord {
  /** A template mapped these. The empty path is the mapping's own `dynamic`, and `*` is whatever the index has. */
  given?: string[]
  /** These get a stand-in for a value that they cannot take. */
  loose?: string[]
  /** The index has the normalizers that order times and long numbers. */
  ordered?: boolean
}

export interface Mapping extends Property {
  _meta?: { millrace?: IndexMetadata; millrace_fields?: FieldRecord }
  dynamic_templates?: Record<string, unknown>[]
  _source?: { enabled?: boolean; mode?: string; includes?: string[]; excludes?: string[] }
  _routing?: { required?: boolean }
  _all?: { enabled: boolean }
  date_detection?: boolean
}

export const typeOf = (property: Property): string => property.type ?? 'object'

export const isObject = (property: Property): boolean => ['object', 'nested'].includes(typeOf(property))

/** A name with dots leads through objects. */
export const childOf = (parent: Property | undefined, name: string): Property | undefined => propertyAt(parent, name)

/** Every field below `parent`, with its dotted path. */
export function* walk(parent: Property, prefix = ''): Generator<[string, Property]> {
  for (const [name, property] of Object.entries(parent.properties ?? {})) {
    yield [prefix + name, property]
    yield* walk(property, `${prefix}${name}.`)
  }
}

/** What counts against `index.mapping.total_fields.limit`. */
export function countFields(mapping: Mapping): number {
  return [...walk(mapping)].reduce((sum, [, { fields }]) => sum + 1 + Object.keys(fields ?? {}).length, 0)
}

/** Bits of each integer type, its sign included. */
export const INTEGER_BITS: Record<string, number> = { byte: 8, short: 16, integer: 32, long: 64 }
export const FRACTION_TYPES = ['half_float', 'float', 'double', 'scaled_float']
export const NUMBER_TYPES = [...Object.keys(INTEGER_BITS), 'unsigned_long', ...FRACTION_TYPES]
export const DATE_TYPES = ['date', 'date_nanos']
export const WHOLE_JSON_TYPES = ['flattened', 'flat_object']
