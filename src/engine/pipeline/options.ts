import type { Finding } from '../errors/finding'
import type { Ends } from '../model/ends'
import type { RowChange } from '../model/source'
import type { Task } from '../model/task'
import type { Ownership } from '../ownership'
import type { TaskStore } from '../store/task-store'
import type { Clock } from '../util/clock'
import type { Note } from './note'

export type Purpose =
  /** Loads and follows. `justLoaded`: slices have done the load a moment ago, so no table is read again for its age. */
  | { kind: 'sync'; justLoaded?: boolean }
  /** Prepares the indices and notes the log positions. The checkpoint says that the load is done, which slices will do. */
  | { kind: 'prepare-slices' }
  /** Carries out requests under the lease. It follows no log, and leaves the checkpoint as it is. */
  | { kind: 'requests' }

export interface PipelineOptions {
  purpose: Purpose
  /** As it is now. Its servers and its mode do not change. */
  task(): Task
  /** Unique to this run. */
  run: string
  /** The machine, for messages. */
  holder: string
  ends: Pick<Ends, 'sources' | 'target'>
  store: TaskStore
  clock: Clock
  /** Plans the task against today's schemas, and opens the indices that it may write to. */
  ownership: Pick<Ownership, 'identify' | 'plan' | 'open' | 'visit' | 'owns' | 'isForeign'>
  /** Has the sources and the indices checked at the start, and again at this interval. */
  checks?: { everyMs: number; warn(finding: Finding): void }
  note: Note
  /** Says what the start is waiting for. */
  step?(step: string): void
  received?(source: string, change: RowChange): void
}
