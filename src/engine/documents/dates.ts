import type { ColumnKind } from '../model/table'
import { compilePattern, offsetText, type Moment } from './date-patterns'
import { quote } from './json-text'
import { printing, type Encoder } from './printer'
import { within } from './rule-error'
import { zoneOf } from './zones'

const MINUTE = 60_000
const DAYS_IN_MONTH = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]

export interface DateForm {
  /** As `effectiveFormat` gives it. */
  format?: string
  /** The field's own zone. */
  timeZone?: string
  /** The task's zone, which places wall times and leaves instants in UTC. */
  wallZone?: string
}

function twoDigits(text: string, at: number): number {
  return text.charCodeAt(at) * 10 + text.charCodeAt(at + 1) - 528
}

/** Whether a canonical date or time names a day of the calendar. */
export function isRealDate(text: string): boolean {
  const month = twoDigits(text, 5)
  const day = twoDigits(text, 8)
  if (day >= 1 && day <= (DAYS_IN_MONTH[month] ?? 0)) return true
  const year = Number(text.slice(0, 4))
  return month === 2 && day === 29 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0)
}

function wallMillis(wall: string): number {
  return Date.parse(`${wall.slice(0, 10)}T${wall.slice(11, 19)}Z`)
}

function momentReader(kind: ColumnKind, zoneName: string | undefined): (text: string) => Moment {
  const zone = zoneName === undefined ? undefined : within(['timeZone'], () => zoneOf(zoneName))
  return (text) => {
    const wall = text.length > 10 ? text.slice(0, 19) : `${text} 00:00:00`
    const fraction = text.slice(20)
    if (!zone) return { wall, fraction, offset: 0 }
    const millis = wallMillis(wall)
    if (kind !== 'timestamp') return { wall, fraction, offset: zone.offsetOfWall(millis) }
    const offset = zone.offsetAt(millis)
    return { wall: new Date(millis + offset * MINUTE).toISOString().slice(0, 19).replace('T', ' '), fraction, offset }
  }
}

/** Writes a real date, in canonical form, as JSON text. */
export function dateEncoder(kind: ColumnKind, { format, timeZone, wallZone }: DateForm): Encoder<string> {
  const zone = timeZone ?? (kind === 'datetime' || (kind === 'date' && format) ? wallZone : undefined)
  if (!format && !zone) {
    if (kind === 'date') return printing((out, text) => out.quoted(text))
    const end = kind === 'timestamp' ? 'Z"' : '"'
    return printing((out, text) => out.raw('"').raw(text, 0, 10).raw('T').raw(text, 11).raw(end))
  }
  const read = momentReader(kind, zone)
  if (format === 'epoch_millis' || format === 'epoch_second') {
    return (text) => {
      const { wall, fraction, offset } = read(text)
      const millis = wallMillis(wall) - offset * MINUTE
      return String(format === 'epoch_second' ? millis / 1000 : millis + Number(fraction.padEnd(3, '0').slice(0, 3)))
    }
  }
  if (format) {
    const print = within(['format'], () => compilePattern(format))
    return (text) => quote(print(read(text)))
  }
  return (text) => {
    const { wall, fraction, offset } = read(text)
    return `"${wall.slice(0, 10)}T${wall.slice(11)}${fraction && `.${fraction}`}${offsetText(offset, ':')}"`
  }
}
