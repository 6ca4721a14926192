import { toProblem } from '../../errors'
import type { Finding } from '../../errors/finding'
import type { SourceCheck } from '../../model/source'
import { tableLabel } from '../../model/table'
import type { Pool } from '../mysql/sql/pool'
import type { ChangefeedLog } from './log'
import { gcLifeSeconds } from './snapshot'

type TidbFinding = Omit<Finding, 'subject'>

const ADVISED_GC_SECONDS = 24 * 3600

const duration = (seconds: number): string =>
  seconds >= 7200 ? `${Math.round(seconds / 3600)} hours` : `${Math.ceil(seconds / 60)} minutes`

/** What TiDB and TiCDC need beyond the right to read. */
export async function tidbFindings(
  pool: Pool,
  log: ChangefeedLog | undefined,
  request: SourceCheck,
): Promise<Finding[]> {
  const { product } = await pool.server()
  const notes: TidbFinding[] = []
  if (product !== 'TiDB') {
    notes.push({
      id: 'wrong-server',
      level: 'error',
      title: 'This server is not TiDB',
      found: product,
      remedy: 'Use a source of kind mysql.',
    })
  } else {
    notes.push(gcNote(await gcLifeSeconds(pool), request))
    if (request.follow && request.selections.length) notes.push(...(await changefeedNotes(log, request)))
  }
  return notes.map((note) => ({ ...note, subject: request.name }))
}

/** For the connection test, which has no task: only that the sink and the API answer. It throws if one does not. */
export async function reachFindings(log: ChangefeedLog): Promise<Finding[]> {
  const note = await sinkNote(log)
  const api = log.changefeed && {
    id: 'changefeed',
    level: 'pass' as const,
    title: `TiCDC ${await log.changefeed.version()} answers`,
  }
  const sink =
    note.level === 'pass' && api && !log.feed.topic && !log.feed.directory ? { ...note, title: 'Kafka answers' } : note
  return (api ? [sink, api] : [sink]).map((note) => ({ ...note, subject: 'source' }))
}

function gcNote(life: number | undefined, { estimatedSeconds, follow }: SourceCheck): TidbFinding {
  const id = 'gc-life-time'
  if (life === undefined) return { id, level: 'skipped', title: 'The server does not show tidb_gc_life_time' }
  const needed = Math.max(2 * estimatedSeconds, follow ? ADVISED_GC_SECONDS : 0)
  if (life >= needed)
    return { id, level: 'pass', title: 'TiKV keeps old row versions for long enough', found: duration(life) }
  return {
    id,
    level: 'warning',
    title:
      life < 2 * estimatedSeconds
        ? 'TiKV may collect the snapshot before the load ends'
        : 'TiKV keeps old row versions only briefly',
    found: `tidb_gc_life_time is ${duration(life)}`,
    needed: duration(needed),
    remedy:
      'No row is lost, but a load then moves to a newer snapshot, and a changefeed that has to be created again means a rescan.',
    fix: `SET GLOBAL tidb_gc_life_time = '${Math.ceil(needed / 3600)}h';`,
  }
}

async function changefeedNotes(log: ChangefeedLog | undefined, { selections }: SourceCheck): Promise<TidbFinding[]> {
  if (!log) {
    const remedy = 'Set `changefeed` to a Kafka topic or a folder that TiCDC writes, or set the mode to load.'
    return [{ id: 'log-off', level: 'error', title: 'Following TiDB needs a TiCDC changefeed', remedy }]
  }
  const attempt = (id: string, work: () => Promise<TidbFinding>): Promise<TidbFinding> =>
    work().catch((error) => {
      const { message, remedy } = toProblem(error)
      return { id, level: 'error', title: message, remedy }
    })
  const notes = [await attempt('changefeed-sink', () => sinkNote(log))]
  if (log.feed.api) notes.push(await attempt('changefeed', () => feedNote(log)))

  const tables = selections.map(({ table }) => table)
  const keyless = tables.filter(({ key }) => !key.length).map(tableLabel)
  if (!log.feed.api) {
    notes.push({
      id: 'changefeed',
      level: keyless.length ? 'warning' : 'info',
      title: "Millrace cannot see this changefeed's filter",
      needed: `every table of the task, with no event filter${keyless.length ? `, and force-replicate for ${keyless.slice(0, 5).join(', ')}` : ''}`,
      remedy: "Give TiCDC's API, and the task creates a changefeed that fits.",
    })
  }
  if (!log.feed.timeZone && tables.some(({ columns }) => columns.some(({ kind }) => kind === 'timestamp'))) {
    const remedy = "Set changefeed.timeZone to the TiCDC server's zone to spare those reads."
    notes.push({
      id: 'changefeed-zone',
      level: 'info',
      title: 'A changed row with a TIMESTAMP is read again from TiDB',
      remedy,
    })
  }
  return notes
}

async function sinkNote(log: ChangefeedLog): Promise<TidbFinding> {
  const id = 'changefeed-sink'
  const sink = await log.sink()
  const state = await sink.examine()
  if (state === 'ready') return { id, level: 'pass', title: `TiCDC writes to ${sink.label}` }
  if (state === 'no-watermarks') {
    const title = `The messages in ${sink.label} carry no commit timestamps`
    return {
      id,
      level: 'error',
      title,
      needed: 'enable-tidb-extension=true',
      remedy: "Add it to the changefeed's sink URI.",
    }
  }
  // TiCDC creates a topic, but a folder that is missing here is not mounted.
  if (log.feed.api && (state === 'empty' || !log.feed.directory))
    return { id, level: 'pass', title: `TiCDC will write to ${sink.label}` }
  const title = state === 'absent' ? `Millrace cannot find ${sink.label}` : `TiCDC has written nothing to ${sink.label}`
  return { id, level: 'error', title, remedy: 'Check the name, and that the changefeed is running.' }
}

async function feedNote({ changefeed }: ChangefeedLog): Promise<TidbFinding> {
  const id = 'changefeed'
  const found = `TiCDC ${await changefeed!.version()}`
  const feed = await changefeed!.find()
  if (!feed) return { id, level: 'pass', title: `The task will create the changefeed ${changefeed!.id}`, found }
  const title = `The changefeed ${changefeed!.id} is ${feed.state}`
  if (feed.state === 'normal') return { id, level: 'pass', title, found }
  return {
    id,
    level: 'warning',
    title,
    found: feed.error?.message,
    remedy: 'The task resumes it, or creates it again, when it starts.',
  }
}
