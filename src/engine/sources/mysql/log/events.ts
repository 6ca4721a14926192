import { inflateSync } from 'node:zlib'
import { Decompress } from 'fzstd'
import { HEAD_BYTES } from '../sql/packets'
import type { SqlMode } from '../sql/tokens'
import { ByteReader } from './byte-reader'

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
  ignorable: 28,
  rowsQuery: 29,
  gtid: 33,
  anonymousGtid: 34,
  xaPrepare: 38,
  payload: 40,
  taggedGtid: 42,
  mariadbCheckpoint: 161,
  mariadbGtid: 162,
  compressedQuery: 165,
} as const

interface RowsLayout {
  before: boolean
  after: boolean
  /** Has a block of extra data after its flags. */
  extra: boolean
  compressed?: boolean
  /** Its JSON cells may be edits instead of values. */
  partial?: boolean
}

/** By event type. Inserts, updates and deletes have consecutive types. */
export const ROWS_LAYOUTS: (RowsLayout | undefined)[] = []
for (const [insert, extra, compressed] of [
  [23, false, false],
  [30, true, false],
  [166, false, true],
  [169, true, true],
] as const) {
  for (let i = 0; i < 3; i++) ROWS_LAYOUTS[insert + i] = { before: i > 0, after: i < 2, extra, compressed }
}
ROWS_LAYOUTS[39] = { before: true, after: true, extra: true, partial: true }

export const typeOf = (event: Buffer): number => event[4]!
export const secondsOf = (event: Buffer): number => event.readUInt32LE(0)
/** With its checksum. */
export const sizeOf = (event: Buffer): number => event.readUInt32LE(9)

/** Whether more than the head of an event has to be read. Without `wantsRows`, only the log's structure is of interest. */
export function isNeeded(head: Buffer, wantsRows?: (head: Buffer) => boolean): boolean {
  const type = typeOf(head)
  if (ROWS_LAYOUTS[type]) return wantsRows?.(head) ?? false
  return type === EVENT.payload ? wantsRows !== undefined : type !== EVENT.rowsQuery
}

/** What stands for an event of which only the head was read. It keeps its place in the log, and means nothing. */
export function passedOver(head: Buffer): Buffer {
  const event = Buffer.from(head.subarray(0, HEADER))
  event[4] = EVENT.ignorable
  return event
}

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
  const cursor = new ByteReader(event, HEADER + 8)
  const databaseLength = cursor.uint(1)
  cursor.skip(2)
  const statusLength = cursor.uint(2)
  if (type === EVENT.loadQuery) cursor.skip(13)
  const status = new ByteReader(cursor.bytes(statusLength), 0)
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
export function* payloadEvents(event: Buffer, wantsRows: (head: Buffer) => boolean): Generator<Buffer> {
  const cursor = new ByteReader(event, HEADER)
  let compression = ZSTD
  for (let field = cursor.packed(); field !== 0; field = cursor.packed()) {
    const value = new ByteReader(cursor.bytes(cursor.packed()), 0)
    if (field === COMPRESSION_FIELD) compression = value.packed()
  }
  let parts: Uint8Array[] = []
  let buffered = 0
  let needed = HEADER
  let unwanted = 0
  const collect = (unpacked: Uint8Array): void => {
    const part = unpacked.subarray(unwanted)
    unwanted -= unpacked.length - part.length
    if (part.length === 0) return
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
      needed = rest.length < HEADER ? HEADER : Math.max(HEADER, sizeOf(rest))
      if (rest.length < needed) {
        if (rest.length < HEAD_BYTES) needed = Math.min(needed, HEAD_BYTES)
        else if (!isNeeded(rest, wantsRows)) [unwanted, rest, needed] = [needed - rest.length, Buffer.alloc(0), HEADER]
        break
      }
      yield rest.subarray(0, needed)
      rest = rest.subarray(needed)
    }
    parts = [rest]
    buffered = rest.length
  }
}
