import { endOfString, endOfValue, unquote } from '../../documents/json-spans'
import { quote } from '../../documents/json-text'
import { propertyAt } from '../../task/mapping'
import { type Mapping, type Property, typeOf, WHOLE_JSON_TYPES } from './property'

/**
 * No field type takes every JSON value. Where the server refuses a document for one, the field gets a stand-in, and the
 * member as it was goes under `original` in this object, from where a read puts it back.
 */
export const ASIDE = '_millrace'

const HEAD = `{"${ASIDE}":`
const HEAD_BYTES = Buffer.from(HEAD)
/** Lucene's limit on a term, less room for the path that shares the term with the value. */
const LONGEST_LEAF_BYTES = 30_000
const LONGEST_KEY = 600
const REPEATED_POINT = /(\[[^[\]]+\])(?:,\1)+/g

interface JsonPart {
  /** Undefined in an array. */
  key?: string
  start: number
  end: number
}

function afterSpace(json: string, at: number): number {
  while (json.charCodeAt(at) <= 0x20) at++
  return at
}

/** Where the members of an object, or the elements of an array, are. */
function partsOf(json: string): JsonPart[] {
  const parts: JsonPart[] = []
  const opening = afterSpace(json, 0)
  if (json[opening] !== '{' && json[opening] !== '[') return parts
  for (let at = afterSpace(json, opening + 1); json[at] !== '}' && json[at] !== ']' && at < json.length;) {
    const keyEnd = json[opening] === '{' ? endOfString(json, at) : undefined
    const start = keyEnd ? afterSpace(json, json.indexOf(':', keyEnd) + 1) : at
    const end = endOfValue(json, start)
    parts.push({ key: keyEnd ? unquote(json.slice(at, keyEnd)) : undefined, start, end })
    at = afterSpace(json, end)
    if (json[at] === ',') at = afterSpace(json, at + 1)
  }
  return parts
}

function mapParts(json: string, change: (text: string, key?: string) => string): string {
  let [result, at] = ['', 0]
  for (const { key, start, end } of partsOf(json)) {
    result += json.slice(at, start) + change(json.slice(start, end), key)
    at = end
  }
  return result + json.slice(at)
}

/** The first character of each value that the server would give the field: an array stands for its elements. */
function* openingsOf(json: string): Generator<string> {
  if (json[0] !== '[') return yield json[0]!
  for (const { start, end } of partsOf(json)) yield* openingsOf(json.slice(start, end))
}

/** With null for each value that is too long, or whose key no server indexes. `limited` fields skip long values. */
function withoutBadLeaves(json: string, limited: boolean): string {
  if (json[0] === '"') return !limited && Buffer.byteLength(json) > LONGEST_LEAF_BYTES ? 'null' : json
  return mapParts(json, (text, key = '') =>
    key.includes('\0') || key.length > LONGEST_KEY ? 'null' : withoutBadLeaves(text, limited),
  )
}

/** `shapes` only mends geometry, `fitted` gives JSON the shape of its field too, and `bare` leaves JSON out. */
export type FallbackLevel = 'shapes' | 'fitted' | 'bare'

/** The stand-ins of one index, by its mapping. */
export class FallbackValues {
  /** The server skips an invalid shape without a word, so shapes are mended before the first attempt. */
  readonly mendsShapes: boolean
  private readonly fields: Map<string, Property | undefined>

  constructor(mapping: Mapping) {
    const loose = mapping._meta?.millrace_fields?.loose ?? []
    this.fields = new Map(loose.map((path) => [path, propertyAt(mapping, path)]))
    this.mendsShapes = [...this.fields.values()].some((property) => property?.type === 'geo_shape')
  }

  /** Whether the first value has yet to give one of the fields its type. */
  get undecided(): boolean {
    return [...this.fields.values()].includes(undefined)
  }

  /** The body itself if nothing has to change. */
  of(body: string, attempt: FallbackLevel): string {
    if (attempt === 'shapes' && body.search(REPEATED_POINT) < 0) return body
    const lost = new Set<string>()
    const visit = (json: string, path: string): string => {
      if (this.fields.has(path)) return this.standIn(json, path, attempt, lost)
      if (![...this.fields.keys()].some((field) => field.startsWith(`${path}.`))) return json
      return mapParts(json, (text, key) => visit(text, key === undefined ? path : `${path}.${key}`))
    }
    const originals: string[] = []
    const changed = mapParts(body, (text, key) => {
      const standIn = visit(text, key!)
      if (standIn !== text) originals.push(`${quote(key!)}:${text}`)
      return standIn
    })
    if (originals.length === 0) return body
    return `${HEAD}{"original":{${originals.join(',')}},"unsearchable":${JSON.stringify([...lost])}},${changed.slice(1)}`
  }

  private standIn(json: string, path: string, attempt: FallbackLevel, lost: Set<string>): string {
    const property = this.fields.get(path)
    // MySQL lets a ring repeat a point. It is the same shape without.
    if (property?.type === 'geo_shape') return json.includes('Polygon') ? json.replace(REPEATED_POINT, '$1') : json
    if (attempt === 'shapes' || json.trim() === 'null') return json
    // Text takes whatever has been fitted to it, so another field is to blame.
    if (attempt === 'bare' && property?.type !== 'text') {
      lost.add(path)
      return 'null'
    }
    if (!property) return json
    const openings = [...openingsOf(json)]
    if (!WHOLE_JSON_TYPES.includes(typeOf(property))) return openings.includes('{') ? quote(json) : json
    const short = withoutBadLeaves(json, property.ignore_above !== undefined)
    if (short !== json) lost.add(path)
    return openings.every((opening) => opening === '{' || opening === 'n') ? short : `{"value":${short}}`
  }
}

/** The document as the engine made it. */
export function withOriginals<Body extends string | Uint8Array>(body: Body): Body | string {
  const marked = typeof body === 'string' ? body.startsWith(HEAD) : HEAD_BYTES.equals(body.subarray(0, HEAD.length))
  if (!marked) return body
  const text = typeof body === 'string' ? body : Buffer.from(body).toString()
  const end = endOfValue(text, HEAD.length)
  const aside = text.slice(HEAD.length, end)
  const held = partsOf(aside).find(({ key }) => key === 'original')
  if (!held) return body
  const original = aside.slice(held.start, held.end)
  const members = new Map(partsOf(original).map(({ key, start, end }) => [key, original.slice(start, end)]))
  return mapParts(`{${text.slice(end + 1)}`, (json, key) => members.get(key) ?? json)
}
