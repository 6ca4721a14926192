import { MillraceError } from '../errors'
import type { Row } from '../model/table'
import { textOf, type Datum } from './datum'

/** In UTF-16 units. Every value inside an expression may be this long, whatever the row. */
export const FREE_SIZE = 100_000
const TIMES_THE_INPUT = 10

/** Throws `transform-failed` if a value of this size is more than an expression may make of this row. */
export type SizeCheck = (size: number, row: Row) => void

/** `inputs` are the places of the columns that the expression reads. */
export function sizeCheck(inputs: ReadonlySet<number>): SizeCheck {
  return (size, row) => {
    if (size <= FREE_SIZE) return
    let read = 0
    for (const at of inputs) read += row[at]?.toString().length ?? 0
    if (size <= FREE_SIZE + TIMES_THE_INPUT * read) return
    throw new MillraceError(
      'transform-failed',
      'An expression would make a value longer than 100,000 characters plus ten times the columns that it reads.',
      { remedy: 'Make the expression repeat less text, or use custom code.' },
    )
  }
}

/** The length of a text, or of an array's elements with one more for each. */
export function sizeOf(datum: Datum): number {
  if (!Array.isArray(datum)) return textOf(datum).length
  return datum.reduce<number>((size, element) => size + sizeOf(element), datum.length)
}
