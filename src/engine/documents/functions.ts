import { createHash, createHmac } from 'node:crypto'
import { calculate, compareNumbers, doubleOf, round } from './arithmetic'
import { isRecord, memberOf, numberOf, parseJson, textOf, type Datum } from './datum'
import { FREE_SIZE, sizeOf } from './result-size'
import { characterCount, characterSlice, cut, indexOf, replaced, reversed, stripHtml } from './text'

/** What an expression gives, as far as its mapping needs to know. Of `any`, only the values can tell. */
export type ResultType = 'text' | 'texts' | 'integer' | 'double' | 'boolean' | 'any'

export interface FunctionHelp {
  name: string
  /** Optional parameters end in `?`, and a repeated one starts with `...`. */
  signature: string
  help: string
}

export interface FunctionDefinition extends FunctionHelp {
  least: number
  most: number
  result: ResultType | ((given: readonly ResultType[]) => ResultType)
  /** Otherwise a null first argument gives null without a call. */
  takesNull: boolean
  /** Given a list of texts, it changes each of them. */
  byItem?: boolean
  /** How long the result would be, where that can be many times the length of the arguments. */
  size?(...values: Datum[]): number
  call(...values: Datum[]): Datum
}

/** The type that holds values of all these types. */
export function commonType(types: readonly ResultType[]): ResultType {
  if (types.every((type) => type === types[0])) return types[0] ?? 'any'
  return types.every((type) => type === 'integer' || type === 'double') ? 'double' : 'any'
}

function define(
  signature: string,
  help: string,
  result: FunctionDefinition['result'],
  call: FunctionDefinition['call'],
): FunctionDefinition {
  const [name = '', ...parameters] = signature.split(/[(), ]+/).filter(Boolean)
  const least = parameters.filter((parameter) => !parameter.endsWith('?')).length
  const most = signature.includes('...') ? Infinity : parameters.length
  const takesNull = ['concat', 'concat_ws', 'default', 'empty'].includes(name)
  return { name, signature, help, least, most, result, takesNull, size: SIZES[name], call }
}

function onText(signature: string, help: string, call: (text: string, ...rest: Datum[]) => Datum): FunctionDefinition {
  return define(signature, help, 'text', (value, ...rest) => call(textOf(value), ...rest))
}

function onEachText(...definition: Parameters<typeof onText>): FunctionDefinition {
  return { ...onText(...definition), byItem: true }
}

const whole = (datum: Datum): number => Math.trunc(doubleOf(numberOf(datum)))
const digest = (algorithm: string, text: string): string => createHash(algorithm).update(text).digest('hex')
const elementType = ([type]: readonly ResultType[]): ResultType => (type === 'any' ? 'any' : 'text')
const listOf = (datum: Datum): Datum[] => (Array.isArray(datum) ? datum : [datum])
const split = (text: string, on: Datum): string[] => (on === '' ? [...text] : text === '' ? [] : cut(text, textOf(on)))

function slice(value: Datum, start: Datum, length: Datum = null): Datum {
  const items = Array.isArray(value) ? value : textOf(value)
  const count = typeof items === 'string' ? characterCount(items) : items.length
  const first = whole(start)
  const from = first < 0 ? Math.max(0, count + first) : first
  const to = length === null ? count : from + Math.max(0, whole(length))
  return typeof items === 'string' ? characterSlice(items, from, to) : items.slice(from, to)
}

function pairsOf(text: string, between: Datum = ';', assign: Datum = ':'): Map<string, string> {
  const pairs = new Map<string, string>()
  const sign = textOf(assign)
  for (const pair of split(text, between)) {
    const at = indexOf(pair, sign)
    if (at >= 0) pairs.set(pair.slice(0, at).trim(), pair.slice(at + sign.length).trim())
  }
  return pairs
}

function mask(text: string, first: Datum = 0, last: Datum = 0, symbol: Datum = '*'): string {
  const count = characterCount(text)
  const start = Math.max(0, whole(first))
  const end = count - Math.max(0, whole(last))
  // A value too short to hide anything of is hidden whole.
  if (start >= end) return textOf(symbol).repeat(count)
  return characterSlice(text, 0, start) + textOf(symbol).repeat(end - start) + characterSlice(text, end, count)
}

function replacedSize(value: Datum, old: Datum, replacement: Datum): number {
  const [text, sought] = [textOf(value), textOf(old)]
  const growth = Math.max(0, textOf(replacement).length - sought.length)
  const atMost = text.length + (text.length + 1) * growth
  if (atMost <= FREE_SIZE || growth === 0 || sought === '') return atMost
  return text.length + (cut(text, sought).length - 1) * growth
}

const joinedSize = (parts: Datum[], separator: Datum): number =>
  sizeOf(parts) - parts.length + Math.max(0, parts.length - 1) * sizeOf(separator)

/** The functions that repeat an argument, and so have to be stopped before they make too long a result. */
const SIZES: Record<string, FunctionDefinition['size']> = {
  concat_ws: (separator, ...values) => joinedSize(values, separator),
  join: (list, separator = '') => joinedSize(listOf(list), separator),
  mask: (text, _first, _last, symbol = '*') => sizeOf(text) * sizeOf(symbol),
  replace: replacedSize,
}

const FUNCTIONS: FunctionDefinition[] = [
  define('concat(...values)', 'Joins values as text. Null counts as empty.', 'text', (...values) =>
    values.reduce<string>((text, value) => text + textOf(value), ''),
  ),
  define('concat_ws(separator, ...values)', 'Joins the values that are not null.', 'text', (separator, ...values) =>
    values.flatMap((value) => (value === null ? [] : textOf(value))).join(textOf(separator)),
  ),
  define('json_key(json, ...keys)', 'A member of a JSON value; more keys go deeper.', 'any', (json, ...keys) =>
    keys.reduce(memberOf, json),
  ),
  define('split(text, separator?)', 'Cuts text into an array. Default separator: a comma.', 'texts', (text, on = ',') =>
    split(textOf(text), on),
  ),
  define(
    'items(value, separator?)',
    'Cuts text into an array, without spaces around the items and without empty ones.',
    'texts',
    (value, on = ',') =>
      (Array.isArray(value) ? value.map(textOf) : split(textOf(value), on)).map((item) => item.trim()).filter(Boolean),
  ),
  define(
    'key_value(text, key, between?, assign?, within?)',
    'The value of a key in text such as a:1,2;b:3. With `within`, an array.',
    (given) => (given.length > 4 ? 'texts' : 'text'),
    (text, key, between, assign, within = null) => {
      const value = pairsOf(textOf(text), between, assign).get(textOf(key))
      return value === undefined ? null : within === null ? value : split(value, within)
    },
  ),
  define(
    'keys(value, between?, assign?)',
    'The keys of key-value text or a JSON object.',
    'texts',
    (value, ...signs) => {
      const holder = typeof value === 'string' ? parseJson(value) : value
      return isRecord(holder) ? Object.keys(holder) : [...pairsOf(textOf(value), ...signs).keys()]
    },
  ),
  onEachText('strip_html(html)', 'The text of HTML, without tags, scripts and styles.', stripHtml),
  onText(
    'hash(value, salt?)',
    'SHA-256 in hex; with a salt, its HMAC. A saved salt is hidden, so keep a copy.',
    (text, salt = null) =>
      salt === null ? digest('sha256', text) : createHmac('sha256', textOf(salt)).update(text).digest('hex'),
  ),
  onText('md5(value)', 'MD5 in hex, as for salting a row key.', (text) => digest('md5', text)),
  onText('mask(value, first?, last?, symbol?)', 'Hides all but the first and last few characters.', mask),
  onEachText('lower(text)', 'In lower case.', (text) => text.toLowerCase()),
  onEachText('upper(text)', 'In upper case.', (text) => text.toUpperCase()),
  onEachText('capitalize(text)', 'With a capital first letter.', (text) =>
    text.replace(/^./u, (one) => one.toUpperCase()),
  ),
  onEachText('trim(text)', 'Without white space at either end.', (text) => text.trim()),
  onText('reverse(text)', 'Backwards.', reversed),
  onEachText('replace(text, old, new)', 'Replaces every occurrence, literally.', (text, old, replacement) =>
    replaced(text, textOf(old), textOf(replacement)),
  ),
  onEachText('pad(value, width, symbol?)', 'Fills on the left, with zeros by default.', (text, width, symbol = '0') =>
    text.padStart(Math.min(whole(width), 1000), textOf(symbol)),
  ),
  define(
    'slice(value, start, length?)',
    'A part of text or an array, counted from 0.',
    ([type]) => (type === 'texts' || type === 'any' ? type : 'text'),
    slice,
  ),
  define('join(array, separator?)', 'Joins an array as text.', 'text', (list, separator = '') =>
    listOf(list).map(textOf).join(textOf(separator)),
  ),
  define(
    'first(value)',
    'The first element or character.',
    elementType,
    (value) => listOf(slice(value, 0, 1))[0] ?? null,
  ),
  define('last(value)', 'The last element or character.', elementType, (value) => listOf(slice(value, -1))[0] ?? null),
  define('length(value)', 'The number of elements or characters.', 'integer', (value) =>
    Array.isArray(value) ? value.length : characterCount(textOf(value)),
  ),
  define(
    'default(value, ...fallbacks)',
    'The first that is not null.',
    commonType,
    (...values) => values.find((value) => value !== null) ?? null,
  ),
  define('empty(value)', 'Whether it is null, empty text or an empty array.', 'boolean', (value) =>
    Array.isArray(value) ? value.length === 0 : textOf(value) === '',
  ),
  define('number(value)', 'Text as a number.', 'double', numberOf),
  define(
    'abs(number)',
    'Without its sign.',
    ([type]) => (type === 'integer' ? type : 'double'),
    (value) => calculate('*', numberOf(value), compareNumbers(numberOf(value), 0) < 0 ? -1 : 1),
  ),
  define(
    'round(number, places?)',
    'Rounds; halves go away from zero.',
    (given) => (given.length > 1 ? 'double' : 'integer'),
    (value, places = 0) => round(numberOf(value), Math.max(0, whole(places))),
  ),
]

/** Jtwig's and SQL's names, and those of PolarDB's plug-ins. */
const ALIASES = {
  concatenate: 'concat',
  substring: 'slice',
  striptags: 'strip_html',
  coalesce: 'default',
  sha256: 'hash',
  jsonkeyvalueextractor: 'json_key',
  multivaluespliter: 'split',
  keyvalueextractor: 'key_value',
  stringcatenateextractor: 'concat_ws',
  htmltagremover: 'strip_html',
}

const byName = new Map(FUNCTIONS.map((entry) => [entry.name, entry]))
const aliases = new Map(Object.entries(ALIASES))

export function functionNamed(name: string): FunctionDefinition | undefined {
  const folded = name.toLowerCase()
  return byName.get(aliases.get(folded) ?? folded)
}

export const EXPRESSION_FUNCTIONS: FunctionHelp[] = FUNCTIONS.map(({ name, signature, help }) => ({
  name,
  signature,
  help,
}))
