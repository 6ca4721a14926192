import { inflateRawSync, inflateSync } from 'node:zlib'
import type { Column } from '../../../model/table'
import type { ByteReader } from './byte-reader'
import type { Charsets, Decoder } from './charsets'
import { formatUuid } from './gtids'
import { TYPE, type LoggedColumn } from './table-map'

/** MariaDB's types that are logged as BINARY and printed as text. */
const PRINTED: Record<string, (bytes: Buffer) => string> = {
  uuid: formatUuid,
  inet4: (bytes) => bytes.join('.'),
  inet6: formatInet6,
}

const base64: Decoder = (buffer, start, end) => buffer.toString('base64', start, end)

/** Reads a cell that is logged as a length and then bytes. Undefined if the logged column cannot be this one. */
export function stringReader(
  { type, first, second }: LoggedColumn,
  column: Column,
  charsets: Charsets,
): ((cursor: ByteReader) => string) | undefined {
  if ((type === TYPE.geometry) !== (column.kind === 'geometry')) return undefined
  let lengthBytes: number
  if (type === TYPE.char || type === TYPE.varchar || type === TYPE.compressedVarchar) {
    lengthBytes = first + 256 * second > 255 ? 2 : 1
  } else if (type === TYPE.blob || type === TYPE.compressedBlob || type === TYPE.geometry || type === TYPE.vector) {
    lengthBytes = first
  } else return undefined

  const isText = column.kind === 'text' || column.kind === 'json'
  const decode = isText ? charsets.decoder(column.charset) : base64
  const print = PRINTED[column.sqlType]
  if (type === TYPE.char && (print || !isText)) {
    // The log drops the zero bytes at the end, and a query gives them.
    return (cursor) => {
      const padded = Buffer.concat([cursor.bytes(cursor.uint(lengthBytes))], first)
      return print ? print(padded) : padded.toString('base64')
    }
  }
  if (type === TYPE.compressedBlob || type === TYPE.compressedVarchar) {
    return (cursor) => {
      const bytes = uncompress(cursor.bytes(cursor.uint(lengthBytes)))
      return decode(bytes, 0, bytes.length)
    }
  }
  return (cursor) => decode(cursor.buffer, cursor.skip(cursor.uint(lengthBytes)), cursor.at)
}

/** A value of a COMPRESSED column. Its first byte is zero if it was too short to compress. */
function uncompress(stored: Buffer): Buffer {
  const header = stored[0] ?? 0
  const data = stored.subarray(1 + (header & 7))
  return header === 0 ? data : header & 8 ? inflateRawSync(data) : inflateSync(data)
}

/** As MariaDB prints it: the first longest run of zero groups is left out, even a run of one. */
function formatInet6(bytes: Buffer): string {
  const groups = Array.from({ length: 8 }, (_, i) => bytes.readUInt16BE(2 * i))
  let start = 0
  let length = 0
  for (let i = 0, run = 0; i < 8; i++) {
    run = groups[i] ? 0 : run + 1
    if (run > length) [start, length] = [i + 1 - run, run]
  }
  if (start === 0 && (length === 6 || (length === 5 && groups[5] === 0xffff))) {
    return `::${length === 5 ? 'ffff:' : ''}${bytes.subarray(12).join('.')}`
  }
  const hex = (part: number[]): string => part.map((group) => group.toString(16)).join(':')
  return length ? `${hex(groups.slice(0, start))}::${hex(groups.slice(start + length))}` : hex(groups)
}
