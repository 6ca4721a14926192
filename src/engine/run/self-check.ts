import type { Concern, TableStatus } from '../api/status'
import { problem } from '../errors'
import type { Task } from '../model/task'
import type { Ownership } from '../ownership'
import type { Note } from '../pipeline/note'
import type { Pipeline } from '../pipeline/pipeline'
import type { IndexView, TableView } from '../pipeline/status'
import type { Store } from '../store'
import type { Supervisor } from '../util/supervisor'
import { count, plural } from '../util/words'
import { SELF_CHECK_RATE, SelfCheck, type CheckedIndex } from '../verify/self-check'

const MOST_NAMED = 3
const NEVER_LOADED = 'It has never been loaded, so it is not compared. Reload it to have it compared.'

function indexOf({ spec, label, destination, syncs, incomplete, extras }: IndexView): CheckedIndex {
  const all = [...syncs.values()]
  const ready = all.filter((sync) => sync.loaded && sync.active)
  return {
    ...{ spec, label, destination },
    datasets: all.map((sync) => sync.dataset),
    loaded: new Set(ready.map((sync) => sync.dataset)),
    incomplete: incomplete || ready.length < all.length || all.some((sync) => sync.inherited && sync.rejects > 0),
    sliced: all.some((sync) => sync.sliced),
    // Until a sweep has counted them, every one is accepted.
    accepted: extras ? (extras.accepted ?? Number.MAX_SAFE_INTEGER) : 0,
  }
}

export interface SelfCheckNeeds {
  pipeline: Pipeline
  ownership: Pick<Ownership, 'owns'>
  supervisor: Supervisor
  store: Store
  task(): Task
  note: Note
}

/** Joins the self-check to a pipeline whose first plan is in place, and puts what it knows into the run's status. */
export class RunSelfCheck {
  private readonly check: SelfCheck
  private readonly rate: () => number

  constructor({ pipeline, ownership, supervisor, store, task, note }: SelfCheckNeeds) {
    this.rate = () => task().limits?.selfCheckRowsPerSecond ?? SELF_CHECK_RATE
    const catchUp = (): Promise<void> => pipeline.caughtUp('acknowledged')
    this.check = new SelfCheck({
      task: task().name,
      store,
      clock: supervisor.clock,
      signal: supervisor.signal,
      rowsPerSecond: this.rate,
      indices: () => pipeline.view.indices.map(indexOf),
      busy: () => pipeline.view.busy,
      async owns({ destination }) {
        const index = pipeline.view.indices.find((one) => one.destination.identity === destination.identity)
        return index !== undefined && ownership.owns(index.spec, index.destination)
      },
      catchUp,
      repair: (repair) => pipeline.request({ kind: 'repair', repairs: [repair] }).then(catchUp),
      note,
    })
    supervisor.spawn(() => this.check.run())
    supervisor.onStop(() => this.check.flush())
  }

  table(index: IndexView, { dataset, loaded, state }: TableView): Pick<TableStatus, 'comparedAt' | 'checkNote'> {
    if (!loaded && state.kind === 'idle' && this.rate() > 0) return { checkNote: NEVER_LOADED }
    return this.check.of(index.destination.identity, dataset)
  }

  /** One for each index with differences that are not repaired. */
  get concerns(): Concern[] {
    return [...this.check.unrepaired()].map(([index, listed]) => {
      const named = listed.slice(0, MOST_NAMED).map(({ kind, id, key }) => `${kind} ${id || key}`)
      const more = listed.length > named.length ? ` and ${count(listed.length - named.length)} more` : ''
      const { code, message, remedy } = listed[0]!.reason!
      const found = `The self-check has left ${plural(listed.length, 'difference')} in ${index}: ${named.join(', ')}${more}.`
      return { ...problem(code, `${found} ${message}`, remedy), index }
    })
  }
}
