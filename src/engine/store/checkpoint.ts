import type { Probe, Range, Slot } from '../plan/plan'
import type { Position } from '../sources/source'

/** All before it is durable in the target, listed as a reject, or owed here. A stored format: only add to it. */
export interface Checkpoint {
  /** By the source's name. */
  sources: Record<string, SourceCheckpoint>
  /** By the index's identity. */
  indices: Record<string, IndexCheckpoint>
  /** Another state folder has run the task since this one did: everything is owed, whatever the mode. */
  dropped?: true
}

export interface SourceCheckpoint {
  position: Position
  /** When the source logged the position, or was last seen idle at it, in epoch ms. */
  time?: number
  /** By table id. Row images before `certainFrom` are ignored: a rescan that starts after it stands for them. */
  tables: Record<string, { shape: string; certainFrom?: Position }>
}

export interface IndexCheckpoint {
  name: string
  /** One of its tables is paused, so extra documents have been left alone. */
  incomplete?: boolean
  /** By feed id. */
  feeds: Record<string, FeedCheckpoint>
  sweeps: SweepScope[]
}

export interface FeedCheckpoint {
  fingerprint: string
  /** It has been read whole at least once. */
  loaded: boolean
  /** Slices did that, and kept no links. */
  sliced?: boolean
  rowsRead: number
  /** A scan under way. Without `ranges`, nothing of it is done. */
  pass?: { ranges?: Range[]; sweep: boolean }
  /** A scan that has not begun. */
  wanted?: { sweep: boolean }
  rereads?: Slot[]
  probes?: Probe[]
}

/** A search for documents that should not be there: those of some feeds, or those with some values in a field. */
export interface SweepScope {
  feeds: string[]
  where?: { field: string; values: (string | number)[] }
}

/** What this state folder knows of the task's lease. */
export interface Tenure {
  /** The checkpoint holds only if the target names one of these as the last run. Several while a takeover is under way. */
  runs: string[]
  /** The last run of this folder sent nothing after this time. */
  freshUntil?: number
  /** A lost request of an earlier run may land until this time. */
  lateUntil?: number
}
