import { MillraceError } from '../../errors'
import { errnoOf } from '../mysql/sql/errors'
import type { SqlSpec } from '../mysql/sql/handshake'
import { type Login, Pool } from '../mysql/sql/pool'
import type { Server } from '../mysql/sql/server'
import type { Session } from '../mysql/sql/session'
import type { Tso } from './position'

export const TIDB_PORT = 4000

/** The snapshot is older than the garbage collector's safe point. */
const GC_PASSED = 9006
/** After a pause this long, the next read is taken to begin another load. */
const IDLE_MS = 5 * 60_000

/** A timestamp at which every commit so far is visible. It has a value only inside a transaction. */
export function currentTso(pool: Pool): Promise<Tso> {
  return pool.use(async (session) => {
    await session.query('BEGIN')
    try {
      const [row] = await session.query('SELECT CAST(@@tidb_current_ts AS CHAR)')
      return BigInt(String(row![0]))
    } catch (cause) {
      if (errnoOf(cause) !== 1193) throw cause
      throw new MillraceError('wrong-server', 'This server is not TiDB.', {
        cause,
        remedy: 'Use a source of kind mysql.',
      })
    } finally {
      if (session.open) await session.query('ROLLBACK')
    }
  })
}

/** The oldest time that can still be read, in epoch ms. Undefined for a user who may not read `mysql.tidb`. */
export async function gcSafePoint(pool: Pool): Promise<number | undefined> {
  const rows = await pool
    .query("SELECT VARIABLE_VALUE FROM mysql.tidb WHERE VARIABLE_NAME = 'tikv_gc_safe_point'")
    .catch((error) => (errnoOf(error) ? [] : Promise.reject(error)))
  // Such as 20260101-08:00:00.000 +0800
  const parts = /^(\d{4})(\d\d)(\d\d)-([\d:.]+) ([+-]\d\d)(\d\d)/.exec(String(rows[0]?.[0]))
  return parts ? Date.parse(`${parts[1]}-${parts[2]}-${parts[3]}T${parts[4]}${parts[5]}:${parts[6]}`) : undefined
}

const UNIT_SECONDS: Record<string, number> = { h: 3600, m: 60, s: 1 }

/** How long TiKV keeps old versions of rows. */
export async function gcLifeSeconds(pool: Pool): Promise<number | undefined> {
  const [row] = await pool.query("SHOW GLOBAL VARIABLES LIKE 'tidb_gc_life_time'")
  const parts = [...String(row?.[1]).matchAll(/([\d.]+)([hms])/g)]
  return parts.length
    ? parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_SECONDS[unit!]!, 0)
    : undefined
}

/** Connections that all read at one timestamp, taken when a load begins. */
export class SnapshotPool extends Pool {
  private tso?: Promise<Tso>
  private usedAt = -Infinity

  constructor(
    spec: SqlSpec,
    private readonly live: Pool,
  ) {
    super(spec, TIDB_PORT)
  }

  override async use<T>(work: (session: Session, server: Server) => Promise<T>): Promise<T> {
    this.touch()
    try {
      return await super.use(work)
    } catch (cause) {
      if (errnoOf(cause) !== GC_PASSED) throw cause
      this.forgetSnapshot()
      throw new MillraceError('source-busy', 'TiDB has collected the snapshot that the load was reading.', {
        cause,
        remedy: 'The load goes on at a new one. Raise tidb_gc_life_time to copy all tables as of one moment.',
      })
    }
  }

  protected override async open(): Promise<Login> {
    this.touch()
    const tso = await (this.tso ??= currentTso(this.live)).catch((error) => {
      this.tso = undefined
      throw error
    })
    const login = await super.open()
    await login.session.query(`SET @@tidb_snapshot = '${tso}'`).catch((error) => {
      login.session.close()
      this.forgetSnapshot()
      throw error
    })
    return login
  }

  /** The next read takes a new timestamp. */
  forgetSnapshot(): void {
    this.tso = undefined
    this.retire()
  }

  private touch(): void {
    if (Date.now() - this.usedAt > IDLE_MS) this.forgetSnapshot()
    this.usedAt = Date.now()
  }
}
