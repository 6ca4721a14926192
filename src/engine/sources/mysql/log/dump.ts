import { randomInt } from 'node:crypto'
import { EventEmitter } from 'node:events'
import { MillraceError } from '../../../errors'
import type { Inflow } from '../sql/inflow'
import type { Login, Pool } from '../sql/pool'
import { quoteText } from '../sql/quote'
import type { Wire } from '../sql/session'
import { EVENT, secondsOf, typeOf } from './events'
import { encodeGtidSet } from './gtids'
import type { Coordinates } from './place'

export interface DumpRequest {
  from: Coordinates | { gtids: string }
  /** Stay connected at the end of the log, with a heartbeat this often. Otherwise the dump ends there. */
  heartbeatMs?: number
  serverId?: number
}

/** What mysql2 hands a command. It reuses the object, but not the bytes. */
interface Packet {
  buffer: Buffer
  offset: number
  end: number
  asError(encoding: string): Error
}

export const FIRST_OFFSET = 4
const COM_BINLOG_DUMP = 0x12
const COM_BINLOG_DUMP_GTID = 0x1e
const END_AT_EOF = 1
const CRC32 = 1

/** The log's events in batches, with the socket paused while the caller works. It takes over the session. */
export async function* dump({ session, server }: Login, request: DumpRequest): AsyncGenerator<Buffer[]> {
  const { from, heartbeatMs = 0 } = request
  // Naming any checksum tells the server that we can read events that have one.
  const settings = ['master', 'source'].flatMap((prefix) => [
    `@${prefix}_binlog_checksum = 'NONE'`,
    `@${prefix}_heartbeat_period = ${Math.round(heartbeatMs) * 1e6}`,
  ])
  if (server.mariadb) settings.push('@mariadb_slave_capability = 4')
  if (server.mariadb && 'gtids' in from) settings.push(`@slave_connect_state = ${quoteText(from.gtids)}`)
  await session.query(`SET ${settings.join(', ')}`)
  session.stillWorking = () => Promise.resolve(false)
  const command = commandOf(request, server.mariadb)
  yield* session.receive<Buffer>((inflow) => session.wire.addCommand(new DumpCommand(command, inflow)))
}

/** When a log file was created, in epoch seconds. It tells apart two files of one name. */
export async function birthOf(pool: Pool, file: string): Promise<number> {
  for await (const events of dump(await pool.connect(), { from: { file, offset: FIRST_OFFSET } })) {
    const format = events.find((event) => typeOf(event) === EVENT.format)
    if (format) return secondsOf(format)
  }
  throw new MillraceError('position-lost', `The log file ${file} is empty.`)
}

function commandOf({ from, heartbeatMs, serverId }: DumpRequest, mariadb: boolean): Buffer {
  const int = (value: number, length: number): Buffer => {
    const bytes = Buffer.alloc(length)
    bytes.writeUIntLE(value, 0, Math.min(length, 6))
    return bytes
  }
  const flags = int(heartbeatMs ? 0 : END_AT_EOF, 2)
  // The server ends an older dump that has the same id, so each gets its own.
  const id = int(serverId ?? randomInt(2 ** 30, 2 ** 32), 4)
  if ('gtids' in from && !mariadb) {
    const set = encodeGtidSet(from.gtids)
    return Buffer.concat([
      int(COM_BINLOG_DUMP_GTID, 1),
      flags,
      id,
      int(0, 4),
      int(FIRST_OFFSET, 8),
      int(set.length, 4),
      set,
    ])
  }
  const { file, offset } = 'gtids' in from ? { file: '', offset: FIRST_OFFSET } : from
  return Buffer.concat([int(COM_BINLOG_DUMP, 1), int(offset, 4), flags, id, Buffer.from(file)])
}

/** A mysql2 command: it is called once without a packet, then with each packet until it returns true. */
class DumpCommand extends EventEmitter {
  private checksumBytes = 0

  constructor(
    private readonly command: Buffer,
    private readonly inflow: Inflow<Buffer>,
  ) {
    super()
  }

  execute(packet: Packet | undefined, wire: Wire): boolean {
    if (!packet) {
      const buffer = Buffer.concat([Buffer.alloc(4), this.command])
      buffer.writeUIntLE(this.command.length, 0, 3)
      wire._resetSequenceId()
      wire.writePacket({ buffer, length: () => buffer.length, writeHeader: () => undefined })
      return false
    }
    const { buffer, offset, end } = packet
    if (buffer[offset] !== 0) {
      this.inflow.end(buffer[offset] === 0xff ? packet.asError('utf8') : undefined)
      return true
    }
    // Each file's first event says whether those after it end in a checksum.
    if (buffer[offset + 5] === EVENT.format) this.checksumBytes = buffer[end - 5] === CRC32 ? 4 : 0
    this.inflow.push(buffer.subarray(offset + 1, end - this.checksumBytes))
    return false
  }
}
