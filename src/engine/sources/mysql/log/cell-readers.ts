import type { Column, Value } from '../../../model/table'
import { shortestFloat } from '../../../util/float'
import { isLabelCertain } from '../sql/columns'
import type { ByteReader } from './byte-reader'
import type { Charsets } from './charsets'
import { readDecimal } from './decimal'
import { readJson } from './json'
import { stringReader } from './strings'
import { TYPE, type LoggedColumn } from './table-map'
import * as temporal from './temporal'

/** Moves past one cell and gives its canonical value, or undefined if only a query can say. */
export type CellReader = (cursor: ByteReader) => Value | undefined

export interface CellFormat {
  charsets: Charsets
  /** The server is known to print a whole double in JSON as `1.0`. */
  pointZero: boolean
}

const INTEGER_BYTES: Record<number, number> = {
  [TYPE.tiny]: 1,
  [TYPE.short]: 2,
  [TYPE.int24]: 3,
  [TYPE.long]: 4,
  [TYPE.longLong]: 8,
}

const TEMPORAL = {
  datetime: {
    type: TYPE.datetime,
    read: temporal.readDatetime,
    oldType: TYPE.oldDatetime,
    readOld: temporal.readOldDatetime,
  },
  timestamp: {
    type: TYPE.timestamp,
    read: temporal.readTimestamp,
    oldType: TYPE.oldTimestamp,
    readOld: temporal.readOldTimestamp,
  },
  time: { type: TYPE.time, read: temporal.readTime, oldType: TYPE.oldTime, readOld: temporal.readOldTime },
}

/** The bytes of MariaDB 5.3's own fractional types, by scale. They are skipped, and the row is read again. */
const OLD_FRACTIONAL_BYTES = {
  datetime: [5, 6, 6, 7, 7, 7, 8],
  timestamp: [4, 5, 5, 6, 6, 7, 7],
  time: [3, 4, 4, 5, 5, 5, 6],
}

/** Undefined if the logged column cannot be this one. */
export function cellReader(logged: LoggedColumn, column: Column, dialect: CellFormat): CellReader | undefined {
  const { type, first, second } = logged
  switch (column.kind) {
    case 'integer':
      return INTEGER_BYTES[type] === column.bits! / 8 ? integerReader(column.bits! / 8, column.unsigned) : undefined
    case 'year': {
      const modulus = column.sqlType === 'year(2)' ? 100 : 10000
      return type === TYPE.year ? (cursor) => ((cursor.uint(1) || -1900) + 1900) % modulus : undefined
    }
    case 'bit':
      return type === TYPE.bit && second * 8 + first === column.bits ? bitReader((column.bits + 7) >> 3) : undefined
    case 'decimal':
      if (type !== TYPE.decimal || first !== column.precision || second !== column.scale) return undefined
      return (cursor) => readDecimal(cursor, first, second)
    case 'float':
      return type === TYPE.float ? (cursor) => shortestFloat(cursor.buffer.readFloatLE(cursor.skip(4))) : undefined
    case 'double':
      return type === TYPE.double ? (cursor) => cursor.buffer.readDoubleLE(cursor.skip(8)) : undefined
    case 'date':
      return type === TYPE.date ? temporal.readDate : undefined
    case 'datetime':
    case 'timestamp':
    case 'time': {
      const layout = TEMPORAL[column.kind]
      if (type === layout.type) return first === column.scale ? (cursor) => layout.read(cursor, first) : undefined
      if (type !== layout.oldType) return undefined
      const bytes = OLD_FRACTIONAL_BYTES[column.kind][column.scale!]!
      return column.scale ? (cursor) => void cursor.skip(bytes) : layout.readOld
    }
    case 'enum': {
      const labels = ['', ...certainLabels(column)]
      return type === TYPE.enum ? (cursor) => labels[cursor.uint(first)] : undefined
    }
    case 'set':
      return type === TYPE.set ? setReader(first, certainLabels(column)) : undefined
    default:
      if (type !== TYPE.json) return stringReader(logged, column, dialect.charsets)
      if (column.kind !== 'json') return undefined
      return (cursor) => readJson(cursor, cursor.uint(first), dialect.pointZero)
  }
}

function integerReader(bytes: number, unsigned = false): CellReader {
  if (bytes < 8) {
    return unsigned ? (cursor) => cursor.uint(bytes) : (cursor) => cursor.buffer.readIntLE(cursor.skip(bytes), bytes)
  }
  return (cursor) => {
    const { buffer } = cursor
    const at = cursor.skip(8)
    const high = unsigned ? buffer.readUInt32LE(at + 4) : buffer.readInt32LE(at + 4)
    const value = high * 2 ** 32 + buffer.readUInt32LE(at)
    if (Number.isSafeInteger(value)) return value
    return String(unsigned ? buffer.readBigUInt64LE(at) : buffer.readBigInt64LE(at))
  }
}

function bitReader(bytes: number): CellReader {
  if (bytes <= 6) return (cursor) => cursor.uintBE(bytes)
  return (cursor) => {
    const value = BigInt(`0x${cursor.bytes(bytes).toString('hex')}`)
    return value <= Number.MAX_SAFE_INTEGER ? Number(value) : String(value)
  }
}

function certainLabels(column: Column): (string | undefined)[] {
  // The server does not print a set that holds an empty label as the plain list of its labels.
  return column.labels!.map((label) =>
    isLabelCertain(column, label) && (label || column.kind === 'enum') ? label : undefined,
  )
}

function setReader(bytes: number, labels: (string | undefined)[]): CellReader {
  return (cursor) => {
    const at = cursor.skip(bytes)
    const members: (string | undefined)[] = []
    for (let bit = 0; bit < 8 * bytes; bit++)
      if (cursor.buffer[at + (bit >> 3)]! & (1 << (bit & 7))) members.push(labels[bit])
    return members.includes(undefined) ? undefined : members.join(',')
  }
}
