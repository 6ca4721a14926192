import { cellPrinter, type Printer } from '../../../documents/printer'
import type { ByteReader } from './byte-reader'

function date(out: Printer, year: number, month: number, day: number): Printer {
  return out.digits(year, 4).raw('-').digits(month, 2).raw('-').digits(day, 2)
}

function clock(out: Printer, hour: number, minute: number, second: number): Printer {
  return out.digits(hour, 2).raw(':').digits(minute, 2).raw(':').digits(second, 2)
}

/** From bit fields: hours, then six bits each of minutes and seconds. */
export function packedClock(out: Printer, bits: number): Printer {
  return clock(out, bits >> 12, (bits >> 6) & 63, bits & 63)
}

/** From the bit fields of a whole time: year × 13 + month, five bits of day, then 17 bits of clock. */
export function packedDay(out: Printer, bits: number): Printer {
  const day = Math.floor(bits / 2 ** 17)
  return date(out, Math.floor((day >> 5) / 13), (day >> 5) % 13, day & 31)
}

export function packedDatetime(out: Printer, bits: number): Printer {
  return packedClock(packedDay(out, bits).raw(' '), bits & (2 ** 17 - 1))
}

/** Each byte holds two digits. */
function fraction(out: Printer, stored: number, scale: number): Printer {
  return scale ? out.raw('.').digits(scale & 1 ? Math.floor(stored / 10) : stored, scale) : out
}

function readFraction(cursor: ByteReader, scale: number): number {
  return scale ? cursor.uintBE((scale + 1) >> 1) : 0
}

export function readDate(cursor: ByteReader): string {
  const bits = cursor.uint(3)
  return date(cellPrinter.begin(), bits >> 9, (bits >> 5) & 15, bits & 31).text()
}

export function readDatetime(cursor: ByteReader, scale: number): string {
  return fraction(
    packedDatetime(cellPrinter.begin(), cursor.uintBE(5) - 2 ** 39),
    readFraction(cursor, scale),
    scale,
  ).text()
}

const calendar = new Date(0)

/** Nought is the zero date, unless it has a fraction. */
function instant(seconds: number, stored = 0, scale = 0): string {
  const out = cellPrinter.begin()
  calendar.setTime(seconds * 1000)
  if (seconds || stored) date(out, calendar.getUTCFullYear(), calendar.getUTCMonth() + 1, calendar.getUTCDate())
  else date(out, 0, 0, 0)
  const rest = seconds % 86400
  clock(out.raw(' '), Math.floor(rest / 3600), Math.floor(rest / 60) % 60, rest % 60)
  return fraction(out, stored, scale).text()
}

export function readTimestamp(cursor: ByteReader, scale: number): string {
  return instant(cursor.uintBE(4), readFraction(cursor, scale), scale)
}

/** The clock and its fraction are one signed number. */
export function readTime(cursor: ByteReader, scale: number): string {
  const fractionBytes = (scale + 1) >> 1
  const unit = 2 ** (8 * fractionBytes)
  const signed = cursor.uintBE(3 + fractionBytes) - 2 ** 23 * unit
  const size = Math.abs(signed)
  const out = cellPrinter.begin().raw(signed < 0 ? '-' : '')
  return fraction(packedClock(out, Math.floor(size / unit)), size % unit, scale).text()
}

// The layouts from before MySQL 5.6, which tables that were never rebuilt still have.

function decimalParts(digits: number): [number, number, number] {
  return [Math.floor(digits / 10000), Math.floor(digits / 100) % 100, digits % 100]
}

export function readOldDatetime(cursor: ByteReader): string {
  const digits = cursor.bytes(8).readUIntLE(0, 6)
  const out = date(cellPrinter.begin(), ...decimalParts(Math.floor(digits / 1e6)))
  return clock(out.raw(' '), ...decimalParts(digits % 1e6)).text()
}

export function readOldTimestamp(cursor: ByteReader): string {
  return instant(cursor.uint(4))
}

export function readOldTime(cursor: ByteReader): string {
  const digits = cursor.bytes(3).readIntLE(0, 3)
  return clock(cellPrinter.begin().raw(digits < 0 ? '-' : ''), ...decimalParts(Math.abs(digits))).text()
}
