import type { TableRef } from '../../../model/table'
import { ByteReader } from './byte-reader'
import { HEADER } from './events'

export const TYPE = {
  tiny: 1,
  short: 2,
  long: 3,
  float: 4,
  double: 5,
  oldTimestamp: 7,
  longLong: 8,
  int24: 9,
  date: 10,
  oldTime: 11,
  oldDatetime: 12,
  year: 13,
  varchar: 15,
  bit: 16,
  timestamp: 17,
  datetime: 18,
  time: 19,
  compressedBlob: 140,
  compressedVarchar: 141,
  vector: 242,
  json: 245,
  decimal: 246,
  enum: 247,
  set: 248,
  blob: 252,
  char: 254,
  geometry: 255,
} as const

export interface LoggedColumn {
  type: number
  /** Its two bytes of metadata, whose meaning depends on the type. A CHAR's length is put together in `first`. */
  first: number
  second: number
  /** Only with `binlog_row_metadata=FULL`. */
  name?: string
}

const ONE_BYTE: number[] = [
  TYPE.float,
  TYPE.double,
  TYPE.timestamp,
  TYPE.datetime,
  TYPE.time,
  TYPE.compressedBlob,
  TYPE.vector,
  TYPE.json,
  TYPE.blob,
  TYPE.geometry,
]
const TWO_BYTES: number[] = [TYPE.varchar, TYPE.bit, TYPE.compressedVarchar, TYPE.decimal, TYPE.char]
const COLUMN_NAMES = 4

/** The number by which a table map and the row events after it name their table. */
export function tableNumberOf(event: Buffer): number {
  return event.readUIntLE(HEADER, 6)
}

export function mappedTable(event: Buffer): TableRef {
  return readNames(new ByteReader(event, HEADER + 8))
}

export function mappedColumns(event: Buffer): LoggedColumn[] {
  const cursor = new ByteReader(event, HEADER + 8)
  readNames(cursor)
  const types = cursor.bytes(cursor.packed())
  const metadata = cursor.bytes(cursor.packed())
  let at = 0
  const columns = [...types].map((type): LoggedColumn => {
    const first = ONE_BYTE.includes(type) || TWO_BYTES.includes(type) ? (metadata[at++] ?? 0) : 0
    const second = TWO_BYTES.includes(type) ? (metadata[at++] ?? 0) : 0
    // CHAR, ENUM and SET share a type. The real one is in the metadata, two of its bits lent to the length.
    return type === TYPE.char
      ? { type: first | 0x30, first: ((~first & 0x30) << 4) | second, second: 0 }
      : { type, first, second }
  })
  cursor.skip((types.length + 7) >> 3)
  while (!cursor.done) {
    const field = cursor.uint(1)
    const value = new ByteReader(cursor.bytes(cursor.packed()), 0)
    if (field === COLUMN_NAMES) for (const column of columns) if (!value.done) column.name = value.text(value.packed())
  }
  return columns
}

function readNames(cursor: ByteReader): TableRef {
  const name = (): string => cursor.text(cursor.uint(1) + 1).slice(0, -1)
  return { database: name(), name: name() }
}
