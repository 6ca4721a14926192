import type { Cursor } from './cursor'

const TWO = Array.from({ length: 100 }, (_, n) => String(n).padStart(2, '0'))
const ZERO_DATETIME = '0000-00-00 00:00:00'

function date(year: number, month: number, day: number): string {
  return `${TWO[Math.floor(year / 100)]}${TWO[year % 100]}-${TWO[month]}-${TWO[day]}`
}

function clock(hour: number, minute: number, second: number): string {
  return `${TWO[hour] ?? hour}:${TWO[minute]}:${TWO[second]}`
}

/** From bit fields: hours, then six bits each of minutes and seconds. */
export function packedClock(bits: number): string {
  return clock(bits >> 12, (bits >> 6) & 63, bits & 63)
}

/** From bit fields: year × 13 + month, five bits of day, then 17 bits of clock. */
export function packedDatetime(bits: number): string {
  const day = Math.floor(bits / 2 ** 17)
  return `${date(Math.floor((day >> 5) / 13), (day >> 5) % 13, day & 31)} ${packedClock(bits % 2 ** 17)}`
}

/** Each byte holds two digits. */
function fractionText(stored: number, scale: number): string {
  return scale ? `.${String(scale & 1 ? Math.floor(stored / 10) : stored).padStart(scale, '0')}` : ''
}

function readFraction(cursor: Cursor, scale: number): string {
  return scale ? fractionText(cursor.uintBE((scale + 1) >> 1), scale) : ''
}

export function readDate(cursor: Cursor): string {
  const bits = cursor.uint(3)
  return date(bits >> 9, (bits >> 5) & 15, bits & 31)
}

export function readDatetime(cursor: Cursor, scale: number): string {
  return packedDatetime(cursor.uintBE(5) - 2 ** 39) + readFraction(cursor, scale)
}

let lastDay = -1
let lastDate = ''

function instant(seconds: number): string {
  const day = Math.floor(seconds / 86400)
  if (day !== lastDay) lastDate = new Date((lastDay = day) * 86400_000).toISOString().slice(0, 10)
  const rest = seconds % 86400
  return `${lastDate} ${clock(Math.floor(rest / 3600), Math.floor(rest / 60) % 60, rest % 60)}`
}

export function readTimestamp(cursor: Cursor, scale: number): string {
  const seconds = cursor.uintBE(4)
  const fraction = readFraction(cursor, scale)
  return (seconds || Number(fraction) ? instant(seconds) : ZERO_DATETIME) + fraction
}

/** The clock and its fraction are one signed number. */
export function readTime(cursor: Cursor, scale: number): string {
  const fractionBytes = (scale + 1) >> 1
  const unit = 2 ** (8 * fractionBytes)
  const signed = cursor.uintBE(3 + fractionBytes) - 2 ** 23 * unit
  const size = Math.abs(signed)
  return (signed < 0 ? '-' : '') + packedClock(Math.floor(size / unit)) + fractionText(size % unit, scale)
}

// The layouts from before MySQL 5.6, which tables that were never rebuilt still have.

function decimalParts(digits: number): [number, number, number] {
  return [Math.floor(digits / 10000), Math.floor(digits / 100) % 100, digits % 100]
}

export function readOldDatetime(cursor: Cursor): string {
  const digits = cursor.bytes(8).readUIntLE(0, 6)
  return `${date(...decimalParts(Math.floor(digits / 1e6)))} ${clock(...decimalParts(digits % 1e6))}`
}

export function readOldTimestamp(cursor: Cursor): string {
  const seconds = cursor.uint(4)
  return seconds ? instant(seconds) : ZERO_DATETIME
}

export function readOldTime(cursor: Cursor): string {
  const digits = cursor.bytes(3).readIntLE(0, 3)
  return (digits < 0 ? '-' : '') + clock(...decimalParts(Math.abs(digits)))
}
