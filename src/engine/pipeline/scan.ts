import type { RangeReader } from '../datasets/range-reader'
import type { ScanReason } from '../store/checkpoint'
import type { Ticket } from './work-tracker'

export interface ScanRequest {
  reason: ScanReason
  ticket: Ticket
}

/** One reading of a whole table. */
export interface Scan extends ScanRequest {
  startedAt: number
  /** Rows that were read before this run. */
  rowsBefore: number
  /** Those that have not ended. Undefined until the table has been split into ranges. */
  readers?: Set<RangeReader>
}

/** Only an index that was empty can hold no document whose row has gone. */
export function needsSweep({ reason }: Pick<ScanRequest, 'reason'>): boolean {
  return reason !== 'snapshot'
}
