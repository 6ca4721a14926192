import type { Problem } from '../errors'

export interface VerifyOptions {
  level: 'counts' | 'sample' | 'full'
  /** Only these indices. */
  indices?: string[]
  /** Rows to sample from each index. Default: 3,000. */
  sampleSize?: number
  rowsPerSecond?: number
  /** Keeps values out of the stored result, and so out of every report. */
  mask?: boolean
  /** Checks one of `count` equal parts; `index` counts from 0. */
  slice?: { index: number; count: number }
}

export interface Difference {
  /** Unique within its verification. */
  n: number
  /** An `unverified` row kept changing. */
  kind: 'missing' | 'different' | 'extra' | 'unverified'
  index: string
  id: string
  table?: string
  key?: string
  /** Values are JSON text; an absent one means that the field is absent. */
  fields?: { path: string; expected?: string; found?: string }[]
  repaired?: boolean
}

/** A figure that the source and the target each computed by themselves. */
export interface TotalsCheck {
  field: string
  measure: 'present' | 'sum' | 'min' | 'max'
  source: number
  target: number
  agree: boolean
}

export interface IndexVerdict {
  index: string
  tables: string[]
  /** `changing`: the counts differ, but the source was being written to, and no difference held. */
  outcome: 'pending' | 'agree' | 'differ' | 'changing' | 'failed'
  sourceCount?: number
  targetCount?: number
  compared: number
  missing: number
  different: number
  extra: number
  unverified: number
  /** Whether extra documents may be deleted without asking. */
  owned: boolean
  /** Where the counts differ: the key ranges that hold the difference. */
  ranges?: { table: string; from: string; to: string; source: number; target: number }[]
  totals?: TotalsCheck[]
  /** For a sample: what it proves, as a sentence. */
  confidence?: string
  problem?: Problem
}

export interface Verification {
  id: string
  task: string
  taskHash: string
  options: VerifyOptions
  /** A cancelled, failed or interrupted one can be resumed. */
  state: 'running' | 'finished' | 'cancelled' | 'failed'
  /** Finished, with no difference, no unverified row and no reject left. */
  clean: boolean
  startedAt: number
  endedAt?: number
  progress: { done: number; total: number }
  servers: { name: string; product: string; version: string; position?: string }[]
  indices: IndexVerdict[]
  rejects: number
  repaired: number
  /** The command line that repeats it. */
  command: string
  problem?: Problem
}

export interface RepairRequest {
  /** The `n` of each difference to repair. Default: all. */
  only?: number[]
  /** Consent to delete extra documents in an index that may have other writers. */
  deleteUnowned?: boolean
}

export interface RepairPreview {
  writes: number
  deletes: number
  /** Extra documents that stay unless `deleteUnowned` is given. */
  needConsent: number
}

export interface RowInspection {
  rows: { table: string; cells: { column: string; value: string | null }[] }[]
  /** Bodies are JSON text. */
  documents: { id: string; expected?: string; stored?: string; fields: NonNullable<Difference['fields']> }[]
  problem?: Problem
}

export type ReportFormat = 'html' | 'json' | 'csv'

export interface VerificationCalls {
  /** Returns at once; `verification` events follow. `resume` names an unfinished one to carry on with. */
  startVerification(task: string, options: VerifyOptions, resume?: string): Promise<Verification>
  cancelVerification(id: string): Promise<void>
  /** Newest first. */
  listVerifications(task: string): Promise<Verification[]>
  listDifferences(id: string, offset: number, limit: number): Promise<{ total: number; items: Difference[] }>
  previewRepair(id: string, request: RepairRequest): Promise<RepairPreview>
  /** Repairs, checks the same documents again, and gives the updated result. */
  repair(id: string, request: RepairRequest): Promise<Verification>
  renderReport(id: string, format: ReportFormat, mask: boolean): Promise<string>
  /** `table` is a label from the task's status; `key` is the key's text, as in a reject. */
  inspectRow(task: string, index: string, table: string, key: string): Promise<RowInspection>
}
