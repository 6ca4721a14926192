import type { Zone } from '../../documents/zones'
import type { Column, Value } from '../../model/table'
import { shortestFloat } from '../../util/float'
import { isLabelCertain } from '../mysql/sql/columns'

/** Gives the canonical value, or undefined if only the server can say what it is. */
export type CanalCellReader = (text: string) => Value | undefined

const MINUTE = 60_000
const DAY = 86_400_000

function integer(text: string): Value {
  const number = Number(text)
  return Number.isSafeInteger(number) ? number : text
}

/** With exactly the column's digits after the point. */
function withScale(text: string, scale = 0): string | undefined {
  const [whole, fraction = ''] = text.split('.')
  if (/[1-9]/.test(fraction.slice(scale))) return undefined
  return scale ? `${whole}.${fraction.slice(0, scale).padEnd(scale, '0')}` : whole
}

/** TiCDC prints a TIMESTAMP in its own zone, and does not say which that is. */
function inUtc(text: string, zone: Zone | undefined): string | undefined {
  if (text.startsWith('0000')) return text
  const wall = Date.parse(`${text.slice(0, 10)}T${text.slice(11, 19)}Z`)
  if (!zone || Number.isNaN(wall)) return undefined
  const offsets = new Set([zone.offsetAt(wall - DAY), zone.offsetAt(wall + DAY)])
  const instants = [...offsets].flatMap((offset) => {
    const instant = wall - offset * MINUTE
    return zone.offsetAt(instant) === offset ? [instant] : []
  })
  // When the clocks go back, an hour's wall times stand for two instants each.
  if (instants.length !== 1) return undefined
  return new Date(instants[0]!).toISOString().slice(0, 19).replace('T', ' ') + text.slice(19)
}

/** Turns canal-json's text for a column into the value that a query of the same cell gives. */
export function readerOf(column: Column, zone: Zone | undefined): CanalCellReader {
  const { scale, labels = [] } = column
  const label = (at: number): string | undefined => {
    const text = labels[at]
    return text !== undefined && isLabelCertain(column, text) ? text : undefined
  }
  switch (column.kind) {
    case 'integer':
    case 'year':
    case 'bit':
      return integer
    case 'float':
      return (text) => shortestFloat(Math.fround(Number(text)))
    case 'double':
      return Number
    case 'decimal':
    case 'datetime':
    case 'time':
      return (text) => withScale(text, scale)
    case 'timestamp':
      return (text) => {
        const utc = inUtc(text, zone)
        return utc && withScale(utc, scale)
      }
    case 'enum':
      return (text) => (text === '0' ? '' : label(Number(text) - 1))
    case 'set':
      return (text) => {
        if (!/^\d+$/.test(text)) return undefined
        const members = [...BigInt(text).toString(2)].reverse().flatMap((bit, at) => (bit === '1' ? [label(at)] : []))
        return members.includes(undefined) ? undefined : members.join()
      }
    case 'binary':
      // One code point for each byte. A vector comes as text, which a query does not give.
      return column.sqlType.startsWith('vector')
        ? () => undefined
        : (text) => Buffer.from(text, 'latin1').toString('base64')
    case 'text':
    case 'date':
    case 'json':
      return (text) => text
    case 'geometry':
    case 'object':
      return () => undefined
  }
}
