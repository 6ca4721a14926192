import { MillraceError } from '../../errors'
import type { Position } from '../../model/source'

/** TiDB's timestamps have 64 bits: Unix milliseconds, then an 18-bit counter. No double holds one. */
export type Tso = bigint

const COUNTER_BITS = 18n

export const timeOf = (tso: Tso): number => Number(tso >> COUNTER_BITS)
export const tsoAt = (ms: number): Tso => BigInt(ms) << COUNTER_BITS

/** Where to read a topic from again: in each partition, the oldest record that may hold a later commit. */
export interface TopicOffsets {
  topicId: string
  offsets: bigint[]
}

/** Every commit up to and including `tso` has been delivered. */
export interface TidbPosition {
  tso: Tso
  bookmark?: TopicOffsets
}

export function positionOf({ tso, bookmark }: TidbPosition): Position {
  return bookmark ? `${tso} ${bookmark.topicId} ${bookmark.offsets.join()}` : String(tso)
}

export function placeOf(position: Position): TidbPosition {
  const [, tso, topicId, offsets] = /^(\d+)(?: (\S+) ([\d,]+))?$/.exec(position) ?? []
  if (!tso) throw new MillraceError('position-lost', 'The saved position is not one of TiDB.')
  return { tso: BigInt(tso), bookmark: topicId ? { topicId, offsets: offsets!.split(',').map(BigInt) } : undefined }
}

export const formatTso = (tso: Tso): string => `TSO ${tso} (${new Date(timeOf(tso)).toISOString()})`

export function notHeld(where: string, tso: Tso): MillraceError {
  return new MillraceError('position-lost', `${where} does not hold the changes since ${formatTso(tso)}.`, {
    remedy: "Choose a later point, and keep the changefeed's output for longer than the task may be stopped.",
  })
}

/** The digits of a timestamp that `JSON.parse` has rounded, from the text that it parsed. */
export function exactTso(text: string, key: string, rounded: number): Tso {
  // Inside a string a quote is escaped, so this finds only members. Of those, a column may share the name.
  for (let at = text.lastIndexOf(`"${key}"`); at > 0; at = text.lastIndexOf(`"${key}"`, at - 1)) {
    const [, digits] = /^\s*:\s*(\d+)/.exec(text.slice(at + key.length + 2, at + key.length + 40)) ?? []
    if (digits && Number(digits) === rounded) return BigInt(digits)
  }
  throw new SyntaxError(`${key} is not a timestamp`)
}
