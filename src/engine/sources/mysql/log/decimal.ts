import { cellPrinter, type Printer } from '../../../documents/printer'
import type { ByteReader } from './byte-reader'

/** The bytes that hold so many digits. A full group has nine. */
const GROUP_BYTES = [0, 1, 1, 2, 2, 3, 3, 4, 4, 4]

/** The sign is the first bit of the number's first group. */
function readGroup(cursor: ByteReader, digits: number, negative: boolean, numberAt: number): number {
  let value = 0
  for (let at = cursor.skip(GROUP_BYTES[digits]!); at < cursor.at; at++) {
    value = (value << 8) | (cursor.buffer[at]! ^ (negative ? 0xff : 0) ^ (at === numberAt ? 0x80 : 0))
  }
  return value
}

/** The digits are stored in big-endian groups outward from the point, all bits inverted if the number is negative. */
export function printDecimal(out: Printer, cursor: ByteReader, precision: number, scale: number): Printer {
  const start = cursor.at
  const negative = cursor.buffer[start]! < 0x80
  if (negative) out.raw('-')
  let begun = false
  for (let left = precision - scale; left > 0;) {
    const digits = left % 9 || 9
    const value = readGroup(cursor, digits, negative, start)
    if (begun || value) out.digits(value, begun ? 9 : 1)
    begun ||= value > 0
    left -= digits
  }
  if (!begun) out.raw('0')
  if (scale) out.raw('.')
  for (let left = scale; left > 0; left -= 9) {
    const digits = Math.min(left, 9)
    out.digits(readGroup(cursor, digits, negative, start), digits)
  }
  return out
}

export function readDecimal(cursor: ByteReader, precision: number, scale: number): string {
  return printDecimal(cellPrinter.begin(), cursor, precision, scale).text()
}
