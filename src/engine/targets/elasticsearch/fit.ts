import type { Column, ColumnKind } from '../../model/table'
import type { FieldSpec } from '../../model/target'
import { EXACT_DIGITS, holdingOf, LONGEST_KEYWORD, signedBitsOf, takesAnalyzer } from './field-types'
import { ORDERED_NUMBER, ORDERED_TIME } from './ordering'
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

export const isSearchable = (property: Property): boolean =>
  property.index !== false && property.enabled !== false && property.type !== 'binary'

export const hasKeyword = (property: Property): boolean =>
  Object.values(property.fields ?? {}).some(({ type }) => type === 'keyword')

/** A `loose` field gets a stand-in for a value that it cannot take. */
export function fitOf(field: FieldSpec, property: Property, loose = false): Fit {
  const { column, options } = field
  const type = typeOf(property)
  if (property.enabled === false) {
    const lacking = column.kind === 'json' && options.index === undefined
    return lacking ? { loses: 'It is stored, but cannot be searched.' } : {}
  }
  if (field.untyped || (loose && column.kind === 'json')) return {}
  const mismatch = { refuses: `${type} cannot take ${column.sqlType} values.` }
  // The user knows what the column holds, such as digits in a VARCHAR.
  const unless = (fits: boolean): Fit => (fits || options.type === type ? {} : mismatch)

  if (isObject(property) || WHOLE_JSON_TYPES.includes(type)) {
    if (column.kind === 'geometry') return { loses: 'Its numbers can be searched, but not by distance or by area.' }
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
    const scalars = ['text', 'numbers'].includes(holdingOf(field) ?? '')
    return column.kind === 'json'
      ? { loses: 'A JSON object is refused and listed.', ...unless(scalars) }
      : unless(false)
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

/** The most characters that a value has in a document. */
export function longestTextOf({ kind, length = Infinity }: Column): number {
  return kind === 'binary' ? Math.ceil(length / 3) * 4 : length
}

function keywordFit(column: Column, property: Property): Fit {
  if (property.normalizer === ORDERED_NUMBER)
    return { loses: 'Sums need its sub-field `number`, which sees 15 digits.' }
  if (NUMBER_KINDS.includes(column.kind)) return { loses: 'Numbers sort as text, and cannot be summed.' }
  if (column.kind === 'time' && property.normalizer !== ORDERED_TIME && property.index !== false) {
    return { loses: 'Ranges and sorting are right only from 0 to 99 hours.' }
  }
  const length = longestTextOf(column)
  if (
    !['text', 'binary'].includes(column.kind) ||
    property.index === false ||
    length <= (property.ignore_above ?? LONGEST_KEYWORD)
  )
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
  if (type !== 'double') return { narrows: rounds }
  const exact = hasKeyword(property) ? ' Its keyword sub-field matches every digit.' : ''
  return { loses: `Searches and sums see ${EXACT_DIGITS} digits.${exact}` }
}

/**
 * Where the field's options ask for something that an existing field cannot be changed to. In a mapping that
 * Millrace made (`ours`), an option that has been taken away counts too.
 */
export function unmetOption(field: FieldSpec, wanted: Property, found: Property, ours: boolean): string | undefined {
  const { options } = field
  const { kind } = field.column
  // The server states the default analyzer of some types, and not of others.
  const analyzer = ({ analyzer, type }: Property): string =>
    analyzer?.replace(/^default$/, '') || (type === 'completion' ? 'simple' : 'standard')

  if ((options.type || field.nested || (ours && field.children)) && typeOf(wanted) !== typeOf(found)) {
    return `It is ${typeOf(found)} in the index, and ${typeOf(wanted)} in the task.`
  }
  // For these kinds the default depends on the release and on the server, so a difference is no sign of an edit.
  const varies = kind === 'geometry' || kind === 'binary' || (kind === 'json' && !options.index)
  const decided = options.index === false || (!varies && (options.index || (ours && !options.type)))
  if (decided && isSearchable(wanted) !== isSearchable(found)) {
    return `It is ${isSearchable(found) ? '' : 'not '}searchable in the index, unlike in the task.`
  }
  if (
    (wanted.analyzer && found.type !== wanted.type) ||
    ((wanted.analyzer || (ours && takesAnalyzer(found))) && analyzer(wanted) !== analyzer(found))
  ) {
    return `The index does not analyze it with ${analyzer(wanted)}.`
  }
  if (options.keyword !== undefined && found.type === 'text' && hasKeyword(found) !== options.keyword) {
    if (options.keyword || ours) return `It has ${options.keyword ? 'no' : 'a'} keyword sub-field in the index.`
  }
  return lacksFormat(wanted, found) ? `The index does not read dates as ${wanted.format}.` : undefined
}

export function lacksFormat(wanted: Property, found: Property): boolean {
  const formats = (found.format ?? 'strict_date_optional_time||epoch_millis').split('||')
  const lacking = wanted.format?.split('||').some((format) => !formats.includes(format)) ?? false
  return lacking && DATE_TYPES.includes(typeOf(found))
}

/** What searches miss in a field that Millrace mapped, and would not under `ideal`, today's proposal for it. */
export function shortfallOf(
  field: FieldSpec,
  ideal: Property | undefined,
  found: Property,
  loose: boolean,
): string | undefined {
  const { kind } = field.column
  if (ideal && !isSearchable(ideal)) return undefined
  if (!isSearchable(found)) return 'It is stored, but cannot be searched.'
  if (!ideal) return undefined
  const { holds } = field.options
  if (holds && typeOf(ideal) !== typeOf(found) && holdingOf(field) === holds && (loose || kind === 'geometry')) {
    return `The task says that it holds ${holds} values, but it is ${typeOf(found)} in the index.`
  }
  if (kind === 'text' && ideal.type === 'text') {
    if (found.type === 'keyword') return 'Only its whole value finds it, in the same case, and a word of it does not.'
    if (found.type === 'text' && hasKeyword(ideal) && !hasKeyword(found))
      return 'It cannot be matched exactly, sorted or grouped.'
  }
  const [now, then] = [found, ideal].map((property) => fitOf(field, property, loose))
  const loss = now!.narrows ?? now!.loses
  const better = loss !== (then!.narrows ?? then!.loses) && (kind === 'time' || NUMBER_KINDS.includes(kind))
  return better ? loss : undefined
}
