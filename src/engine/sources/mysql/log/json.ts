import { cellPrinter, type Printer } from '../../../documents/printer'
import { ByteReader } from './byte-reader'
import { printDecimal } from './decimal'
import { packedClock, packedDatetime, packedDay } from './temporal'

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
export function readJson(cursor: ByteReader, bytes: number, pointZero: boolean): string | undefined {
  if (bytes === 0) return 'null'
  const start = cursor.skip(bytes)
  const stored = new ByteReader(cursor.buffer, start, cursor.at)
  try {
    return value(cellPrinter.begin(), stored, stored.uint(1), pointZero).text()
  } catch (error) {
    if (error instanceof Unprintable) return undefined
    throw error
  }
}

function value(out: Printer, stored: ByteReader, type: number, pointZero: boolean): Printer {
  if (type <= TYPE.largeArray) return container(out, stored, type, pointZero)
  const { buffer } = stored
  switch (type) {
    case TYPE.literal:
      return out.raw(LITERALS[stored.uint(1)]!)
    case TYPE.int16:
      return out.number(buffer.readInt16LE(stored.skip(2)))
    case TYPE.uint16:
      return out.number(stored.uint(2))
    case TYPE.int32:
      return out.number(buffer.readInt32LE(stored.skip(4)))
    case TYPE.uint32:
      return out.number(stored.uint(4))
    case TYPE.int64:
      return out.raw(String(buffer.readBigInt64LE(stored.skip(8))))
    case TYPE.uint64:
      return out.raw(String(buffer.readBigUInt64LE(stored.skip(8))))
    case DOUBLE:
      return out.raw(doubleText(buffer.readDoubleLE(stored.skip(8)), pointZero))
    case STRING:
      return out.quotedBytes(buffer, stored.skip(sizeAt(stored)), stored.at)
    default:
      return opaque(out, stored.uint(1), stored.bytes(sizeAt(stored)))
  }
}

/** A count and a size, a table of keys, a table of values, then the data. Offsets count from its start. */
function container(out: Printer, stored: ByteReader, kind: number, pointZero: boolean): Printer {
  const isObject = kind < 2
  const width = kind & 1 ? 4 : 2
  const base = stored.at
  const count = stored.uint(width)
  const keys = base + 2 * width
  const values = keys + (isObject ? count * (width + 2) : 0)
  out.raw(isObject ? '{' : '[')
  for (let i = 0; i < count; i++) {
    if (i) out.raw(', ')
    if (isObject) {
      const start = base + stored.to(keys + i * (width + 2)).uint(width)
      const length = stored.uint(2)
      out.quotedBytes(stored.buffer, stored.to(start).skip(length), stored.at).raw(': ')
    }
    const type = stored.to(values + i * (width + 1)).uint(1)
    const inline = type >= TYPE.literal && type <= (width === 4 ? TYPE.uint32 : TYPE.uint16)
    value(out, inline ? stored : stored.to(base + stored.uint(width)), type, pointZero)
  }
  return out.raw(isObject ? '}' : ']')
}

/** A length that has seven bits in each byte. */
function sizeAt(cursor: ByteReader): number {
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
function opaque(out: Printer, type: number, bytes: Buffer): Printer {
  if (type === OPAQUE.decimal) return printDecimal(out, new ByteReader(bytes, 2), bytes[0]!, bytes[1]!)
  if (!Object.values(OPAQUE).includes(type)) throw new Unprintable()
  const signed = bytes.readBigInt64LE()
  const size = signed < 0 ? -signed : signed
  const bits = Number(size >> 24n)
  out.raw(signed < 0 ? '"-' : '"')
  if (type === OPAQUE.date) return packedDay(out, bits).raw('"')
  const whole = type === OPAQUE.time ? packedClock(out, bits) : packedDatetime(out, bits)
  return whole
    .raw('.')
    .digits(Number(size & 0xffffffn), 6)
    .raw('"')
}
