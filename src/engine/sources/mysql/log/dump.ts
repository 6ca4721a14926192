import { randomInt } from 'node:crypto'
import ZongJi from 'zongji'
import { MillraceError } from '../../../errors'
import { collectGarbage, LARGE_BYTES } from '../../../util/garbage'
import type { Wire } from '../sql/handshake'
import { Packets } from '../sql/packets'
import type { Login, Pool } from '../sql/pool'
import { EVENT, isNeeded, passedOver, secondsOf, sizeOf, typeOf } from './events'
import type { Coordinates } from './position'

export interface DumpRequest {
  from: Coordinates | { gtids: string }
  /** Stay connected at the end of the log, with a heartbeat this often. Otherwise the dump ends there. */
  heartbeatMs?: number
  serverId?: number
  /** Asked of a large event of rows, by its head, once all before it have been taken. Default: none is wanted. */
  wantsRows?: (head: Buffer) => boolean
}

/** zongji's dump command. mysql2 calls it without a packet to send it. */
type DumpCommand = new (...args: never[]) => { execute(packet: undefined, wire: Wire): boolean }

export const FIRST_OFFSET = 4
const CRC32 = 1
const MARK = { event: 0, error: 0xff }

/**
 * The log's events in batches, with the socket paused while the caller works. It takes over the session. A batch may
 * be empty, and is emptied when the next is asked for.
 * zongji negotiates with the server and starts the dump. The bytes are then taken from it: see `rows.ts`.
 */
export async function* dump({ session }: Login, request: DumpRequest): AsyncGenerator<Buffer[]> {
  const { from, heartbeatMs = 0 } = request
  // zongji asks for no heartbeat, and says that it can read checksums only if the server writes them today.
  const settings = ['master', 'source'].map(
    (prefix) => `@${prefix}_heartbeat_period = ${Math.round(heartbeatMs) * 1e6}`,
  )
  await session.query(`SET ${settings.join(', ')}, @master_binlog_checksum = 'NONE'`)
  session.stillWorking = () => Promise.resolve(false)
  let checksummed = false
  const arrivals = session.receive((takeOver) => {
    // Given connections, it opens none of its own, so the tunnel and the certificate checks apply.
    const client = Object.assign(new ZongJi({}), { connection: session.wire, ctrlConnection: session.wire })
    client.on('error', session.fail)
    client.on('ready', () => {
      const started = client as unknown as { BinlogClass: DumpCommand }
      checksummed = client.useChecksum
      started.BinlogClass = class extends started.BinlogClass {
        override execute(packet: undefined, wire: Wire): boolean {
          takeOver()
          return super.execute(packet, wire)
        }
      }
    })
    client.start({
      ...('gtids' in from ? { gtidSet: from.gtids } : { filename: from.file, position: from.offset }),
      // The server ends an older dump that has the same id, so each gets its own.
      serverId: request.serverId ?? randomInt(2 ** 30, 2 ** 32),
      nonBlock: !heartbeatMs,
    })
  })

  const events: Buffer[] = []
  let last: Buffer | undefined
  const packets = new Packets((bytes, start, end, skipped) => {
    if (bytes[start] !== MARK.event) last ??= bytes.subarray(start, end)
    else if (skipped) events.push(passedOver(bytes.subarray(start + 1, end)))
    else {
      // Each file's first event says whether those after it end in a checksum.
      if (bytes[start + 5] === EVENT.format) checksummed = bytes[end - 5] === CRC32
      events.push(bytes.subarray(start + 1, checksummed ? end - 4 : end))
    }
  })
  for await (const chunks of arrivals) {
    for (const chunk of chunks) packets.take(chunk)
    yield events
    events.length = 0
    if (last?.[0] === MARK.error) throw session.fail(errorIn(last))
    if (last) return
    const { head } = packets
    const event = head?.[0] === MARK.event ? head.subarray(1) : undefined
    if (event && !isNeeded(event, request.wantsRows)) packets.skip()
    else if (event && sizeOf(event) > LARGE_BYTES) {
      collectGarbage()
      packets.expect(1 + sizeOf(event))
    }
  }
}

/** When a log file was created, in epoch seconds. It tells apart two files of one name. */
export async function birthOf(pool: Pool, file: string): Promise<number> {
  for await (const events of dump(await pool.connect(), { from: { file, offset: FIRST_OFFSET } })) {
    const format = events.find((event) => typeOf(event) === EVENT.format)
    if (format) return secondsOf(format)
  }
  throw new MillraceError('position-lost', `The log file ${file} is empty.`)
}

/** A mark, the error's number, a `#` and five characters of state, and the message. */
function errorIn(packet: Buffer): Error {
  const message = packet.toString('utf8', packet[3] === 0x23 ? 9 : 3)
  return Object.assign(new Error(message), { errno: packet.readUInt16LE(1) })
}
