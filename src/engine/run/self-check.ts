import type { Concern, TableStatus } from '../api/status'
import { problem } from '../errors'
import type { Lane, Outlet } from '../pipeline/lane'
import type { Pipeline } from '../pipeline/pipeline'
import type { Store } from '../store'
import type { Task } from '../task/schema'
import { SELF_CHECK_RATE, SelfCheck, type CheckedIndex } from '../verify/self-check'
import { count, plural } from '../words'
import { carryOut } from './requests'

/** A change that has waited this long has first claim on both servers. */
const BEHIND_MS = 1000
const MOST_NAMED = 3
const NEVER_LOADED = 'It has never been loaded, so it is not compared. Reload it to have it compared.'

function indexOf({ spec, label, destination, lanes, incomplete, extras }: Outlet): CheckedIndex {
  const all = [...lanes.values()]
  const ready = all.filter((lane) => lane.loaded && !lane.retired)
  return {
    ...{ spec, label, destination },
    feeds: all.map((lane) => lane.feed),
    loaded: new Set(ready.map((lane) => lane.feed)),
    incomplete: incomplete || ready.length < all.length || all.some((lane) => lane.inherited && lane.rejects > 0),
    sliced: all.some((lane) => lane.sliced),
    // Until a sweep has counted them, every one is accepted.
    accepted: extras ? (extras.accepted ?? Number.MAX_SAFE_INTEGER) : 0,
  }
}

function isBusy({ supervisor, writing, writer, agenda, layout, planning, owed }: Pipeline): boolean {
  const now = supervisor.clock.now()
  const waiting = [writer.oldestChangeAt, owed.oldestAt].some((since) => now - (since ?? now) > BEHIND_MS)
  const behind = [...planning.followers.values()].some(
    ({ started, lagMs }) => started && (lagMs ?? Infinity) > BEHIND_MS,
  )
  const reading =
    agenda.wanting.size > 0 ||
    [...layout.outlets.values()].some(({ scanning, sweeps }) => scanning > 0 || [...sweeps].some(({ begun }) => begun))
  return waiting || behind || reading || writer.loading || supervisor.troubles.size + writing.troubles.size > 0
}

/** Joins the self-check to a pipeline whose first plan is in place, and puts what it knows into the run's status. */
export class RunSelfCheck {
  private readonly check: SelfCheck
  private readonly rate: () => number

  constructor(
    private readonly pipeline: Pipeline,
    store: Store,
    task: () => Task,
  ) {
    const { supervisor, layout } = pipeline
    this.rate = () => task().limits?.selfCheckRowsPerSecond ?? SELF_CHECK_RATE
    this.check = new SelfCheck({
      task: task().name,
      store,
      clock: supervisor.clock,
      signal: supervisor.signal,
      rowsPerSecond: this.rate,
      indices: () => [...layout.outlets.values()].map(indexOf),
      busy: () => isBusy(pipeline),
      async owns({ destination }) {
        const outlet = layout.outlets.get(destination.identity)
        return outlet !== undefined && pipeline.owns(outlet)
      },
      catchUp: () => pipeline.written(),
      repair: (repair) => carryOut(pipeline, { kind: 'repair', repairs: [repair] }).then(() => pipeline.written()),
      note: pipeline.note,
    })
    supervisor.spawn(() => this.check.run())
    supervisor.onStop(() => this.check.flush())
  }

  table({ outlet, feed, loaded, pass, wanted, retired }: Lane): Pick<TableStatus, 'comparedAt' | 'checkNote'> {
    if (!loaded && !pass && !wanted && !retired && this.rate() > 0) return { checkNote: NEVER_LOADED }
    return this.check.of(outlet.destination.identity, feed)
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
