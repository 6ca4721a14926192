import type { Problem } from '../errors'

/** Times are epoch milliseconds. */
export type TaskState =
  /** Never started. */
  | { kind: 'new' }
  | { kind: 'starting'; step: string }
  | { kind: 'running'; phase: 'loading' | 'catching-up' | 'following' }
  /** Heals by itself. */
  | { kind: 'retrying'; problem: Problem; retryAt: number }
  /** Still running, but with rejects, a paused table or a concern. */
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
  /** When the self-check had last compared all its rows and all its index's documents. */
  comparedAt?: number
  /** What the self-check leaves out, or why it does not compare the table. */
  checkNote?: string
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

/**
 * `ok`: the index equals the source, but for the last few seconds. `busy`: it will, once the work under way is done.
 * `waiting`: for a server. `attention`: it will not, unless someone acts. `idle`: the task does not run.
 */
export type Health = 'ok' | 'busy' | 'waiting' | 'attention' | 'failed' | 'idle'

/** Something that keeps the indices from being right, besides rejects and paused tables. */
export interface Concern extends Problem {
  /** The index that it is about, if any. */
  index?: string
}

export interface TaskStatus {
  name: string
  state: TaskState
  /** Follows from the rest. */
  health: Health
  concerns: Concern[]
  /** The task does not run, and its rules were edited since it did. */
  editWaits?: true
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
  /** The age of the oldest commit whose effects are not all acknowledged; 0 when there is none, absent when unknown. */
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
