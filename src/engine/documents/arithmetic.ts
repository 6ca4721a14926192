import { compareNumber, LosslessNumber } from 'lossless-json'
import { MillraceError } from '../errors'
import { type BigDecimal, decimalText, parseDecimal } from '../util/decimal'
import type { Numeric } from './datum'

const MOST_DIGITS = 1000

/** Exact arithmetic takes more than linear time, so it is given only numbers of a limited length. */
export function ofUsableLength(digits: string): string {
  if (digits.length <= MOST_DIGITS) return digits
  throw new MillraceError('transform-failed', 'An expression needs a number of at most 1,000 digits.')
}

/** Undefined for a number in exponent form, which is approximate anyway. */
function decimalOf(value: Numeric): BigDecimal | undefined {
  const text = ofUsableLength(value.toString())
  return /e/i.test(text) ? undefined : parseDecimal(text)
}

const exact = (unscaled: bigint, scale: number): LosslessNumber => new LosslessNumber(decimalText({ unscaled, scale }))

const rescale = ({ unscaled, scale }: BigDecimal, to: number): bigint => unscaled * 10n ** BigInt(to - scale)

export function doubleOf(value: Numeric): number {
  return typeof value === 'number' ? value : Number(value.value)
}

export type Operator = '+' | '-' | '*' | '/' | '%'

function approximate(operator: Operator, a: number, b: number): number {
  return operator === '+'
    ? a + b
    : operator === '-'
      ? a - b
      : operator === '*'
        ? a * b
        : operator === '/'
          ? a / b
          : a % b
}

/** Exact but for division, so that prices and 64-bit keys keep their digits. Dividing by zero gives null, as in SQL. */
export function calculate(operator: Operator, left: Numeric, right: Numeric): Numeric | null {
  const rough = approximate(operator, doubleOf(left), doubleOf(right))
  if (!Number.isFinite(rough)) return null
  if (operator === '/' || [left, right, rough].every(Number.isSafeInteger)) return rough
  const a = decimalOf(left)
  const b = decimalOf(right)
  if (!a || !b) return rough
  if (operator === '*') return exact(a.unscaled * b.unscaled, a.scale + b.scale)
  const scale = Math.max(a.scale, b.scale)
  const x = rescale(a, scale)
  const y = rescale(b, scale)
  return exact(operator === '+' ? x + y : operator === '-' ? x - y : x % y, scale)
}

/** Halves round away from zero. */
export function round(value: Numeric, places: number): Numeric {
  const decimal = decimalOf(value)
  if (!decimal) return Number(doubleOf(value).toFixed(Math.min(places, 100)))
  if (decimal.scale <= places) return value
  const step = 10n ** BigInt(decimal.scale - places)
  return exact((decimal.unscaled + (decimal.unscaled < 0n ? -step : step) / 2n) / step, places)
}

export function compareNumbers(left: Numeric | string, right: Numeric | string): number {
  if (typeof left === 'number' && typeof right === 'number') return left - right
  return compareNumber(left.toString(), right.toString())
}
