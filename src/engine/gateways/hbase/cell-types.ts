import type { Column } from '../../model/table'
import { decimalText, MAX_SCALE, parseDecimal } from '../../util/decimal'
import { shortestFloat } from '../../util/float'
import { finiteNumber, parseInstant, signedInteger, truthOf } from '../numerals'
import { readable } from './byte-text'

/** A way to hold a value in a cell. All but `string` and `binary` are those of HBase's Java class `Bytes`. */
export interface CellType {
  name: string
  column: Pick<Column, 'kind' | 'bits' | 'precision' | 'scale'>
  /** Undefined if the type cannot hold the value. */
  encode(text: string): string | Buffer | undefined
  /** JSON text; undefined if the bytes are not of this type. */
  decode(bytes: Buffer): string | undefined
}

function longBytes(value: bigint): Buffer {
  const bytes = Buffer.allocUnsafe(8)
  bytes.writeBigInt64BE(value)
  return bytes
}

function signedOf(bytes: Buffer): bigint {
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`))
}

function integer(name: string, size: number): CellType {
  return {
    name,
    column: { kind: 'integer', bits: size * 8 },
    encode(text) {
      const digits = signedInteger(text, size * 8)
      return digits === undefined ? undefined : longBytes(BigInt(digits)).subarray(8 - size)
    },
    decode: (bytes) => (bytes.length === size ? String(signedOf(bytes)) : undefined),
  }
}

function floating(name: 'float' | 'double', size: number): CellType {
  return {
    name,
    column: { kind: name },
    encode(text) {
      const value = finiteNumber(text)
      if (value === undefined || (size === 4 && !Number.isFinite(Math.fround(value)))) return undefined
      const bytes = Buffer.allocUnsafe(size)
      if (size === 4) bytes.writeFloatBE(value)
      else bytes.writeDoubleBE(value)
      return bytes
    },
    decode(bytes) {
      if (bytes.length !== size) return undefined
      const value = size === 4 ? shortestFloat(bytes.readFloatBE()) : bytes.readDoubleBE()
      return Number.isFinite(value) ? String(value) : `"${value}"`
    },
  }
}

const decimal: CellType = {
  name: 'decimal',
  column: { kind: 'decimal', precision: 65, scale: 30 },
  encode(text) {
    const value = parseDecimal(text)
    if (!value) return undefined
    let size = 1
    while (BigInt.asIntN(size * 8, value.unscaled) !== value.unscaled) size++
    const digits = BigInt.asUintN(size * 8, value.unscaled).toString(16)
    const bytes = Buffer.from(digits.padStart(8 + size * 2, '0'), 'hex')
    bytes.writeInt32BE(value.scale)
    return bytes
  },
  decode(bytes) {
    if (bytes.length < 5 || bytes.length > MAX_SCALE || Math.abs(bytes.readInt32BE()) > MAX_SCALE) return undefined
    return decimalText({ unscaled: signedOf(bytes.subarray(4)), scale: bytes.readInt32BE() })
  },
}

const date: CellType = {
  name: 'date',
  column: { kind: 'timestamp', scale: 3 },
  encode(text) {
    const instant = parseInstant(text)
    return instant && longBytes(BigInt(instant.ms))
  },
  decode(bytes) {
    const time = new Date(bytes.length === 8 ? Number(bytes.readBigInt64BE()) : NaN)
    return Number.isNaN(time.getTime()) ? undefined : `"${time.toISOString()}"`
  },
}

const boolean: CellType = {
  name: 'boolean',
  column: { kind: 'bit', bits: 1 },
  encode(text) {
    const truth = truthOf(text)
    return truth === undefined ? undefined : Buffer.of(truth ? 0xff : 0)
  },
  decode: (bytes) => (bytes.length === 1 ? String(bytes[0] !== 0) : undefined),
}

export const STRING: CellType = {
  name: 'string',
  column: { kind: 'text' },
  encode: (text) => text,
  decode: (bytes) => JSON.stringify(readable(bytes)),
}

export const BINARY: CellType = {
  name: 'binary',
  column: { kind: 'binary' },
  encode: (text) => Buffer.from(text, 'base64'),
  decode: (bytes) => `"${bytes.toString('base64')}"`,
}

const TYPES = [
  STRING,
  BINARY,
  boolean,
  integer('byte', 1),
  integer('short', 2),
  integer('int', 4),
  integer('long', 8),
  floating('float', 4),
  floating('double', 8),
  decimal,
  date,
]
const BY_NAME = new Map(TYPES.map((type) => [type.name, type]))
const ALIASES = new Map(Object.entries({ text: 'string', integer: 'int', bytes: 'binary', bigdecimal: 'decimal' }))

export const CELL_TYPE_NAMES = [...BY_NAME.keys()]

export function cellType(name: string): CellType | undefined {
  const lower = name.toLowerCase()
  return BY_NAME.get(ALIASES.get(lower) ?? lower)
}

/** Never fails: bytes of another type are given as text. */
export function cellJson(type: CellType, bytes: Buffer): string {
  return type.decode(bytes) ?? JSON.stringify(readable(bytes))
}
