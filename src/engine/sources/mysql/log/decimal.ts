import type { Cursor } from './cursor'

/** The bytes that hold so many digits. A full group has nine. */
const GROUP_BYTES = [0, 1, 1, 2, 2, 3, 3, 4, 4, 4]
const RANGES = [1, 2 ** 8, 2 ** 16, 2 ** 24, 2 ** 32]

/** The digits are stored in big-endian groups outward from the point, all bits inverted if the number is negative. */
export function readDecimal(cursor: Cursor, precision: number, scale: number): string {
  const negative = cursor.buffer[cursor.at]! < 0x80
  let first = true
  const group = (digits: number): number => {
    const bytes = GROUP_BYTES[digits]!
    let value = cursor.uintBE(bytes)
    if (negative) value = RANGES[bytes]! - 1 - value
    if (first) value -= RANGES[bytes]! / 2
    first = false
    return value
  }
  let whole = ''
  for (let left = precision - scale; left > 0;) {
    const digits = left % 9 || 9
    const value = group(digits)
    whole = whole ? whole + String(value).padStart(9, '0') : value ? String(value) : ''
    left -= digits
  }
  let fraction = ''
  for (let left = scale; left > 0; left -= 9) {
    const digits = Math.min(left, 9)
    fraction += String(group(digits)).padStart(digits, '0')
  }
  return (negative ? '-' : '') + (whole || '0') + (scale ? `.${fraction}` : '')
}
