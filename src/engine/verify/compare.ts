import { isLosslessNumber, parse, splitNumber, stringify } from 'lossless-json'
import type { Difference } from '../api/verification'
import { digestOf } from './spill'

export type FieldDifference = NonNullable<Difference['fields']>[number]

const MOST_FIELDS = 50
const LONGEST_VALUE = 2000
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?/g
const MARK = '.'

/**
 * The fields in which two documents differ. The order of keys and the spelling of a number do not count, and at the
 * top a missing field equals null: another tool may write the same document in those ways. `ignored` names top-level
 * fields.
 */
export function compareBodies(expected: string, found: string, ignored?: ReadonlySet<string>): FieldDifference[] {
  if (expected === found) return []
  const differences: FieldDifference[] = []
  const visit = (path: string, left: unknown, right: unknown, depth: number): void => {
    if (differences.length >= MOST_FIELDS) return
    if (isObject(left) && isObject(right)) {
      for (const key of new Set([...Object.keys(left), ...Object.keys(right)])) {
        if (depth === 0 && ignored?.has(key.slice(MARK.length))) continue
        const [a, b] = [left[key], right[key]]
        if (depth > 0 || (a ?? b ?? null) !== null)
          visit(depth === 0 ? key.slice(MARK.length) : path + key, a, b, depth + 1)
      }
    } else if (Array.isArray(left) && Array.isArray(right) && left.length === right.length) {
      left.forEach((item, at) => visit(`${path}[${at}]`, item, right[at], depth + 1))
    } else if (!sameScalar(left, right)) {
      differences.push({ path, expected: show(left), found: show(right) })
    }
  }
  visit('', read(expected), read(found), 0)
  return differences
}

/** A key such as `__proto__` would not survive parsing, so every key gets a mark. */
function read(body: string): unknown {
  const marked = body.replace(STRING, (text: string, colon?: string) =>
    colon ? `"${MARK}${text.slice(1)}` : shortened(text),
  )
  return parse(marked, null, { onDuplicateKey: ({ newValue }) => newValue })
}

/** The parser takes a string a character at a time, and only a long one's start is shown. A digest stands for the rest. */
function shortened(text: string): string {
  if (text.length <= LONGEST_VALUE) return text
  const value = JSON.parse(text) as string
  return JSON.stringify(
    value.length > LONGEST_VALUE ? value.slice(0, LONGEST_VALUE) + digestOf(JSON.stringify(value)) : value,
  )
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !isLosslessNumber(value)
}

function sameScalar(left: unknown, right: unknown): boolean {
  if (!isLosslessNumber(left) || !isLosslessNumber(right)) return left === right
  const [a, b] = [splitNumber(left.value), splitNumber(right.value)]
  return a.digits === b.digits && (a.digits === '0' || (a.sign === b.sign && a.exponent === b.exponent))
}

function show(value: unknown): string | undefined {
  const text = stringify(value)?.replace(STRING, (key: string, colon?: string) => (colon ? `"${key.slice(2)}` : key))
  return text !== undefined && text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text
}
