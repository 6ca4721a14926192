import type { Problem } from '../errors'

/** Times are epoch milliseconds. */
export type TaskState =
  /** Never started. */
  | { kind: 'new' }
  | { kind: 'starting'; step: string }
  | { kind: 'running'; phase: 'loading' | 'catching-up' | 'following' }
  /** Heals by itself. */
  | { kind: 'retrying'; problem: Problem; retryAt: number }
  /** Still running, but rows were refused or a table is paused. */
  | { kind: 'attention'; problem: Problem }
  /** Both keep the checkpoint. A paused task's log expiry is watched; a stopped one runs no schedules either. */
  | { kind: 'paused' }
  | { kind: 'stopped' }
  /** A task in load mode has loaded everything. */
  | { kind: 'done' }
  | { kind: 'failed'; problem: Problem }

export interface TableStatus {
  label: string
  index: string
  phase: 'waiting' | 'loading' | 'sweeping' | 'following' | 'done' | 'paused'
  /** Rows read in the current or last scan, and an estimate of its total. */
  rowsRead: number
  rowsTotal: number
  secondsLeft?: number
  rejects: number
  /** Why it is paused. */
  problem?: Problem
}

export interface SourceStatus {
  name: string
  /** The checkpoint, for people. */
  position?: string
  /** When the source last sent a change or a heartbeat. */
  heardAt?: number
  /** When the log is expected to lose the checkpoint, if the task does not run before. */
  expiresAt?: number
}

export interface TaskStatus {
  name: string
  state: TaskState
  /** When this was true. A live state older than a few seconds proves nothing. */
  at: number
  tables: TableStatus[]
  sources: SourceStatus[]
  /** In this run: rows read by query, changes received from the log, and writes acknowledged. */
  read: number
  changes: number
  written: number
  /** Writes acknowledged a second. */
  rate: number
  /** The age of the oldest commit that is not yet acknowledged; 0 when there is none. */
  lagMs?: number
  pendingWrites: number
  pendingBytes: number
  rejects: number
  secondsLeft?: number
}

export interface Reject extends Problem {
  index: string
  table: string
  key: string
  id?: string
  at: number
}

export interface TimelineEvent {
  at: number
  level: 'info' | 'warning' | 'error'
  message: string
}
