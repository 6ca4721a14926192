import { MillraceError } from '../../../errors'
import type { Login, Pool } from '../sql/pool'
import type { DumpRequest } from './dump'
import { covers } from './gtids'
import { isReplaced } from './lineage'
import type { BinlogPosition } from './position'
import { Progress } from './progress'
import { currentGtids, logEnd, logFiles } from './status'
import { awaitLogged } from './visibility'

export interface ResumePoint {
  from: DumpRequest['from']
  progress: Progress
}

/** Decides how to ask this server for what comes after `saved`. Throws `position-lost` unless that is certain. */
export async function resumeFrom(pool: Pool, login: Login, saved: BinlogPosition): Promise<ResumePoint> {
  const { mariadb, identity } = login.server
  const lost = (message: string): MillraceError => new MillraceError('position-lost', message)
  const files = await logFiles(login)
  const gtids = await currentGtids(login)
  const sameServer = saved.server === identity
  const held = sameServer ? files.find(({ file }) => file === saved.file) : undefined

  if (sameServer && (await isReplaced(pool, files, saved)))
    throw lost(`The binary log has been reset, or belongs to another server: ${saved.file} is not the same.`)

  const exact = saved.ahead ? undefined : saved.gtids
  // To find a place by GTIDs the server reads its file from the top, up to a gigabyte, so coordinates come first.
  // But those that MySQL was asked for may be a little past the GTIDs that it gave with them.
  if (exact !== undefined && gtids !== undefined && !(held && (mariadb || saved.level))) {
    if (!sameServer && !exact) throw lost('Another server now answers at this address.')
    // A commit can reach us before MySQL counts it as executed.
    if (!covers(gtids, exact)) await awaitLogged(login)
    if (!covers(gtids, exact) && !covers((await currentGtids(login)) ?? '', exact)) {
      throw lost('The server lacks transactions that were already copied: its log was reset, or it is another server.')
    }
    return { from: { gtids: exact }, progress: new Progress({ ...saved, server: identity, level: undefined }, mariadb) }
  }

  if (!sameServer)
    throw lost('Another server now answers at this address, and there are no GTIDs to find the place by.')
  if (!held) throw lost(`The server has purged ${saved.file || 'that part of its log'}.`)
  if (!mariadb && exact !== undefined && saved.born === undefined) throw lost('The server no longer uses GTIDs.')
  const from = { file: saved.file, offset: saved.offset }
  if (gtids === undefined) return { from, progress: new Progress({ ...saved, gtids: undefined }, mariadb) }
  if (exact !== undefined) return { from, progress: new Progress(saved, mariadb) }

  // Today's GTIDs, with those that the dump adds, are exact from today's end on.
  await awaitLogged(login)
  const today = { ...saved, gtids: await currentGtids(login) }
  return { from, progress: new Progress(today, mariadb, await logEnd(login)) }
}
