import type { Row } from '../sources/table'
import type { Field } from './fields'
import { quote } from './json-text'

/** The parts of a longer row are not left in memory until the next. */
const LONGEST_KEPT = 4096

/** Writes a row's fields as the members of a JSON object, with other text before and after them. */
export type MemberWriter = (row: Row, before?: string, after?: string) => string

/**
 * This is the engine's hottest loop. It fills one array and joins it, which gives a flat string and little garbage.
 * A string's quotes are part of the labels on either side of it.
 */
export function memberWriter(fields: readonly Field[]): MemberWriter {
  const steps = fields.map((field, place) => {
    const name = `${place === 0 ? '' : ','}${quote(field.spec.name)}:`
    const { at = -1, compute } = field
    const encode = field.at === undefined ? undefined : field.encode
    // By whether the value before is a string, and whether this one is.
    const labels = ['', '"'].flatMap((close) => ['', '"'].map((open) => [close, name, open].join('')))
    return { labels, at, compute, encode, inside: encode?.inside }
  })
  const parts = new Array<string>(steps.length * 2 + 3).fill('')
  return (row, before = '', after = '') => {
    let next = 0
    let inString = false
    parts[next++] = before
    for (const { labels, at, compute, encode, inside } of steps) {
      const value = encode ? (row[at] ?? null) : null
      const text = value === null ? undefined : inside?.(value)
      parts[next++] = labels[(inString ? 2 : 0) + (text === undefined ? 0 : 1)]!
      parts[next++] = text ?? (compute ? compute(row) : value === null ? 'null' : encode!(value))
      inString = text !== undefined
    }
    parts[next++] = inString ? '"' : ''
    parts[next] = after
    const joined = parts.join('')
    if (joined.length > LONGEST_KEPT) parts.fill('')
    return joined
  }
}
