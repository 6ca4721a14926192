import type { Probe, Range, RowKey } from '../model/plan'
import type { Position } from '../model/source'
import type { TableSchema } from '../model/table'

/** All before it is durable in the target, listed as a reject, or owed here. A stored format: only add to it. */
export interface Checkpoint {
  /** By the source's name. */
  sources: Record<string, SourceCheckpoint>
  /** By the index's identity. */
  indices: Record<string, IndexCheckpoint>
  /** The time of the oldest commit that some of the owed work is for, in epoch ms. */
  owedSince?: number
  /** Everything is owed, whatever the mode: another state folder has run the task since, or every table is paused. */
  dropped?: true
}

export interface SourceCheckpoint {
  position: Position
  /** When the source logged the position, or was last seen idle at it, in epoch ms. */
  time?: number
  /** The source's settings or grants kept changes out of the log, so a rescan is due once they are put right. */
  blind?: true
  /** By table id. Row images before `certainFrom` are ignored: a rescan that starts after it stands for them. */
  tables: Record<string, { shape: string; certainFrom?: Position }>
}

/** What each `shape` of the checkpoint stands for. It is stored apart, since it is large and seldom changes. */
export type CheckpointSchemas = Record<string, Pick<TableSchema, 'columns' | 'key'>>

export interface IndexCheckpoint {
  name: string
  /** That of the task's claim when this was saved. */
  since?: number
  /** Of an index that is loaded beside the one that it will replace. */
  generation?: number
  /** In an index that the task does not own: the documents whose ids name no row. */
  extras?: Extras
  /** One of its tables is paused, so extra documents have been left alone. */
  incomplete?: boolean
  /** By dataset id. */
  feeds: Record<string, DatasetCheckpoint>
  sweeps: SweepScope[]
}

export interface Extras {
  /** How many were there when the user chose to keep them. Absent until they have been counted. */
  accepted?: number
  found: number
}

/** Why a whole table is read. */
export type ScanReason =
  /** Its first load, into an empty index. */
  | 'snapshot'
  /** Its rule is new or edited, and the index holds documents already. */
  | 'rule-changed'
  /** The index was emptied or replaced, or another task has been in it. */
  | 'index-changed'
  | 'schema-changed'
  /** The log does not hold every change since the checkpoint. */
  | 'log-gap'
  /** The log says that rows changed, but not which. */
  | 'unknown-rows'
  /** No log keeps it current, or its filter can change by itself. */
  | 'refresh'
  /** A user or a schedule asked for it. */
  | 'reload'
  /** A read of a table without a key broke off. */
  | 'interrupted'
  /** The target cannot fence, and an earlier run's requests may have landed late. */
  | 'lost-requests'

export interface DatasetCheckpoint {
  fingerprint: string
  /** A digest of which values its documents leave out or mask. */
  exposure?: string
  /** The index may hold its documents under an earlier rule. With `redact`, that rule showed what this one hides. */
  inherited?: 'keep' | 'redact'
  /** It has been read whole at least once. */
  loaded: boolean
  /** Slices did that, and kept no links. */
  sliced?: boolean
  rowsRead: number
  /** A scan under way. Without `ranges`, nothing of it is done. */
  pass?: { ranges?: Range[]; sweep: boolean; reason?: ScanReason }
  /** A scan that has not begun. */
  wanted?: { sweep: boolean; reason?: ScanReason }
  rereads?: RowKey[]
  probes?: Probe[]
}

/** A search for documents that should not be there: those of some datasets, or those with some values in a field. */
export interface SweepScope {
  feeds: string[]
  where?: { field: string; values: (string | number)[] }
}

/** What this state folder knows of the task's lease. */
export interface LeaseState {
  /** The checkpoint holds only if the target names one of these as the last run. Several while a takeover is under way. */
  runs: string[]
  /** No write of this folder's runs has a version above this. */
  ceiling?: number
  /** The last run of this folder sent nothing after this time. */
  freshUntil?: number
  /** A lost request of an earlier run may land until this time. */
  lateUntil?: number
}
