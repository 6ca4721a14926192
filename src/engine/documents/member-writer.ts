import type { Row } from '../sources/table'
import type { Field } from './fields'
import { quote } from './json-text'
import { documentPrinter, unitsOf } from './printer'

/** Writes a row's fields as the members of a JSON object, with other text before and after them. */
export type MemberWriter = (row: Row, before?: string, after?: string) => string

/** This is the engine's hottest loop. */
export function memberWriter(fields: readonly Field[]): MemberWriter {
  const steps = fields.map((field, place) => {
    const label = unitsOf(`${place === 0 ? '' : ','}${quote(field.spec.name)}:`)
    const { at = -1, compute } = field
    const encode = field.at === undefined ? undefined : field.encode
    return { label, at, compute, encode, print: encode?.print }
  })
  return (row, before = '', after = '') => {
    const out = documentPrinter.begin().raw(before)
    for (const { label, at, compute, encode, print } of steps) {
      out.fixed(label)
      const value = encode ? (row[at] ?? null) : null
      if (value === null) out.raw(compute ? compute(row) : 'null')
      else if (print) print(out, value)
      else out.raw(encode!(value))
    }
    return out.raw(after).text()
  }
}
