import type { Row } from '../model/table'
import type { Field } from './fields'
import { quote } from './json-text'
import { documentPrinter, printOf, unitsOf } from './printer'

/** Writes a row's fields as the members of a JSON object, with other text before and after them. */
export type MemberWriter = (row: Row, before?: string, after?: string) => string

/** This is the engine's hottest loop. */
export function memberWriter(fields: readonly Field[]): MemberWriter {
  const steps = fields.map((field, place) => {
    const label = unitsOf(`${place === 0 ? '' : ','}${quote(field.spec.name)}:`)
    const print = field.at === undefined ? undefined : printOf(field.encode)
    const { at = -1, compute } = field
    return { label, at, compute, print }
  })
  return (row, before = '', after = '') => {
    const out = documentPrinter.begin().raw(before)
    for (const { label, at, compute, print } of steps) {
      out.fixed(label)
      const value = print ? (row[at] ?? null) : null
      if (value === null) out.raw(compute ? compute(row) : 'null')
      else print!(out, value)
    }
    return out.raw(after).text()
  }
}
