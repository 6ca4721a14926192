import { MillraceError } from '../../../errors'
import type { Position } from '../../../model/source'
import type { TableRef } from '../../../model/table'
import { covers, isMysqlSet } from './gtids'
import type { TableVersion } from './table-ids'

export interface Coordinates {
  /** Empty in a place that is known only by its GTIDs. */
  file: string
  offset: number
}

/** What a `Position` holds, as JSON. */
export interface BinlogPosition extends Coordinates {
  /** The identity of the server to which the coordinates belong. */
  server: string
  /** When the file was created, in epoch seconds: a reset log uses the same names again. */
  born?: number
  /** The transactions up to here. Absent on a server without GTIDs. */
  gtids?: string
  /** `gtids` may also hold later transactions, so it serves as a mark to reach, but not as a start. */
  ahead?: boolean
  /** A dump has read up to here, so the coordinates say the same as `gtids`. */
  level?: boolean
  /** The XA transactions that are prepared here, with the tables that each changes; null if those are unknown. */
  prepared?: Record<string, TableRef[] | null>
  /** On a server that filters its log: what tells whether each table has been replaced since, by `tableId`. */
  stamps?: Record<string, TableVersion>
}

/** The dump command has 32 bits for its offset. A file passes that only inside its last group of transactions. */
export const MAX_OFFSET = 2 ** 32 - 1

export function placeOf(position: Position): BinlogPosition {
  try {
    const place = JSON.parse(position) as BinlogPosition
    if (typeof place.file === 'string' && typeof place.offset === 'number') return place
  } catch {
    // Reported below.
  }
  throw new MillraceError('position-lost', 'The saved position is not one of a binary log.')
}

export function positionOf(place: BinlogPosition): Position {
  return JSON.stringify(place)
}

/** By number, since `bin.1000000` comes after `bin.999999`. */
export function compareFiles(a: string, b: string): number {
  const numberOf = (file: string): number => Number(file.slice(file.lastIndexOf('.') + 1))
  return numberOf(a) - numberOf(b)
}

export function compareCoordinates(a: Coordinates, b: Coordinates): number {
  return compareFiles(a.file, b.file) || a.offset - b.offset
}

export function hasReached(place: BinlogPosition, mark: BinlogPosition): boolean {
  if (place.server === mark.server && place.file && mark.file) {
    if (compareCoordinates(place, mark) >= 0) return true
    // A MySQL mark's coordinates may lie past its GTIDs, which are what was visible.
    if (!isMysqlSet(mark.gtids ?? '')) return false
  }
  return place.gtids !== undefined && mark.gtids !== undefined && !place.ahead && covers(place.gtids, mark.gtids)
}

/** Where an event of `size` bytes ends, given where the one before it ended and the 32 bits that its header holds. */
export function offsetAfter(previous: number, size: number, low: number): number {
  const least = previous + size
  // MariaDB 11.4 leaves the field empty inside a transaction.
  if (low === 0) return least
  const offset = least - (least % 2 ** 32) + low
  return Math.max(previous, offset < least - 2 ** 31 ? offset + 2 ** 32 : offset)
}
