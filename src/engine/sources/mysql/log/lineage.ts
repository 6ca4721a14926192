import type { Lineage } from '../../../model/source'
import type { Login, Pool } from '../sql/pool'
import { birthOf } from './dump'
import { covers } from './gtids'
import { compareFiles, type Coordinates, type BinlogPosition } from './position'
import { currentGtids, logFiles } from './status'

/** Whether the server has the place's own id, but a log that was begun again since. */
export async function isReplaced(pool: Pool, files: readonly Coordinates[], saved: BinlogPosition): Promise<boolean> {
  const held = files.find(({ file }) => file === saved.file)
  if (!held) return saved.file !== '' && compareFiles(saved.file, files[0]!.file) >= 0
  return held.offset < saved.offset || (saved.born !== undefined && saved.born !== (await birthOf(pool, saved.file)))
}

export async function lineageOf(pool: Pool, saved: BinlogPosition): Promise<Lineage> {
  const found = await pool.use(async (session, server) => {
    const login = { session, server }
    if (saved.server === server.identity) return { mariadb: server.mariadb, files: await logFiles(login) }
    return saved.gtids && (await hasApplied(login, saved.gtids)) ? 'continues' : 'foreign'
  })
  if (typeof found === 'string') return found
  const { mariadb, files } = found
  if (await isReplaced(pool, files, saved)) return !mariadb || (await predates(pool, saved)) ? 'reset' : 'foreign'
  // Unrelated MariaDB servers share ids, file names and GTIDs. Only the time of a file's creation tells them apart.
  const proven = !mariadb || (saved.born !== undefined && files.some(({ file }) => file === saved.file))
  return proven ? 'continues' : 'unknown'
}

/** MariaDB has no uuid. A data folder that is older than the log that we knew is taken to be that log's. */
async function predates(pool: Pool, { born }: BinlogPosition): Promise<boolean> {
  if (born === undefined) return false
  const older = await pool.query(
    `SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'mysql' AND UNIX_TIMESTAMP(CREATE_TIME) <= ${Number(born)} LIMIT 1`,
  )
  return older.length > 0
}

/** Whether the server has logged another server's transactions. */
async function hasApplied(login: Login, gtids: string): Promise<boolean> {
  if (!login.server.mariadb) return covers((await currentGtids(login)) ?? '', gtids)
  // A domain's own counter says nothing, since every server starts one. This state keeps a GTID for each writer.
  const state = String((await login.session.query('SELECT @@GLOBAL.gtid_binlog_state'))[0]![0]).split(',')
  const writerOf = (gtid: string): string => gtid.slice(0, gtid.lastIndexOf('-'))
  return gtids.split(',').every((gtid) => state.some((last) => writerOf(last) === writerOf(gtid) && covers(last, gtid)))
}
