import { isNumber } from 'lossless-json'
import wkx from 'wkx'
import { MillraceError } from '../errors'
import type { Column } from '../model/table'
import { isNumeric, isTemporal } from './columns'
import { dateEncoder, isRealDate, type DateForm } from './dates'
import { embedJson, embedParsedJson, quote } from './json-text'
import { printing, printOf, type Encoder } from './printer'

/** The kind of JSON value that a field's `type` calls for. */
export type ValueForm = 'text' | 'number' | 'boolean' | 'json'

export interface Counters {
  impossibleDates: number
}

const FORMS: [ValueForm, RegExp][] = [
  ['text', /^(keyword|text|wildcard|match_only_text|search_as_you_type|constant_keyword|string|varchar|char)\b/i],
  ['number', /^(unsigned_)?(byte|short|int|integer|long|(tiny|small|big)int|(half_|scaled_)?float|double|decimal)\b/i],
  ['boolean', /^boolean$/i],
  ['json', /^(object|nested|flattened|flat_object|(dense|knn|sparse)_vector|geo_point|geo_shape|\w+_range)$/i],
]

export function formOfType(type: string | undefined): ValueForm | undefined {
  return type === undefined ? undefined : FORMS.find(([, types]) => types.test(type))?.[0]
}

const asString = printing<string | number>((out, value) => out.quoted(`${value}`))
/** For text that can hold nothing to escape. */
const asPlainString = printing<string | number>((out, value) => out.raw('"').raw(`${value}`).raw('"'))
const asNumber = printing<string | number>((out, value) =>
  typeof value === 'string' ? out.raw(value) : out.number(value),
)

/** Text in the form that a type calls for. Text that has no such form stays a string, for the target to judge. */
export function textEncoder(form: ValueForm | undefined): Encoder<string> {
  switch (form) {
    case 'number':
      return (text) => (isNumber(text) ? text : quote(text))
    case 'boolean':
      return (text) => {
        if (isNumber(text)) return String(Number(text) !== 0)
        return /^(true|t|yes|y|on)$/i.test(text) ? 'true' : /^(false|f|no|n|off)$/i.test(text) ? 'false' : quote(text)
      }
    case 'json':
      return embedJson
    default:
      return asString
  }
}

/** MySQL stores longitude first whatever the reference system, so the coordinates keep their order. */
export function geoJson(stored: string): string {
  try {
    return JSON.stringify(wkx.Geometry.parse(Buffer.from(stored, 'base64').subarray(4)).toGeoJSON())
  } catch (cause) {
    throw new MillraceError('transform-failed', 'A geometry value is not valid WKB.', {
      remedy: 'Correct the value, or exclude the column.',
      cause,
    })
  }
}

export function setLabels(value: string): string[] {
  return value === '' ? [] : value.split(',')
}

function numberEncoder(column: Column, form: ValueForm | undefined): Encoder {
  if (form === 'text') return asString
  const flag = form === 'boolean' || (column.kind === 'bit' && column.bits === 1 && form !== 'number')
  return flag ? (value) => (Number(value) === 0 ? 'false' : 'true') : asNumber
}

function realDatesOnly(encode: Encoder<string>, counters: Counters): Encoder<string> {
  const print = printOf(encode)
  return printing((out, text) => {
    if (isRealDate(text)) return print(out, text)
    counters.impossibleDates++
    return out.raw('null')
  })
}

/** Compiles the value table's rule for the cells of one column that are not NULL. */
export function cellEncoder(column: Column, form: ValueForm | undefined, dates: DateForm, counters: Counters): Encoder {
  if (isNumeric(column)) return numberEncoder(column, form)
  if (isTemporal(column)) {
    const format = dates.format ?? (form === 'number' ? 'epoch_millis' : undefined)
    return realDatesOnly(dateEncoder(column.kind, { ...dates, format }), counters) as Encoder
  }
  const text = textEncoder(form)
  switch (column.kind) {
    case 'json':
    case 'object':
      return (form === 'text' ? text : column.parsed ? embedParsedJson : embedJson) as Encoder
    case 'geometry':
      return (value) => (form === 'text' ? quote(geoJson(value as string)) : geoJson(value as string))
    case 'set':
      return (value) =>
        `[${setLabels(value as string)
          .map(text)
          .join(',')}]`
    case 'binary':
    case 'time':
      return asPlainString
    default:
      return text as Encoder
  }
}
