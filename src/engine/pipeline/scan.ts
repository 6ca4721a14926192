import type { Range } from '../model/plan'
import type { ScanReason } from '../store/checkpoint'
import type { Ticket } from './work-tracker'

export interface ScanRequest {
  reason: ScanReason
  ticket: Ticket
}

/** What is left of one key range. */
export interface RangeCursor {
  range: Range
}

/** One reading of a whole table. */
export interface Scan extends ScanRequest {
  startedAt: number
  /** Rows that were read before this run. */
  rowsBefore: number
  /** Undefined until the table has been split into ranges. */
  cursors?: Set<RangeCursor>
}

/** Only an index that was empty can hold no document whose row has gone. */
export function needsSweep({ reason }: Pick<ScanRequest, 'reason'>): boolean {
  return reason !== 'snapshot'
}
