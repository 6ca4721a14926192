import { choicesOf } from '../../model/index-spec'
import type { Column } from '../../model/table'
import type { FieldSpec } from '../../model/target'
import type { Holding } from '../../model/task'
import { serverFormat } from './date-formats'
import type { SearchDialect } from './dialect'
import { ORDERED_NUMBER, ORDERED_TIME } from './ordering'
import { DATE_TYPES, isObject, type Property, typeOf, WHOLE_JSON_TYPES } from './property'

/** Lucene refuses a term above 32,766 bytes, and a character takes up to four. Longer values are only stored. */
export const LONGEST_KEYWORD = 8191
/** A double holds any 15 digits, and `scaled_float` passes through one. */
export const EXACT_DIGITS = 15
/** MySQL's own limit on the nesting of JSON. */
export const JSON_DEPTH = 100
const LONG_DIGITS = 18
/** The longest key that InnoDB indexes. Anything longer is content rather than a key. */
const LONGEST_BINARY_KEY = 3072

/** Takes any JSON value, a scalar or an array too, and looks at none of it. */
export const STORED_ONLY: Property = { type: 'object', enabled: false }
const KEYWORD: Property = { type: 'keyword', ignore_above: LONGEST_KEYWORD }
/** Queries that were written for the server's own guesses name this sub-field of every string. */
const EXACT = { fields: { keyword: KEYWORD } }
const EXACT_AND_SUMMED = { fields: { keyword: KEYWORD, number: { type: 'double' } } }
export const TEXT: Property = { type: 'text', ...EXACT }
/** For values that no column vouches for: 4 may be followed by 4.33, by 20 digits, or by a word. */
export const ANY_NUMBER: Property = { type: 'double', ignore_malformed: true, ...EXACT }
export const ANY_DATE: Property = { type: 'date', ignore_malformed: true, ...EXACT }
/** What a number field is given so that it takes the values beyond its type. Only the sub-fields can find those. */
export const OVERFLOWING: Property = { ignore_malformed: true, ...EXACT_AND_SUMMED }

export interface Style {
  dialect: SearchDialect
  lean: boolean
  /** A field that no row has decided may be left to the index's dynamic templates. */
  defers: boolean
}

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

/** What the task says that the field holds, else what the first rows do. */
export function holdingOf(field: FieldSpec): Holding | undefined {
  return [field.options.holds, field.sample?.holds].find((holds) => holds && choicesOf(field).includes(holds))
}

/**
 * The field's mapping with its options applied, without the members of an object. `given` is what a template says of
 * it, which takes the proposal's place. Undefined leaves the type to the first value.
 */
export function propertyOf(field: FieldSpec, style: Style, given?: Property): Property | undefined {
  const { options } = field
  const { dialect } = style
  const start = given ?? (options.type ? chosen(options.type, field) : proposed(field, style))
  if (!start) return undefined
  const property = { ...start }
  if (options.index === false) return unindexed(property, field, dialect)
  if (DATE_TYPES.includes(typeOf(property)) && options.format) property.format = serverFormat(options.format, dialect)
  if (options.analyzer && takesAnalyzer(property)) property.analyzer = options.analyzer
  const { keyword, ...others } = property.fields ?? {}
  if (options.keyword && property.type === 'text') property.fields = { ...others, keyword: keyword ?? KEYWORD }
  if (options.keyword === false) property.fields = others
  if (!Object.keys(property.fields ?? {}).length) delete property.fields
  return property
}

export const takesAnalyzer = ({ type }: Property): boolean =>
  type === 'text' || type === 'search_as_you_type' || type === 'completion'

/** Every type is the widest of its kind, so that a widened column still fits. */
function proposed(field: FieldSpec, style: Style): Property | undefined {
  const { column, options } = field
  const { dialect } = style
  const lean = style.lean && !options.index
  if (field.untyped) return scalars(field, style)
  switch (column.kind) {
    case 'bit':
      return column.bits === 1 ? { type: 'boolean' } : integer(column, dialect)
    case 'integer':
    case 'year':
      return integer(column, dialect)
    case 'decimal':
      return decimal(column, dialect)
    case 'float':
    case 'double':
      return { type: 'double' }
    case 'binary':
      if (!lean) return { ...KEYWORD, ...EXACT }
      return (column.length ?? Infinity) <= LONGEST_BINARY_KEY ? KEYWORD : { type: 'binary' }
    case 'text':
      return style.lean && !field.keyed ? { type: 'text' } : TEXT
    case 'enum':
    case 'set':
      return style.lean && !options.analyzer ? KEYWORD : TEXT
    case 'time':
      if (options.analyzer) return TEXT
      return { ...KEYWORD, ...(dialect.has('pattern_replace') && { normalizer: ORDERED_TIME }), ...(!lean && EXACT) }
    case 'date':
    case 'datetime':
    case 'timestamp':
      return { type: 'date' }
    case 'json':
      return lean ? STORED_ONLY : json(field, style)
    case 'object':
      return chosen(field.nested ? 'nested' : 'object', field)
    case 'geometry':
      return geometry(field, dialect)
  }
}

export function chosen(type: string, field: FieldSpec): Property {
  if (type === 'keyword') return KEYWORD
  if (type === 'scaled_float') return { type, scaling_factor: 10 ** (field.column.scale ?? 2) }
  if (type === 'geo_point' || type === 'geo_shape') return { type, ignore_malformed: true }
  return isObject({ type }) && !field.children ? { type, dynamic: true } : { type }
}

function integer(column: Column, dialect: SearchDialect): Property {
  if (signedBitsOf(column) <= 64) return { type: 'long' }
  if (dialect.has('unsigned_long')) return { type: 'unsigned_long' }
  return dialect.has('lenientLongs') ? { type: 'long', ...OVERFLOWING } : digits(dialect)
}

/** A whole number that a long may not hold is mostly an id, where a double would find its neighbours too. */
function decimal({ precision = 65, scale = 0 }: Column, dialect: SearchDialect): Property {
  if (precision <= EXACT_DIGITS) return { type: 'double' }
  if (scale > 0) return { type: 'double', ...EXACT }
  if (precision <= LONG_DIGITS) return { type: 'long' }
  return dialect.has('pattern_replace') || !dialect.has('lenientLongs')
    ? digits(dialect)
    : { type: 'long', ...OVERFLOWING }
}

function digits(dialect: SearchDialect): Property {
  return { type: 'keyword', ...(dialect.has('pattern_replace') && { normalizer: ORDERED_NUMBER }), ...EXACT_AND_SUMMED }
}

/** These options are about text, or say that the type does not matter. */
const settlesText = ({ options }: FieldSpec): boolean =>
  options.analyzer !== undefined || options.keyword !== undefined || options.index === false

function scalars(field: FieldSpec, { defers, lean }: Style): Property | undefined {
  const holds = holdingOf(field)
  if (holds === 'numbers' && !field.options.analyzer) return ANY_NUMBER
  if (!holds && defers && !settlesText(field)) return undefined
  return lean ? { type: 'text' } : TEXT
}

/** One field for a whole object, however many keys the rows have. Undefined where the server has no such type. */
export function wholeJson(dialect: SearchDialect): Property | undefined {
  // The key's path shares the term with the value.
  if (dialect.has('flattened')) return { type: 'flattened', ignore_above: LONGEST_KEYWORD, depth_limit: JSON_DEPTH }
  return dialect.has('flat_object') ? { type: 'flat_object' } : undefined
}

function json(field: FieldSpec, style: Style): Property | undefined {
  const holds = holdingOf(field)
  const whole = wholeJson(style.dialect)
  if (field.options.index === false) return STORED_ONLY
  if (holds === 'text' || holds === 'numbers') return scalars(field, style)
  // So many values would need a stand-in that `_source` would no longer be the column.
  const distorts = holds === 'large' || (holds === 'mixed' && !style.dialect.has('lenientIndex'))
  if (distorts && !field.options.index) return STORED_ONLY
  if (!whole) return field.options.index ? { type: 'object', dynamic: true } : STORED_ONLY
  return holds || field.options.index || !style.defers ? whole : undefined
}

/** Where the server cannot place a geometry on the globe, its type and its numbers can still be searched. */
const COORDINATES: Property = {
  type: 'object',
  dynamic: false,
  properties: { type: TEXT, coordinates: { type: 'double' } },
}

/** MySQL stores rings that cross themselves; such a shape is stored here too, and only left out of searches. */
function geometry(field: FieldSpec, dialect: SearchDialect): Property {
  const { srid, sqlType } = field.column
  // EPSG numbers its systems of longitude and latitude from 4000.
  const holds = holdingOf(field) ?? (!srid || (srid >= 4000 && srid < 5000) ? 'degrees' : 'planar')
  if (holds === 'planar') return COORDINATES
  if (/^point/i.test(sqlType) && dialect.has('geoJsonPoints')) return chosen('geo_point', field)
  return dialect.has('geo_shape') ? chosen('geo_shape', field) : COORDINATES
}

function unindexed(property: Property, { options, column }: FieldSpec, dialect: SearchDialect): Property {
  const type = typeOf(property)
  if (isObject(property) || WHOLE_JSON_TYPES.includes(type) || type.startsWith('geo_')) return STORED_ONLY
  if (type === 'binary' || (column.kind === 'binary' && !options.type)) return { type: 'binary' }
  if (type === 'text') return { type, index: false }
  const { fields: _fields, normalizer: _normalizer, ...plain } = property
  const format = DATE_TYPES.includes(type) && options.format ? { format: serverFormat(options.format, dialect) } : {}
  return { ...plain, ...format, index: false, doc_values: false }
}
