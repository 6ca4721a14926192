// A server writes a commit to its log, and sends it to us, before reads can see it. With semi-synchronous
// replication that gap can last for seconds. These functions wait it out, and take no locks.
import { setTimeout as sleep } from 'node:timers/promises'
import { errnoOf } from '../sql/errors'
import type { Login } from '../sql/pool'
import { quoteText } from '../sql/quote'
import { compareCoordinates, MAX_OFFSET, type Coordinates, type BinlogPosition } from './position'
import { currentGtids, logEnd } from './status'

const EVENTS_TO_COUNT = 5000
/** The engine ends an XA transaction just after its commit is logged. One listed for longer has reused the id. */
const XA_WAIT_MS = 10_000

async function until(holds: () => Promise<boolean>): Promise<void> {
  for (let pause = 1; !(await holds()); pause = Math.min(2 * pause, 100)) await sleep(pause)
}

/** A place up to which every commit is visible. */
export async function visiblePlace(login: Login): Promise<BinlogPosition> {
  const server = login.server.identity
  for (;;) {
    const snapshot = login.server.mariadb ? await snapshotOf(login) : undefined
    const gtids = await currentGtids(login)
    const { file, offset } = await logEnd(login)
    if (offset > MAX_OFFSET || (snapshot?.offset ?? 0) > MAX_OFFSET) await sleep(100)
    else if (snapshot) {
      return { server, ...snapshot, gtids, ahead: compareCoordinates(snapshot, { file, offset }) < 0 || undefined }
    } else {
      if (gtids === undefined) await awaitAnonymous(login)
      return { server, file, offset, gtids }
    }
  }
}

/** Resolves once every commit that had been logged at the call is visible. */
export async function awaitLogged(login: Login): Promise<void> {
  if (login.server.mariadb) {
    const end = await logEnd(login)
    // The end moves back only when the log is reset.
    return until(
      async () =>
        compareCoordinates(await snapshotOf(login), end) >= 0 || compareCoordinates(await logEnd(login), end) < 0,
    )
  }
  const first = await ownedGtids(login)
  let { owned } = first
  if (owned.length) {
    await until(async () => {
      const still = new Set((await ownedGtids(login)).owned)
      owned = owned.filter((gtid) => still.has(gtid))
      return !owned.length
    })
  }
  if (first.mode !== 'ON') await awaitAnonymous(login)
}

/** Resolves once these XA transactions, whose commits were logged, are no longer prepared. */
export async function awaitXa({ session, server }: Login, xids: readonly string[]): Promise<void> {
  const wanted = new Set(xids.map((xid) => xid.split(',', 2).join('')))
  const deadline = Date.now() + XA_WAIT_MS
  await until(async () => {
    // MySQL 8 asks a special right for this, but also makes the commit visible before it releases the GTID.
    const rows = await session
      .query(server.mariadb ? 'XA RECOVER' : 'XA RECOVER CONVERT XID')
      .catch((error: unknown) => {
        if (errnoOf(error) === undefined) throw error
        return []
      })
    const hexOf = (data: unknown): string =>
      server.mariadb ? Buffer.from(data as Buffer).toString('hex') : String(data).slice(2).toLowerCase()
    return Date.now() > deadline || !rows.some((row) => wanted.has(hexOf(row[3])))
  })
}

async function snapshotOf({ session }: Login): Promise<Coordinates> {
  const status = new Map((await session.query("SHOW STATUS LIKE 'Binlog_snapshot_%'")) as [string, string][])
  return { file: status.get('Binlog_snapshot_file') ?? '', offset: Number(status.get('Binlog_snapshot_position')) }
}

/** A session owns its GTID from before the commit is logged until it is visible. */
async function ownedGtids({ session }: Login): Promise<{ mode: unknown; owned: string[] }> {
  const [mode, text] = (await session.query('SELECT @@GLOBAL.gtid_mode, @@GLOBAL.gtid_owned'))[0]!
  const owned = String(text)
    .split(',')
    .flatMap((source) => {
      const [uuid, ...items] = source.trim().split(':')
      return items.filter((item) => item.includes('#')).map((item) => `${uuid}:${item}`)
    })
  return { mode, owned }
}

/**
 * Without GTIDs, MySQL counts the transactions that are between being logged and being visible. At zero, all is
 * visible. A busy server may never show zero; but commits end in log order, so the unfinished ones are the newest, and
 * if at least that many were logged after some place, none before it is among them.
 */
async function awaitAnonymous(login: Login): Promise<void> {
  const { session, server } = login
  const unfinished = async (): Promise<number> =>
    Number((await session.query("SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'"))[0]?.[1] ?? 0)
  if ((await unfinished()) === 0) return
  const end = await logEnd(login)
  let { offset } = end
  let later = 0
  await until(async () => {
    if ((await unfinished()) <= later) return true
    const now = await logEnd(login)
    // The server lets every commit finish before it starts a new file.
    if (now.file !== end.file) return true
    if (now.offset > offset && server.variables.binlog_order_commits !== 'OFF') {
      const events = await session.records(
        `SHOW BINLOG EVENTS IN ${quoteText(end.file)} FROM ${offset} LIMIT ${EVENTS_TO_COUNT}`,
      )
      later += events.filter((event) => event.Event_type === 'Anonymous_Gtid').length
      offset = Math.max(offset, ...events.map((event) => Number(event.End_log_pos)))
    }
    return false
  })
}
