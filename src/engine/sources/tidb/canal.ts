import { MillraceError } from '../../errors'
import { exactTso, type Tso, tsoAt } from './position'

export type Cells = Record<string, string | null>

/** A canal-json message, with the members that are of use here. */
export interface CanalMessage {
  database: string
  table: string
  isDdl: boolean
  type: string
  sql: string
  /** The commit's time, in epoch ms. */
  es: number
  mysqlType: Record<string, string> | null
  sqlType: Record<string, number> | null
  /** For a DELETE, the removed rows. */
  data: Cells[] | null
  old: Cells[] | null
  _tidb?: { commitTs?: number; watermarkTs?: number }
}

export interface CanalEvent {
  message: CanalMessage
  /** The commit. Of a watermark, a time below which every commit has been sent. */
  tso: Tso
  watermark: boolean
}

export function parseEvent(text: string, where: string): CanalEvent {
  try {
    const message = JSON.parse(text) as CanalMessage
    if (typeof message.type !== 'string' || typeof message.es !== 'number') throw new SyntaxError('no type or time')
    const watermark = message.type === 'TIDB_WATERMARK'
    const key = watermark ? 'watermarkTs' : 'commitTs'
    const rounded = message._tidb?.[key]
    if (rounded !== undefined) return { message, watermark, tso: exactTso(text, key, rounded) }
    // Only the millisecond is known. A change counts as its last moment, so that it is never taken for a repeat.
    return { message, watermark, tso: watermark ? tsoAt(message.es) : tsoAt(message.es + 1) - 1n }
  } catch {
    // The parser's own message quotes the text, which is the user's data.
    throw new MillraceError('unsupported', `${where} holds a message that is not canal-json.`, {
      remedy: 'Give the task a sink of its own, with protocol=canal-json&enable-tidb-extension=true.',
    })
  }
}
