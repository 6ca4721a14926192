import { randomInt } from 'node:crypto'
import ZongJi from 'zongji'
import { MillraceError } from '../../../errors'
import type { Inflow } from '../sql/inflow'
import type { Login, Pool } from '../sql/pool'
import type { Wire } from '../sql/session'
import { EVENT, secondsOf, typeOf } from './events'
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

/** zongji's dump command. mysql2 calls it once without a packet, then with each packet until it returns true. */
type DumpCommand = new (...args: never[]) => { execute(packet: Packet | undefined, wire: Wire): boolean }

export const FIRST_OFFSET = 4
const CRC32 = 1

/**
 * The log's events in batches, with the socket paused while the caller works. It takes over the session.
 * zongji negotiates with the server and starts the dump. The events are taken from it undecoded: see `rows.ts`.
 */
export async function* dump({ session }: Login, request: DumpRequest): AsyncGenerator<Buffer[]> {
  const { from, heartbeatMs = 0 } = request
  // zongji asks for no heartbeat, and says that it can read checksums only if the server writes them today.
  const settings = ['master', 'source'].map(
    (prefix) => `@${prefix}_heartbeat_period = ${Math.round(heartbeatMs) * 1e6}`,
  )
  await session.query(`SET ${settings.join(', ')}, @master_binlog_checksum = 'NONE'`)
  session.stillWorking = () => Promise.resolve(false)
  yield* session.receive<Buffer>((inflow) => {
    // Given connections, it opens none of its own, so the tunnel and the certificate checks apply.
    const client = Object.assign(new ZongJi({}), { connection: session.wire, ctrlConnection: session.wire })
    client.on('error', (error) => inflow.end(error))
    client.on('ready', () => {
      const started = client as unknown as { BinlogClass: DumpCommand }
      started.BinlogClass = undecoded(started.BinlogClass, client.useChecksum, inflow)
    })
    client.start({
      ...('gtids' in from ? { gtidSet: from.gtids } : { filename: from.file, position: from.offset }),
      // The server ends an older dump that has the same id, so each gets its own.
      serverId: request.serverId ?? randomInt(2 ** 30, 2 ** 32),
      nonBlock: !heartbeatMs,
    })
  })
}

/** When a log file was created, in epoch seconds. It tells apart two files of one name. */
export async function birthOf(pool: Pool, file: string): Promise<number> {
  for await (const events of dump(await pool.connect(), { from: { file, offset: FIRST_OFFSET } })) {
    const format = events.find((event) => typeOf(event) === EVENT.format)
    if (format) return secondsOf(format)
  }
  throw new MillraceError('position-lost', `The log file ${file} is empty.`)
}

function undecoded(Command: DumpCommand, checksummed: boolean, inflow: Inflow<Buffer>): DumpCommand {
  return class extends Command {
    override execute(packet: Packet | undefined, wire: Wire): boolean {
      if (!packet) return super.execute(packet, wire)
      const { buffer, offset, end } = packet
      if (buffer[offset] !== 0) {
        inflow.end(buffer[offset] === 0xff ? packet.asError('utf8') : undefined)
        return true
      }
      // Each file's first event says whether those after it end in a checksum.
      if (buffer[offset + 5] === EVENT.format) checksummed = buffer[end - 5] === CRC32
      inflow.push(buffer.subarray(offset + 1, checksummed ? end - 4 : end))
      return false
    }
  }
}
