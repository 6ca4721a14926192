import { RuleError } from './rule-error'

const MINUTE = 60_000
const DAY = 86_400_000
const CACHED_DAYS = 50_000

/** Offsets are in minutes east of UTC, and times in epoch milliseconds. */
export interface Zone {
  offsetAt(instant: number): number
  /** `wall` is the wall time read as UTC. A repeated or skipped time takes the offset from before the change. */
  offsetOfWall(wall: number): number
}

const zones = new Map<string, Zone>()

export function zoneOf(name: string): Zone {
  let zone = zones.get(name)
  if (!zone) zones.set(name, (zone = fixedZone(name) ?? namedZone(name)))
  return zone
}

function fixedZone(name: string): Zone | undefined {
  const match = /^(?:UTC|GMT)?(?:([+-])(0?\d|1[0-8])(?::?([0-5]\d))?)?$|^Z$/i.exec(name)
  if (!match) return undefined
  const offset = (match[1] === '-' ? -1 : 1) * (Number(match[2] ?? 0) * 60 + Number(match[3] ?? 0))
  return { offsetAt: () => offset, offsetOfWall: () => offset }
}

function namedZone(name: string): Zone {
  let format: Intl.DateTimeFormat
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' })
  } catch {
    throw new RuleError(`"${name}" is not a time zone.`, 'Write a name such as Asia/Shanghai, or an offset: +08:00.')
  }
  // The seconds of local mean time, before about 1900, are dropped: search servers refuse them in an offset.
  const exact = (instant: number): number => {
    const match = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(instant))
    return match ? (match[1] === '-' ? -1 : 1) * (Number(match[2]) * 60 + Number(match[3])) : 0
  }
  const midnights = new Map<number, number>()
  const atMidnight = (day: number): number => {
    let offset = midnights.get(day)
    if (offset === undefined) {
      if (midnights.size >= CACHED_DAYS) midnights.clear()
      midnights.set(day, (offset = exact(day * DAY)))
    }
    return offset
  }
  const offsetAt = (instant: number): number => {
    const day = Math.floor(instant / DAY)
    const offset = atMidnight(day)
    return offset === atMidnight(day + 1) ? offset : exact(instant)
  }
  return {
    offsetAt,
    offsetOfWall(wall) {
      const day = Math.floor(wall / DAY)
      const before = atMidnight(day - 1)
      const after = atMidnight(day + 2)
      if (before === after || offsetAt(wall - before * MINUTE) === before) return before
      return offsetAt(wall - after * MINUTE) === after ? after : before
    },
  }
}
