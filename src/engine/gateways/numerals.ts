import { decimalText, parseDecimal } from '../util/decimal'

const SHORTEST = /^(?:0|-?[1-9]\d*(?:\.\d*[1-9])?)$/
const PADDED = /^-?[1-9]\d{0,64}\.\d{1,30}$/

/** One spelling for each number: no exponent, no leading or trailing zeros. True and false are 1 and 0. */
export function plainNumber(text: string): string | undefined {
  if (SHORTEST.test(text)) return text
  if (PADDED.test(text)) return text.slice(0, text.search(/\.?0+$/))
  if (text === 'true' || text === 'false') return text === 'true' ? '1' : '0'
  const decimal = parseDecimal(text)
  if (!decimal) return undefined
  return decimal.scale > 0 ? decimalText(decimal).replace(/\.?0+$/, '') : decimalText(decimal)
}

/** The digits of a whole number that fits a signed integer of this width. */
export function signedInteger(text: string, bits: number): string | undefined {
  const digits = plainNumber(text)
  if (digits === undefined || digits.includes('.')) return undefined
  // A decimal digit takes under 1 / 0.3 bits, so these fit for certain.
  if (digits.length < (bits - 1) * 0.3) return digits
  const value = BigInt(digits)
  return BigInt.asIntN(bits, value) === value ? digits : undefined
}

export function finiteNumber(text: string): number | undefined {
  const value = /^[+-]?\d/.test(text) ? Number(text) : NaN
  return Number.isFinite(value) ? value : undefined
}

export function truthOf(text: string): boolean | undefined {
  const digits = plainNumber(text)
  return digits === '1' ? true : digits === '0' ? false : undefined
}

/** Milliseconds since 1970, and the nanoseconds past that millisecond. */
export interface Instant {
  ms: number
  nanos: number
}

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)?)?$/

/** Reads an ISO date or time, as UTC unless it has an offset, or a number of milliseconds. */
export function parseInstant(text: string): Instant | undefined {
  const [, date, time = '00:00:00', fraction = '', zone = 'Z'] = ISO.exec(text) ?? []
  if (date === undefined) return /^-?\d{1,15}$/.test(text) ? { ms: Number(text), nanos: 0 } : undefined
  const second = Date.parse(`${date}T${time}${zone}`)
  // Date.parse moves 30 February into March.
  const day = Number(date.slice(8))
  if (Number.isNaN(second) || (day > 28 && new Date(date).getUTCDate() !== day)) return undefined
  const nanos = Number(fraction.padEnd(9, '0'))
  return { ms: second + Math.floor(nanos / 1e6), nanos: nanos % 1e6 }
}
