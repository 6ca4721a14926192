import type { Problem } from '../errors'
import type { Unsearchable } from '../model/target'
import type { Reject } from './status'

export interface VerifyOptions {
  level: 'counts' | 'sample' | 'full'
  /** Only these indices. */
  indices?: string[]
  /** Checks the standby of each index that is being rebuilt, in place of the indices that readers use. */
  standby?: boolean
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
  /**
   * `misrouted`: a copy under a routing value, which no write by id reaches. `rejected`: a rule fails on the row, or
   * another row has its id. `unverified`: the row kept changing.
   */
  kind: 'missing' | 'different' | 'extra' | 'misrouted' | 'rejected' | 'unverified'
  index: string
  /** Empty for a rejected row whose id is not known. */
  id: string
  routing?: string
  table?: string
  key?: string
  /** Values are JSON text; an absent one means that the field is absent. */
  fields?: { path: string; expected?: string; found?: string }[]
  /** Why the row is rejected, or why a repair has left the difference. */
  reason?: Problem
  /** Of a rejected row: the index holds its last good document. */
  stale?: boolean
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
  /** The numbered index that was read, if it is a rebuild's standby. */
  standby?: string
  /** What the task's status and rejects call it, if a rebuild has given it another name there. */
  label?: string
  /** Tells the index that was read from a later one of its name. */
  identity?: string
  tables: string[]
  /** Those of the tables that could not be read. */
  unread?: string[]
  /** `changing`: the counts differ, but the source was being written to, and no difference held. */
  outcome: 'pending' | 'agree' | 'differ' | 'changing' | 'failed'
  /** The documents that the source should give. A rejected row counts as one. */
  sourceCount?: number
  targetCount?: number
  compared: number
  missing: number
  different: number
  extra: number
  misrouted: number
  rejected: number
  unverified: number
  /** Documents that were not judged: they may be those of rejected rows, or of a table that could not be read. */
  kept?: number
  /** Whether extra documents may be deleted without asking. */
  owned: boolean
  /** Where the counts differ: the key ranges that hold the difference. */
  ranges?: { table: string; from: string; to: string; source: number; target: number }[]
  totals?: TotalsCheck[]
  /** Fields whose stored values a search can miss. They are no difference. */
  unsearchable?: Unsearchable[]
  /** For a sample: what it proves, as a sentence. */
  confidence?: string
  problem?: Problem
}

export interface RepairOutcome {
  at: number
  written: number
  deleted: number
  /** Differences that had gone by the time of the repair. */
  alreadyRight: number
  left: { count: number; reason: Problem }[]
}

/** A result in words, which claim no more than was compared. */
export interface Summary {
  headline: string
  tone: 'accent' | 'neutral' | 'ok' | 'warn' | 'danger'
  /** The level, the rows and the indices, as sentences. */
  coverage: string
  /** What the last repair did, and what it left and why. */
  repair?: { done: string; left: string[] }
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
  /** How many indices the task has, checked or not. */
  indexCount?: number
  /** Rows of the checked indices that the task lists as rejects. */
  rejects: number
  repaired: number
  lastRepair?: RepairOutcome
  summary: Summary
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
  /** Rejected rows, if there are any. They are written only if they no longer fail. */
  rejected?: number
}

export interface RowInspection {
  /** Absent for a document whose row cannot be told. */
  row?: { table: string; key: string }
  /** Why it cannot, as a sentence. */
  untraced?: string
  /** The numbered index that was read, if it is a rebuild's standby. */
  standby?: string
  rows: { table: string; cells: { column: string; value: string | null }[] }[]
  /** Bodies are JSON text. */
  documents: { id: string; expected?: string; stored?: string; fields: NonNullable<Difference['fields']> }[]
  problem?: Problem
}

export interface Report extends Verification {
  masked: boolean
  differencesTotal: number
  differences: Difference[]
  rejectedRows: Reject[]
}

export type ReportFormat = 'html' | 'json' | 'csv'

export interface VerificationCalls {
  /** Returns at once; `verification` events follow. `resume` names an unfinished one to carry on with. */
  startVerification(task: string, options: VerifyOptions, resume?: string): Promise<Verification>
  cancelVerification(id: string): Promise<void>
  /** Newest first. */
  listVerifications(task: string): Promise<Verification[]>
  listDifferences(id: string, offset: number, limit: number): Promise<{ total: number; items: Difference[] }>
  /** What the task's self-check has found, and may not or cannot repair. It holds no values. */
  listUnrepaired(task: string, offset: number, limit: number): Promise<{ total: number; items: Difference[] }>
  previewRepair(id: string, request: RepairRequest): Promise<RepairPreview>
  /** Repairs, checks the same documents again, and gives the updated result. */
  repair(id: string, request: RepairRequest): Promise<Verification>
  renderReport(id: string, format: ReportFormat, mask: boolean): Promise<string>
  /** `table` is a label from the task's status; `key` is the key's text, as in a reject. */
  inspectRow(task: string, index: string, table: string, key: string, standby?: boolean): Promise<RowInspection>
  /** The same for the row behind a document of the index that readers use. */
  inspectDocument(task: string, index: string, id: string): Promise<RowInspection>
}
