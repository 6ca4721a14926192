import { isNumber, LosslessNumber, parse, stringify } from 'lossless-json'
import { MillraceError } from '../errors'
import type { Column, Value } from '../model/table'
import { ofUsableLength } from './arithmetic'
import { isNumeric, isTemporal } from './columns'
import { isRealDate } from './dates'
import { geoJson, setLabels, textEncoder, type ValueForm } from './values'

/** A value inside an expression. Numbers that a double would change are kept as their digits. */
export type Datum = null | string | number | boolean | LosslessNumber | Datum[] | { [key: string]: Datum }

export type Numeric = number | LosslessNumber

export function isNumericDatum(datum: Datum): datum is Numeric {
  return typeof datum === 'number' || datum instanceof LosslessNumber
}

export function isRecord(datum: Datum): datum is { [key: string]: Datum } {
  return typeof datum === 'object' && datum !== null && !Array.isArray(datum) && !(datum instanceof LosslessNumber)
}

/** Text that is not JSON stays text. Of two equal keys the last wins, as in MySQL. */
export function parseJson(text: string): Datum {
  try {
    // The built-in parser is several times faster, and exact for short integers.
    if (!/\d{16}|\d[.eE]/.test(text)) return JSON.parse(text) as Datum
    return parse(text, undefined, { onDuplicateKey: ({ newValue }) => newValue }) as Datum
  } catch {
    return text
  }
}

export function cellReader(column: Column): (value: Value | undefined) => Datum {
  if (isNumeric(column)) return (value) => (typeof value === 'string' ? new LosslessNumber(value) : (value ?? null))
  const read = (convert: (text: string) => Datum) => (value: Value | undefined) =>
    value === null || value === undefined ? null : convert(value as string)
  if (isTemporal(column)) return read((text) => (isRealDate(text) ? text : null))
  if (column.kind === 'json' || column.kind === 'object') return read(parseJson)
  if (column.kind === 'geometry') return read((text) => parseJson(geoJson(text)))
  if (column.kind === 'set') return read(setLabels)
  return (value) => value ?? null
}

/** Null is the empty text, as in Jtwig. */
export function textOf(datum: Datum | undefined): string {
  if (typeof datum === 'string') return datum
  if (datum === null || datum === undefined) return ''
  return typeof datum !== 'object' || datum instanceof LosslessNumber ? datum.toString() : (stringify(datum) ?? '')
}

export function numberOf(datum: Datum): Numeric {
  if (isNumericDatum(datum)) return datum
  if (typeof datum === 'boolean') return Number(datum)
  const text = ofUsableLength(textOf(datum))
    .trim()
    .replace(/^\+?(-?)0+(?=\d)/, '$1')
  if (isNumber(text)) return new LosslessNumber(text)
  throw new MillraceError('transform-failed', 'An expression needs a number and was given other text.')
}

export function isTrue(datum: Datum): boolean {
  if (Array.isArray(datum)) return datum.length > 0
  return datum instanceof LosslessNumber ? Number(datum.value) !== 0 : Boolean(datum)
}

/** A member of an object or array, or of JSON held as text; null if there is none. */
export function memberOf(datum: Datum, key: Datum): Datum {
  const holder = typeof datum === 'string' ? parseJson(datum) : datum
  const name = textOf(key)
  if (Array.isArray(holder)) return /^-?\d+$/.test(name) ? (holder.at(Number(name)) ?? null) : null
  return isRecord(holder) && Object.hasOwn(holder, name) ? (holder[name] ?? null) : null
}

/** Writes a result as JSON text. An object becomes a string unless the field's type takes objects. */
export function datumEncoder(form: ValueForm | undefined): (datum: Datum) => string {
  const encodeText = textEncoder(form)
  const encode = (datum: Datum): string => {
    if (typeof datum === 'string') return encodeText(datum)
    if (datum === null) return 'null'
    if (Array.isArray(datum)) return `[${datum.map(encode).join(',')}]`
    if (typeof datum === 'boolean' && form === 'number') return datum ? '1' : '0'
    return form === undefined && !isRecord(datum) ? datum.toString() : encodeText(textOf(datum))
  }
  return encode
}
