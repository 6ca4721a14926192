import type { Column } from '../../sources/table'
import type { FieldSpec } from '../target'
import { serverFormat } from './date-formats'
import type { Dialect } from './dialect'
import { DATE_TYPES, INTEGER_BITS, isObject, type Property, typeOf, WHOLE_JSON_TYPES } from './property'

/** Lucene refuses a term above 32,766 bytes, and a character takes up to four. Longer values are only stored. */
export const LONGEST_KEYWORD = 8191
/** A double holds any 15 digits, and `scaled_float` passes through one. */
export const EXACT_DIGITS = 15
/** MySQL's own limit on the nesting of JSON. */
export const JSON_DEPTH = 100
/** Text up to this long is a code, a name or a title: something to sort or group by. */
const SHORT_TEXT = 64
/** Words in a wider column that the source does not index are searched rather than sorted. */
const WIDEST_NAME = 128
/** A column that may hold more than this is prose, whatever a few rows hold today. */
const LONGEST_LABEL = 1024

/** Takes any JSON value, a scalar or an array too, and looks at none of it. */
const STORED_ONLY: Property = { type: 'object', enabled: false }
const KEYWORD: Property = { type: 'keyword', ignore_above: LONGEST_KEYWORD }

/** The bits that a signed type needs for every value of the column. */
export function signedBitsOf(column: Column): number {
  if (column.kind === 'year') return 16
  return (column.bits ?? 64) + (column.unsigned || column.kind === 'bit' ? 1 : 0)
}

/** The fields inside an embedded table or an HBase family. */
export function membersOf(field: FieldSpec): FieldSpec[] | undefined {
  return (
    field.children ?? field.column.members?.map((column) => ({ name: column.name, column, options: {}, inputs: [] }))
  )
}

export function propertiesOf(fields: readonly FieldSpec[], dialect: Dialect): Record<string, Property> {
  return Object.fromEntries(fields.map((field) => [field.name, propertyOf(field, dialect)]))
}

/** The leanest mapping that takes every value of the field's column, with the field's options applied. */
export function propertyOf(field: FieldSpec, dialect: Dialect): Property {
  const { options } = field
  const property = { ...(options.type ? chosen(options.type, field, dialect) : proposed(field, dialect)) }
  if (options.index === false) return unindexed(property, field, dialect)
  if (DATE_TYPES.includes(typeOf(property)) && options.format) property.format = serverFormat(options.format, dialect)
  if (options.analyzer && takesAnalyzer(property)) property.analyzer = options.analyzer
  if (options.keyword === false) delete property.fields
  else if (options.keyword && property.type === 'text') property.fields = { keyword: KEYWORD }
  return property
}

const takesAnalyzer = ({ type }: Property): boolean => type === 'text' || type === 'search_as_you_type'

function proposed(field: FieldSpec, dialect: Dialect): Property {
  const { column, options } = field
  switch (column.kind) {
    case 'bit':
      return column.bits === 1 ? { type: 'boolean' } : integer(column, dialect)
    case 'integer':
    case 'year':
      return integer(column, dialect)
    case 'decimal':
      return (column.precision ?? Infinity) <= EXACT_DIGITS && dialect.has('scaled_float')
        ? scaled(column)
        : { type: 'double' }
    case 'float':
    case 'double':
    case 'binary':
      return { type: column.kind }
    case 'text':
      return text(field)
    case 'enum':
    case 'set':
    case 'time':
      return options.analyzer ? { type: 'text', fields: { keyword: KEYWORD } } : KEYWORD
    case 'date':
    case 'datetime':
    case 'timestamp':
      return { type: 'date' }
    case 'json':
      return options.index ? searchableJson(dialect) : STORED_ONLY
    case 'object':
      return object(field.nested ? 'nested' : 'object', field, dialect)
    case 'geometry':
      return geometry(column, dialect)
  }
}

function chosen(type: string, field: FieldSpec, dialect: Dialect): Property {
  if (type === 'keyword') return KEYWORD
  if (type === 'scaled_float') return scaled(field.column)
  if (type === 'geo_point' || type === 'geo_shape') return { type, ignore_malformed: true }
  return isObject({ type }) ? object(type, field, dialect) : { type }
}

function integer(column: Column, dialect: Dialect): Property {
  const type = Object.keys(INTEGER_BITS).find((type) => INTEGER_BITS[type]! >= signedBitsOf(column))
  return { type: type ?? (dialect.has('unsigned_long') ? 'unsigned_long' : 'keyword') }
}

const scaled = (column: Column): Property => ({ type: 'scaled_float', scaling_factor: 10 ** (column.scale ?? 2) })

/** A keyword sub-field costs a fifth of the load's rate, so words get one only if they are keyed or short. */
function text({ column, options, keyed, sample }: FieldSpec): Property {
  const length = column.length ?? (sample ? LONGEST_LABEL : Infinity)
  const seen = sample?.longest ? sample : undefined
  const label = length <= LONGEST_LABEL
  const words = seen ? seen.words : length > SHORT_TEXT / 2
  if (!words && (label || keyed) && !options.analyzer) return KEYWORD
  const sortable = keyed || (length <= WIDEST_NAME && (seen?.longest ?? 0) <= SHORT_TEXT)
  return sortable ? { type: 'text', fields: { keyword: KEYWORD } } : { type: 'text' }
}

function searchableJson(dialect: Dialect): Property {
  if (dialect.has('flattened')) {
    // The key's path shares the term with the value.
    return { type: 'flattened', ignore_above: LONGEST_KEYWORD, depth_limit: JSON_DEPTH }
  }
  return dialect.has('flat_object') ? { type: 'flat_object' } : { type: 'object', dynamic: true }
}

function object(type: string, field: FieldSpec, dialect: Dialect): Property {
  const properties = propertiesOf(membersOf(field) ?? [], dialect)
  return field.children ? { type, properties } : { type, dynamic: true, properties }
}

/** MySQL stores rings that cross themselves; such a shape is stored here too, and only left out of searches. */
function geometry(column: Column, dialect: Dialect): Property {
  if (column.srid !== 4326) return STORED_ONLY
  if (/^point/i.test(column.sqlType) && dialect.has('geoJsonPoints'))
    return { type: 'geo_point', ignore_malformed: true }
  return dialect.has('geo_shape') ? { type: 'geo_shape', ignore_malformed: true } : STORED_ONLY
}

function unindexed(property: Property, { options }: FieldSpec, dialect: Dialect): Property {
  const type = typeOf(property)
  if (isObject(property) || WHOLE_JSON_TYPES.includes(type) || type.startsWith('geo_')) return STORED_ONLY
  if (type === 'binary') return property
  if (type === 'text') return { type, index: false }
  const format = DATE_TYPES.includes(type) && options.format ? { format: serverFormat(options.format, dialect) } : {}
  return { ...property, ...format, index: false, doc_values: false }
}
