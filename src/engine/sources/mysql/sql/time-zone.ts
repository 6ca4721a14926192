import { offsetText } from '../../../documents/date-patterns'
import { zoneOf } from '../../../documents/zones'
import type { Pool } from './pool'

const WEEK_MS = 7 * 86_400_000
const WEEKS = 53

function agrees(zone: string, instants: readonly number[], offsets: readonly number[]): boolean {
  try {
    return instants.every((instant, at) => zoneOf(zone).offsetAt(instant) === offsets[at])
  } catch {
    // It is not a name that Node knows.
    return false
  }
}

/**
 * A zone with these offsets, in minutes, at these instants; undefined for UTC. A server often says only `SYSTEM`, and
 * its system only `CST`, which is the name of several zones. So a name counts only if its offsets agree.
 */
export function zoneWith(
  names: readonly string[],
  instants: readonly number[],
  offsets: readonly number[],
): string | undefined {
  if (offsets.every((offset) => offset === 0)) return undefined
  const fits = (zone: string): boolean => agrees(zone, instants, offsets)
  const named = names.find((name) => name.includes('/') && fits(name))
  const present = offsetText(offsets[0]!, ':')
  if (named || offsets.every((offset) => offset === offsets[0])) return named ?? present
  return [Intl.DateTimeFormat().resolvedOptions().timeZone, ...Intl.supportedValuesOf('timeZone')].find(fits) ?? present
}

/** The zone in which the server's clock fills a DATETIME, unless a client chooses another. */
export async function serverTimeZone(pool: Pool): Promise<string | undefined> {
  const instants = Array.from({ length: WEEKS }, (_, weeks) => Date.now() - weeks * WEEK_MS)
  const offsets = instants.map((instant) => {
    const utc = `'${new Date(instant).toISOString().slice(0, 19).replace('T', ' ')}'`
    return `TIMESTAMPDIFF(MINUTE, ${utc}, CONVERT_TZ(${utc}, '+00:00', @@global.time_zone))`
  })
  const [row = []] = await pool.query(`SELECT @@global.time_zone, @@global.system_time_zone, ${offsets.join(', ')}`)
  return zoneWith(row.slice(0, 2).map(String), instants, row.slice(2).map(Number))
}
