import type { Value } from '../../../model/table'

/** A number where that holds every digit, else the digits. Equal integers are then identical. */
export type Integer = number | string

const SHORTEST_RUN = 4

export function isInteger(value: Value): boolean {
  return typeof value === 'number' ? Number.isSafeInteger(value) : /^(0|-?[1-9]\d{0,19})$/.test(value!)
}

export function integerOf(value: string | number): Integer {
  return typeof value === 'number' || !Number.isSafeInteger(Number(value)) ? value : Number(value)
}

/** SQL that holds where the column has one of the values. The server reads a run of neighbours in one seek. */
export function oneOf(column: string, values: readonly Integer[]): string {
  const numbers = Float64Array.from(values.filter((value) => typeof value === 'number')).sort()
  const singles = values.filter((value): value is Integer => typeof value === 'string')
  const terms: string[] = []
  for (let start = 0, end = 1; start < numbers.length; start = end++) {
    while (numbers[end] === numbers[end - 1]! + 1) end++
    if (end - start >= SHORTEST_RUN) terms.push(`${column} BETWEEN ${numbers[start]} AND ${numbers[end - 1]}`)
    else for (let at = start; at < end; at++) singles.push(numbers[at]!)
  }
  if (singles.length > 0) terms.push(`${column} IN (${singles.join(',')})`)
  return `(${terms.join(' OR ')})`
}
