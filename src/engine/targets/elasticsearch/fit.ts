import type { Column, ColumnKind } from '../../sources/table'
import type { FieldSpec } from '../target'
import { EXACT_DIGITS, LONGEST_KEYWORD, signedBitsOf } from './field-types'
import { DATE_TYPES, INTEGER_BITS, isObject, NUMBER_TYPES, type Property, typeOf, WHOLE_JSON_TYPES } from './property'

/** How well a field of a mapping takes a column's values. */
export interface Fit {
  /** It takes none, or hardly any. */
  refuses?: string
  /** It refuses or rounds some, where another type would not. */
  narrows?: string
  /** It stores them all, but searches lose something. */
  loses?: string
}

const NUMBER_KINDS: ColumnKind[] = ['integer', 'year', 'bit', 'decimal', 'float', 'double']
const DATE_KINDS: ColumnKind[] = ['date', 'datetime', 'timestamp']
const STRUCTURED_KINDS: ColumnKind[] = ['json', 'object', 'geometry']
/** Bits of the significand of each floating type. */
const SIGNIFICAND: Record<string, number> = { half_float: 11, float: 24, double: 53, scaled_float: 53 }

const isFlag = (column: Column): boolean => column.kind === 'bit' && column.bits === 1

export function fitOf(field: FieldSpec, property: Property): Fit {
  const { column, options } = field
  const type = typeOf(property)
  if (property.enabled === false) return {}
  const mismatch = { refuses: `${type} cannot take ${column.sqlType} values.` }
  // The user knows what the column holds, such as digits in a VARCHAR.
  const unless = (fits: boolean): Fit => (fits || options.type === type ? {} : mismatch)

  if (isObject(property) || WHOLE_JSON_TYPES.includes(type)) {
    if (column.kind !== 'json') return unless(STRUCTURED_KINDS.includes(column.kind))
    const mixed = isObject(property) ? ', or that gives a key another type than an earlier row did,' : ''
    return { loses: `A value that is not a JSON object${mixed} is refused and listed.` }
  }
  if (type.startsWith('geo_')) {
    return column.kind === 'geometry'
      ? { loses: 'An invalid shape cannot be searched.' }
      : unless(column.kind !== 'object')
  }
  if (STRUCTURED_KINDS.includes(column.kind)) {
    return column.kind === 'json' ? { loses: 'A JSON object is refused and listed.', ...unless(false) } : unless(false)
  }
  if (type === 'boolean') return unless(isFlag(column))
  if (DATE_TYPES.includes(type))
    return DATE_KINDS.includes(column.kind) ? dateFit(column, type) : unless(isEpoch(column))
  if (NUMBER_TYPES.includes(type)) {
    if (NUMBER_KINDS.includes(column.kind) && !isFlag(column)) return numberFit(column, property)
    return unless(DATE_KINDS.includes(column.kind) && (options.format?.startsWith('epoch_') ?? false))
  }
  return type === 'keyword' ? keywordFit(column, property) : {}
}

const isEpoch = (column: Column): boolean => column.kind === 'integer' || column.kind === 'year'

function dateFit(column: Column, type: string): Fit {
  if (type === 'date_nanos') {
    return column.kind === 'timestamp' ? {} : { loses: 'A date before 1970 or after 2262 is refused and listed.' }
  }
  return (column.scale ?? 0) > 3 ? { loses: 'Searches and sorting see milliseconds, not microseconds.' } : {}
}

function keywordFit(column: Column, property: Property): Fit {
  if (NUMBER_KINDS.includes(column.kind)) return { loses: 'Numbers sort as text, and cannot be summed.' }
  const length = column.length ?? Infinity
  if (column.kind !== 'text' || property.index === false || length <= (property.ignore_above ?? LONGEST_KEYWORD))
    return {}
  return property.ignore_above === undefined
    ? { loses: 'A value over 32,766 bytes is refused and listed.' }
    : { loses: `A value over ${property.ignore_above.toLocaleString('en')} characters cannot be searched.` }
}

function numberFit(column: Column, property: Property): Fit {
  const type = typeOf(property)
  const { kind, sqlType, scale = 0, precision = 65 } = column
  const whole = kind === 'decimal' ? scale === 0 : kind !== 'float' && kind !== 'double'
  const bits = kind === 'decimal' ? Math.ceil(precision * Math.log2(10)) + 1 : signedBitsOf(column)
  const significand = SIGNIFICAND[type]

  if (significand === undefined) {
    if (!whole) return { narrows: `${type} drops the fraction of ${sqlType} in searches and sums.` }
    const positive = column.unsigned || kind === 'bit' || kind === 'year'
    const fits = type === 'unsigned_long' ? positive && bits <= 65 : bits <= INTEGER_BITS[type]!
    return fits ? {} : { narrows: `${type} does not hold the whole range of ${sqlType}.` }
  }
  const rounds = `${type} rounds ${sqlType} in searches and sums.`
  if (type === 'scaled_float' && !whole && (kind !== 'decimal' || (property.scaling_factor ?? 1) < 10 ** scale)) {
    return { narrows: rounds }
  }
  const needed = kind === 'float' || kind === 'double' ? SIGNIFICAND[kind]! : bits - 1
  if (needed <= significand) return {}
  return type === 'double' ? { loses: `Searches and sums see ${EXACT_DIGITS} digits.` } : { narrows: rounds }
}

/**
 * Where the field's options ask for something that an existing field cannot be changed to. In a mapping that
 * Millrace made (`ours`), an option that has been taken away counts too.
 */
export function unmetOption(field: FieldSpec, wanted: Property, found: Property, ours: boolean): string | undefined {
  const { options } = field
  const searchable = (property: Property): boolean => property.index !== false && property.enabled !== false
  const keyword = (property: Property): boolean =>
    Object.values(property.fields ?? {}).some((f) => f.type === 'keyword')
  const analyzer = (property: Property): string => property.analyzer?.replace(/^default$/, '') || 'standard'

  if ((options.type || field.nested || (ours && field.children)) && typeOf(wanted) !== typeOf(found)) {
    return `It is ${typeOf(found)} in the index, and ${typeOf(wanted)} in the task.`
  }
  if ((options.index !== undefined || (ours && !options.type)) && searchable(wanted) !== searchable(found)) {
    // Whether geometry is searchable by default depends on the server, which may have been upgraded.
    if (options.index !== undefined || field.column.kind !== 'geometry') {
      return `It is ${searchable(found) ? '' : 'not '}searchable in the index, unlike in the task.`
    }
  }
  if (
    (wanted.analyzer && found.type !== wanted.type) ||
    ((wanted.analyzer || ours) && analyzer(wanted) !== analyzer(found))
  ) {
    return `The index does not analyze it with ${analyzer(wanted)}.`
  }
  if (options.keyword !== undefined && found.type === 'text' && keyword(found) !== options.keyword) {
    if (options.keyword || ours) return `It has ${options.keyword ? 'no' : 'a'} keyword sub-field in the index.`
  }
  const formats = (found.format ?? 'strict_date_optional_time||epoch_millis').split('||')
  if (
    wanted.format &&
    DATE_TYPES.includes(typeOf(found)) &&
    !wanted.format.split('||').every((f) => formats.includes(f))
  ) {
    return `The index does not read dates as ${wanted.format}.`
  }
  return undefined
}
