import { MillraceError } from '../../../errors'
import type { LogPoint } from '../../../model/source'
import { errnoOf } from '../sql/errors'
import type { Login, Pool } from '../sql/pool'
import { birthOf, dump, FIRST_OFFSET } from './dump'
import { commitTimeOf, EVENT, isGtidEvent, typeOf } from './events'
import { covers, normalSet } from './gtids'
import { compareCoordinates, type Coordinates, type BinlogPosition } from './position'
import { Progress } from './progress'
import { currentGtids, logFiles } from './status'

export const DUMP_REFUSED = 1236

const notHeld = (message: string): MillraceError =>
  new MillraceError('position-lost', message, { remedy: 'Choose a point that the log holds, or reload the tables.' })

export async function locate(pool: Pool, point: LogPoint): Promise<BinlogPosition> {
  if ('time' in point) return locateTime(pool, point.time)
  return alone(pool, (login) => ('gtid' in point ? locateGtids(login, point.gtid.trim()) : locateOffset(login, point)))
}

async function alone(pool: Pool, search: (login: Login) => Promise<BinlogPosition>): Promise<BinlogPosition> {
  const login = await pool.connect()
  try {
    return await search(login)
  } finally {
    login.session.quit()
  }
}

/** An offset inside a transaction stands for that transaction's start. */
async function locateOffset(login: Login, point: Coordinates): Promise<BinlogPosition> {
  const files = await logFiles(login)
  const held = files.find(({ file }) => file === point.file)
  if (!held) throw notHeld(`The server holds ${files[0]!.file} to ${files.at(-1)!.file}, not ${point.file}.`)
  if (point.offset > held.offset) throw notHeld(`${point.file} ends at offset ${held.offset}.`)
  return lastBoundary(login, point.file, (boundary) => compareCoordinates(boundary, point) > 0)
}

/** The start of the first transaction that was committed in that second or later. */
async function locateTime(pool: Pool, time: string): Promise<BinlogPosition> {
  const second = Math.floor(Date.parse(time) / 1000)
  if (Number.isNaN(second)) {
    throw new MillraceError('bad-request', `${time} is not a time.`, { remedy: 'Write it as 2025-03-01T12:00:00Z.' })
  }
  const now = Number((await pool.query('SELECT UNIX_TIMESTAMP()'))[0]![0])
  if (second > Math.max(now, Date.now() / 1000)) throw notHeld(`${time} is in the future.`)
  const files = await pool.use((session, server) => logFiles({ session, server }))
  const oldest = await birthOf(pool, files[0]!.file)
  if (second < oldest) throw notHeld(`The log starts at ${new Date(oldest * 1000).toISOString()}.`)
  let low = 0
  for (let high = files.length - 1; low < high;) {
    const middle = Math.ceil((low + high) / 2)
    if ((await birthOf(pool, files[middle]!.file)) < second) low = middle
    else high = middle - 1
  }
  const isPast = (_: BinlogPosition, nextCommit?: number): boolean =>
    nextCommit === undefined || nextCommit >= second * 1000
  return alone(pool, (login) => lastBoundary(login, files[low]!.file, isPast, true))
}

/**
 * Walks over the places between transactions, from the start of `file`, to the first that `isPast`.
 * Gives that place if `inclusive`, else the one before it.
 */
async function lastBoundary(
  login: Login,
  file: string,
  isPast: (boundary: BinlogPosition, nextCommit?: number) => boolean,
  inclusive = false,
): Promise<BinlogPosition> {
  const start = { server: login.server.identity, file, offset: FIRST_OFFSET }
  const progress = new Progress(start, login.server.mariadb)
  let previous: BinlogPosition = start
  for await (const events of dump(login, { from: start })) {
    for (const event of events) {
      const type = typeOf(event)
      const between = type === EVENT.rotate || type === EVENT.mariadbCheckpoint
      if (isGtidEvent(type) || (between && !inclusive)) {
        progress.close()
        const boundary = progress.place()
        if (isPast(boundary, commitTimeOf(event))) return inclusive ? boundary : previous
        previous = boundary
      }
      if (between) progress.close()
      progress.pass(event)
    }
  }
  progress.close()
  return inclusive || !isPast(progress.place()) ? progress.place() : previous
}

/** The GTIDs are those already applied: following starts after them. */
async function locateGtids(login: Login, text: string): Promise<BinlogPosition> {
  const current = await currentGtids(login)
  if (current === undefined) {
    throw new MillraceError('unsupported', 'This server uses no GTIDs.', {
      remedy: 'Give a time, or a file and offset.',
    })
  }
  const gtids = login.server.mariadb ? mariadbGtids(text) : await mysqlGtids(login, text)
  if (!covers(current, gtids)) throw notHeld(`The server has not executed ${text}. It is at ${current}.`)
  try {
    for await (const events of dump(login, { from: { gtids } })) {
      if (events.some((event) => typeOf(event) === EVENT.format)) break
    }
  } catch (error) {
    throw errnoOf(error) === DUMP_REFUSED ? notHeld((error as Error).message) : error
  }
  return { server: login.server.identity, file: '', offset: 0, gtids }
}

function mariadbGtids(text: string): string {
  if (/^\d+-\d+-\d+(\s*,\s*\d+-\d+-\d+)*$/.test(text)) return text.replace(/\s/g, '')
  throw new MillraceError('bad-request', `${text} is not a MariaDB GTID.`, { remedy: 'Write it as 0-1-4711.' })
}

/** A single GTID stands for all up to it. Purged transactions of servers that the text does not name count as applied. */
async function mysqlGtids({ session }: Login, text: string): Promise<string> {
  let given = ''
  try {
    given = normalSet(text.replace(/^([\da-f-]{36}):(\d+)$/i, '$1:1-$2'))
  } catch {
    // Reported below.
  }
  if (!given) {
    const remedy = 'Write it as 3e11fa47-71ca-11e1-9e33-c80aa9429562:1-4711.'
    throw new MillraceError('bad-request', `${text} is not a MySQL GTID set.`, { remedy })
  }
  const purged = normalSet(String((await session.query('SELECT @@GLOBAL.gtid_purged'))[0]![0]))
  return normalSet([given, ...purged.split(',').filter((set) => !given.includes(set.slice(0, 36)))].join(','))
}
