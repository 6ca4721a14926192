import { retryOf, toProblem } from '../../errors'
import type { Dataset } from '../../model/plan'
import type { Records } from '../../store'
import { Condition } from '../../util/condition'
import type { CheckedIndex, Host } from './host'
import { forgetPlaces, placesOf, type ScanPosition, type Unrepaired } from './positions'
import { RepairLog } from './repair-log'
import { keyOfWalk, Walk } from './walk'

export type { CheckedIndex, Host }

export const SELF_CHECK_RATE = 100

const TURN_MS = 2000
const MOST_TURN_ROWS = 5000
/** However few rows a turn finds, it asks both servers. */
const LEAST_COST = 50
/** The most that all walks rest for after one turn. What it has cost beyond that, its own walk makes up for. */
const MOST_SHARED_COST = 1000
const AFTER_FAILURE_MS = 30_000

/** What the self-check can say of one table. */
export interface TableCheck {
  /** When its rows, and its index's documents, had last all been compared. */
  comparedAt?: number
  /** What that leaves out, or why it is not compared. */
  checkNote?: string
}

/** Compares a running task's tables and indices in turn, slowly, and repairs what the log has not shown. */
export class SelfCheck {
  private walks = new Map<string, Walk>()
  private readonly places: Records<ScanPosition>
  /** What the last run left, until the first plan has taken it up. */
  private readonly stored: Map<string, ScanPosition>
  private readonly log: RepairLog
  /** What the walk that went last had had, so that one which has rested gets no more than its share. */
  private level = 0

  constructor(private readonly host: Host) {
    this.places = placesOf(host.store, host.task)
    this.stored = new Map(this.places.list().map((place) => [place.key, place]))
    this.log = new RepairLog(host)
    this.arrange()
  }

  /** Resolves when the host's signal aborts. It fails only if the store does. */
  async run(): Promise<void> {
    const { clock, signal } = this.host
    const condition = new Condition(clock)
    signal.addEventListener('abort', () => condition.notifyAll())
    for (let rest = TURN_MS; !signal.aborted;) {
      // A long rest is taken in parts, so that a new rate applies at once.
      const rate = this.host.rowsPerSecond()
      const part = Math.min(rest, TURN_MS)
      await condition.wait(part)
      rest = rate === this.host.rowsPerSecond() ? rest - part : 0
      if (rest <= 0 && !signal.aborted) rest = await this.turn()
    }
  }

  /** Tells the timeline of the repairs that it has not heard of. */
  flush(): void {
    this.log.flush()
  }

  /** Gives the next walk its turn, and says for how many milliseconds to rest after it. */
  async turn(): Promise<number> {
    const { host } = this
    const rate = host.rowsPerSecond()
    this.arrange()
    this.log.tick()
    const next = rate > 0 && !host.busy() ? this.next() : undefined
    if (!next) return TURN_MS
    const { walk, what } = next
    const { place } = walk
    const rows = Math.min(MOST_TURN_ROWS, Math.ceil((rate * TURN_MS) / 1000))
    let spent = Math.min(place.debt, Math.ceil((rate * TURN_MS) / 1000))
    if (what === 'wait') place.debt -= spent
    else {
      const cost = Math.max(LEAST_COST, await this.attempt(walk, what, rows))
      spent = Math.min(cost, walk.atOnce ? rows : Math.max(rows, MOST_SHARED_COST))
      place.debt += cost - spent
    }
    if (host.signal.aborted) return 0
    walk.had = (this.level = Math.max(walk.had, this.level)) + spent
    this.places.put(place.key, place)
    this.log.tick()
    return (spent * 1000) / rate
  }

  of(identity: string, dataset: Dataset): TableCheck {
    const whole = this.walks.get(keyOfWalk(identity, undefined))
    const own = dataset.keyed ? this.walks.get(keyOfWalk(identity, dataset)) : whole
    if (!whole || !own?.index.loaded.has(dataset)) return {}
    const walks = [...new Set([own, whole])]
    const times = walks.map(({ place }) => place.comparedAt ?? 0)
    return { comparedAt: Math.min(...times) || undefined, checkNote: noteOn(walks) }
  }

  /** By the index's label. */
  unrepaired(): Map<string, Unrepaired[]> {
    const byIndex = new Map<string, Unrepaired[]>()
    for (const { index, place } of this.walks.values())
      if (place.unrepaired.length > 0)
        byIndex.set(index.label, [...(byIndex.get(index.label) ?? []), ...place.unrepaired])
    return byIndex
  }

  /** Keeps a walk for each table and index of the present plan. */
  private arrange(): void {
    const { host, stored } = this
    const before = this.walks
    this.walks = new Map()
    if (host.rowsPerSecond() === 0) {
      if (before.size + stored.size > 0) forgetPlaces(host.store, host.task)
      return stored.clear()
    }
    for (const index of host.indices()) {
      for (const dataset of [...index.datasets.filter(({ keyed }) => keyed), undefined]) {
        const key = keyOfWalk(index.destination.identity, dataset)
        const known = before.get(key)
        const datasets = dataset ? [dataset] : index.datasets
        const same =
          known?.datasets.length === datasets.length && known.datasets.every((one, at) => one === datasets[at])
        const walk = same ? known : new Walk(host, this.log, index, dataset, known?.place ?? stored.get(key))
        walk.index = index
        this.walks.set(key, walk)
        if (!same && walk.place !== (known?.place ?? stored.get(key))) this.places.delete(key)
      }
    }
    for (const key of [...before.keys(), ...stored.keys()]) if (!this.walks.has(key)) this.places.delete(key)
    stored.clear()
  }

  private next(): { walk: Walk; what: NonNullable<ReturnType<Walk['due']>> } | undefined {
    const now = this.host.clock.now()
    let next: ReturnType<SelfCheck['next']>
    for (const walk of this.walks.values()) {
      const what = walk.datasets.some((dataset) => walk.index.loaded.has(dataset)) && walk.due(now)
      if (what && (!next || walk.had < next.walk.had)) next = { walk, what }
    }
    return next
  }

  /** No failure of the self-check stops the task. The run deals with outages and changed schemas by itself. */
  private async attempt(walk: Walk, what: 'recheck' | 'step', rows: number): Promise<number> {
    const { host } = this
    const { place, dataset, index } = walk
    try {
      const cost = await walk.take(what, rows)
      place.problem = undefined
      return cost
    } catch (error) {
      const problem = toProblem(error)
      if (host.signal.aborted) return 0
      walk.restUntil = host.clock.now() + AFTER_FAILURE_MS
      if (problem.code !== 'cancelled' && !['backoff', 'replan'].includes(retryOf(error))) {
        if (place.problem?.code !== problem.code)
          host.note(
            'warning',
            `The self-check cannot compare ${dataset?.label ?? index.label}. ${problem.message} ${problem.remedy}`,
          )
        place.problem = problem
      }
      // A read of a whole table that broke off has had its cost.
      return walk.atOnce ? walk.datasets.reduce((sum, one) => sum + one.estimatedRows, 0) : 0
    }
  }
}

function noteOn(walks: Walk[]): string | undefined {
  const { destination } = walks[0]!.index
  const problem = walks.find(({ place }) => place.problem)?.place.problem
  const ignored = [...new Set(walks.flatMap(({ place }) => place.ignored ?? []))]
  if (problem) return `It cannot be compared. ${problem.message}`
  if (walks.some(({ full }) => full)) return 'The comparison waits until the listed differences have gone.'
  if (destination.audit?.unreadable) return `Only ids are compared, because ${destination.audit.unreadable}.`
  return ignored.length > 0 ? `Compared without ${ignored.join(', ')}, which an ingest pipeline changes.` : undefined
}
