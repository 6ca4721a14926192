import type { TimelineEvent } from '../../api/status'
import type { Dataset, IndexPlan } from '../../model/plan'
import type { Destination } from '../../model/target'
import type { Repair, Store } from '../../store'
import type { Clock } from '../../util/clock'

/** An index of the run's present plan. */
export interface CheckedIndex extends IndexPlan {
  label: string
  destination: Destination
  /** The datasets that have been loaded and are not paused. No other is compared, since a repair would load it. */
  loaded: ReadonlySet<Dataset>
  /** A document that no row is known to make may still be right. */
  incomplete: boolean
  /** Other processes loaded it, so the links of its over-long ids are not known. */
  sliced: boolean
  /** In an index of several writers: how many documents without a row had ids like the task's when it came. */
  accepted: number
}

/** All that the self-check needs of a run. */
export interface Host {
  task: string
  store: Store
  clock: Clock
  signal: AbortSignal
  /** Zero switches it off. */
  rowsPerSecond(): number
  indices(): CheckedIndex[]
  /** Whether the run has real work to do. */
  busy(): boolean
  /** Whether the task may delete extra documents from the index today. */
  owns(index: CheckedIndex): Promise<boolean>
  /** Resolves once all that was committed before the call is written. */
  catchUp(): Promise<void>
  /** Resolves once the run's writer has carried it out. */
  repair(repair: Repair): Promise<void>
  note(level: TimelineEvent['level'], message: string): void
}
