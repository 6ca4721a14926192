import { inflateSync } from 'node:zlib'
import { Decompress } from 'fzstd'
import type { SqlMode } from '../sql/tokens'
import { Cursor } from './cursor'

/** An event is a Buffer without its checksum. Its header: time (4), type, server id (4), size (4), end (4), flags (2). */
export const HEADER = 19

export const EVENT = {
  query: 2,
  rotate: 4,
  format: 15,
  xid: 16,
  loadQuery: 18,
  tableMap: 19,
  incident: 26,
  heartbeat: 27,
  gtid: 33,
  anonymousGtid: 34,
  xaPrepare: 38,
  payload: 40,
  taggedGtid: 42,
  mariadbCheckpoint: 161,
  mariadbGtid: 162,
  compressedQuery: 165,
} as const

export const typeOf = (event: Buffer): number => event[4]!
export const secondsOf = (event: Buffer): number => event.readUInt32LE(0)

/** Whether the event opens a transaction or a statement that stands alone. */
export function isGtidEvent(type: number): boolean {
  return type === EVENT.gtid || type === EVENT.anonymousGtid || type === EVENT.taggedGtid || type === EVENT.mariadbGtid
}

/** When the transaction that this GTID event opens was committed, in epoch milliseconds. */
export function commitTimeOf(event: Buffer): number {
  const type = typeOf(event)
  // MySQL 8 adds seven bytes of microseconds, whose top bit is a flag.
  if ((type === EVENT.gtid || type === EVENT.anonymousGtid) && event.length >= HEADER + 49) {
    return Math.floor((event.readUIntLE(HEADER + 42, 6) + (event[HEADER + 48]! & 0x7f) * 2 ** 48) / 1000)
  }
  return secondsOf(event) * 1000
}

export interface QueryEvent {
  database: string
  /** In the client's character set. */
  text: Buffer
  collationId?: number
  mode: SqlMode
  /** Every database that the statement used, through triggers and routines too. Only MySQL says. */
  accessed: string[]
}

/** The sizes of the status variables that come before the last one read here. */
const STATUS_SIZES: Record<number, number> = { 0: 4, 3: 4, 7: 2, 8: 2, 9: 8, 10: 4 }
const TOO_MANY_DATABASES = 254

export function readQuery(event: Buffer): QueryEvent {
  const type = typeOf(event)
  const cursor = new Cursor(event, HEADER + 8)
  const databaseLength = cursor.uint(1)
  cursor.skip(2)
  const statusLength = cursor.uint(2)
  if (type === EVENT.loadQuery) cursor.skip(13)
  const status = new Cursor(cursor.bytes(statusLength), 0)
  const database = cursor.text(databaseLength)
  const rest = event.subarray(cursor.at + 1)
  const query: QueryEvent = {
    database,
    text: type === EVENT.compressedQuery ? inflate(rest) : rest,
    mode: {},
    accessed: [],
  }
  while (!status.done) {
    const code = status.uint(1)
    if (code in STATUS_SIZES) status.skip(STATUS_SIZES[code]!)
    else if (code === 1) {
      const mode = status.bytes(8).readUInt32LE()
      query.mode = { ansiQuotes: (mode & 4) !== 0, noBackslashEscapes: (mode & (1 << 20)) !== 0 }
    } else if (code === 4) query.collationId = status.bytes(6).readUInt16LE()
    else if (code === 5 || code === 6) status.skip(status.uint(1))
    else if (code === 11) for (let names = 2; names > 0; names--) status.skip(status.uint(1))
    else {
      const count = code === 12 ? status.uint(1) : 0
      if (count !== TOO_MANY_DATABASES) query.accessed = status.buffer.toString('utf8', status.at).split('\0', count)
      break
    }
  }
  return query
}

/** Whether a query event is exactly this word. It spares every transaction's BEGIN a parse. */
export function isQuery(event: Buffer, word: string): boolean {
  const start = HEADER + 13 + event.readUInt16LE(HEADER + 11) + event[HEADER + 8]! + 1
  return event.length - start === word.length && event.toString('latin1', start) === word
}

/** MariaDB's compressed statement or rows: a byte that gives the width of the length, the length, then zlib. */
export function inflate(compressed: Buffer): Buffer {
  return inflateSync(compressed.subarray(1 + (compressed[0]! & 7)))
}

const COMPRESSION_FIELD = 2
const ZSTD = 0
/** Four bytes of zstd can stand for 128 KB, so it is fed in small steps. */
const ZSTD_STEP = 512

/** The events inside one of MySQL's compressed transactions, unpacked as they are asked for. */
export function* payloadEvents(event: Buffer): Generator<Buffer> {
  const cursor = new Cursor(event, HEADER)
  let compression = ZSTD
  for (let field = cursor.packed(); field !== 0; field = cursor.packed()) {
    const value = new Cursor(cursor.bytes(cursor.packed()), 0)
    if (field === COMPRESSION_FIELD) compression = value.packed()
  }
  let parts: Uint8Array[] = []
  let buffered = 0
  let needed = HEADER
  const collect = (part: Uint8Array): void => {
    parts.push(part)
    buffered += part.length
  }
  const zstd = new Decompress(collect)
  while (!cursor.done) {
    const step = cursor.bytes(Math.min(ZSTD_STEP, event.length - cursor.at))
    if (compression === ZSTD) zstd.push(step, cursor.done)
    else collect(step)
    if (buffered < needed) continue
    let rest = Buffer.concat(parts)
    for (;;) {
      needed = rest.length < HEADER ? HEADER : Math.max(HEADER, rest.readUInt32LE(9))
      if (rest.length < needed) break
      yield rest.subarray(0, needed)
      rest = rest.subarray(needed)
    }
    parts = [rest]
    buffered = rest.length
  }
}
