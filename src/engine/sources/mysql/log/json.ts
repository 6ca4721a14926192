import { quote } from '../../../documents/json-text'
import { Cursor } from './cursor'
import { readDecimal } from './decimal'
import { packedClock, packedDatetime } from './temporal'

const TYPE = { largeArray: 3, literal: 4, int16: 5, uint16: 6, int32: 7, uint32: 8, int64: 9, uint64: 10 }
const DOUBLE = 11
const STRING = 12
const OPAQUE = { timestamp: 7, date: 10, time: 11, datetime: 12, decimal: 246 }
const LITERALS = ['null', 'true', 'false']

class Unprintable extends Error {}

/**
 * MySQL's binary JSON as the server prints it, or undefined where versions print it differently.
 * `pointZero` says that the server is known to print a whole double as `1.0`.
 */
export function jsonText(stored: Buffer, pointZero: boolean): string | undefined {
  const value = (type: number, at: number): string => {
    if (type <= TYPE.largeArray) return container(type < 2, type & 1 ? 4 : 2, at)
    switch (type) {
      case TYPE.literal:
        return LITERALS[stored[at]!]!
      case TYPE.int16:
        return String(stored.readInt16LE(at))
      case TYPE.uint16:
        return String(stored.readUInt16LE(at))
      case TYPE.int32:
        return String(stored.readInt32LE(at))
      case TYPE.uint32:
        return String(stored.readUInt32LE(at))
      case TYPE.int64:
        return String(stored.readBigInt64LE(at))
      case TYPE.uint64:
        return String(stored.readBigUInt64LE(at))
      case DOUBLE:
        return doubleText(stored.readDoubleLE(at), pointZero)
      case STRING: {
        const cursor = new Cursor(stored, at)
        return quote(cursor.text(sizeAt(cursor)))
      }
      default: {
        const cursor = new Cursor(stored, at + 1)
        return opaqueText(stored[at]!, cursor.bytes(sizeAt(cursor)))
      }
    }
  }

  // A count and a size, a table of keys, a table of values, then the data. Offsets count from `base`.
  const container = (isObject: boolean, width: number, base: number): string => {
    const count = stored.readUIntLE(base, width)
    const keys = base + 2 * width
    const values = keys + (isObject ? count * (width + 2) : 0)
    let text = ''
    for (let i = 0; i < count; i++) {
      if (i) text += ', '
      if (isObject) {
        const start = base + stored.readUIntLE(keys + i * (width + 2), width)
        const length = stored.readUInt16LE(keys + i * (width + 2) + width)
        text += `${quote(new Cursor(stored, start).text(length))}: `
      }
      const entry = values + i * (width + 1)
      const type = stored[entry]!
      const inline = type >= TYPE.literal && type <= (width === 4 ? TYPE.uint32 : TYPE.uint16)
      text += value(type, inline ? entry + 1 : base + stored.readUIntLE(entry + 1, width))
    }
    return isObject ? `{${text}}` : `[${text}]`
  }

  try {
    return stored.length ? value(stored[0]!, 1) : 'null'
  } catch (error) {
    if (error instanceof Unprintable) return undefined
    throw error
  }
}

/** A length that has seven bits in each byte. */
function sizeAt(cursor: Cursor): number {
  let length = 0
  for (let unit = 1, byte = 0x80; byte & 0x80; unit *= 128) length += ((byte = cursor.uint(1)) & 0x7f) * unit
  return length
}

function doubleText(number: number, pointZero: boolean): string {
  const [mantissa, power] = Math.abs(number).toExponential().split('e') as [string, string]
  const sign = number < 0 || Object.is(number, -0) ? '-' : ''
  const digits = mantissa.replace('.', '')
  const point = Number(power) + 1
  if (point < -14 || (point > 15 && digits.length <= point)) return `${sign}${mantissa}e${point - 1}`
  if (point <= 0) return `${sign}0.${'0'.repeat(-point)}${digits}`
  if (point < digits.length) return `${sign}${digits.slice(0, point)}.${digits.slice(point)}`
  if (!pointZero) throw new Unprintable()
  return `${sign}${digits.padEnd(point, '0')}.0`
}

/** A SQL value that was put into the document as it is. */
function opaqueText(type: number, bytes: Buffer): string {
  if (type === OPAQUE.decimal) return readDecimal(new Cursor(bytes, 2), bytes[0]!, bytes[1]!)
  if (!Object.values(OPAQUE).includes(type)) throw new Unprintable()
  const signed = bytes.readBigInt64LE()
  const size = signed < 0 ? -signed : signed
  const bits = Number(size >> 24n)
  const fraction = String(size & 0xffffffn).padStart(6, '0')
  if (type === OPAQUE.time) return `"${signed < 0 ? '-' : ''}${packedClock(bits)}.${fraction}"`
  return type === OPAQUE.date ? `"${packedDatetime(bits).slice(0, 10)}"` : `"${packedDatetime(bits)}.${fraction}"`
}
