import { setImmediate as breathe } from 'node:timers/promises'
import { BaseDataset } from '../../datasets/base-dataset'
import { StreamedDataset } from '../../datasets/streamed-dataset'
import { MillraceError } from '../../errors'
import type { Dataset } from '../../model/plan'
import { IndexUnderCheck } from '../index-under-check'
import { digestOf } from '../spill'
import type { CheckedIndex, Host } from './host'
import type { ScanPosition } from './positions'
import type { RepairLog } from './repair-log'
import { AutoRepairer, MOST_LISTED, type RecentRepairs, type Turn } from './repairer'
import { readAtOnce, stepThroughIndex, stepThroughTable, type Step } from './steps'

/** A small table is not compared more often than this. */
const LEAST_ROUND_MS = 30_000
const RECHECK_MS = 15_000
/** A second of reading counts as this many rows, so that slow queries are asked seldom. */
const ROWS_A_SECOND_OF_READING = 1000
/** A read of a whole dataset gives up once real work has waited for this long. */
const GIVE_WAY_MS = 5000

/** A dataset without a key remembers its last scan, and the run deletes by that. So the self-check scans a copy. */
const copies = new WeakMap<Dataset, Dataset>()

function copyOf(dataset: Dataset): Dataset {
  if (!(dataset instanceof StreamedDataset)) return dataset
  if (!copies.has(dataset)) copies.set(dataset, new StreamedDataset(dataset.compiledRule, dataset.shared))
  return copies.get(dataset)!
}

/** A dataset counts the dates that it writes as null, and the self-check writes none of those that it reads. */
function keepCounters(datasets: Dataset[]): () => void {
  const kept = datasets.flatMap((dataset) =>
    dataset instanceof BaseDataset
      ? [[dataset.compiledRule.counters, { ...dataset.compiledRule.counters }] as const]
      : [],
  )
  return () => kept.forEach(([counters, before]) => Object.assign(counters, before))
}

const overtaken = (): MillraceError => new MillraceError('cancelled', 'The run has other work to do.')

export const keyOfWalk = (identity: string, dataset: Pick<Dataset, 'id'> | undefined): string =>
  JSON.stringify([identity, dataset?.id])

/** The rounds of one table with a key, or else those of one index with its other tables. */
export class Walk {
  readonly place: ScanPosition
  /** The rows of the rate that it has had. The walk that has had the fewest goes next. */
  had = 0
  /** After a failure. */
  restUntil = 0
  private recheckAt = 0
  private readonly relapses: RecentRepairs = new Map()

  constructor(
    private readonly host: Host,
    private readonly log: RepairLog,
    public index: CheckedIndex,
    readonly dataset: Dataset | undefined,
    stored: ScanPosition | undefined,
  ) {
    const datasets = this.datasets
    const fingerprint = digestOf(datasets.map((one) => one.fingerprint).join())
    const key = keyOfWalk(index.destination.identity, dataset)
    const debt = this.atOnce ? datasets.reduce((sum, one) => sum + one.estimatedRows * (one.keyed ? 1 : 2), 0) : 0
    this.place = stored?.fingerprint === fingerprint ? stored : { key, fingerprint, debt, unrepaired: [] }
  }

  get datasets(): Dataset[] {
    return this.dataset ? [this.dataset] : this.index.datasets
  }

  get full(): boolean {
    return this.place.unrepaired.length >= MOST_LISTED
  }

  /** It has no place to go on from, so it saves up for a whole round. */
  get atOnce(): boolean {
    return !this.dataset && (!this.index.destination.audit?.list || this.index.datasets.some(({ keyed }) => !keyed))
  }

  due(now: number): 'recheck' | 'wait' | 'step' | undefined {
    const { debt, unrepaired, startedAt = -Infinity, ranges, bookmark } = this.place
    if (now < this.restUntil) return undefined
    if (unrepaired.length > 0 && now >= this.recheckAt) return 'recheck'
    if (debt > 0) return 'wait'
    if (this.full && !this.atOnce) return undefined
    // The clock may have been put back.
    return ranges || bookmark || Math.abs(now - startedAt) >= LEAST_ROUND_MS ? 'step' : undefined
  }

  /** Gives its cost, in rows of the rate. */
  async take(what: 'recheck' | 'step', rows: number): Promise<number> {
    const { clock } = this.host
    const began = clock.now()
    let waited = 0
    const turn = this.turn((ms) => (waited += ms))
    const restore = keepCounters(this.datasets)
    const read = await (what === 'step' ? this.step(turn, rows) : this.recheck(turn)).finally(restore)
    // A machine that slept, or a table that was locked, is no reason to stay away for days.
    const seconds = Math.min(this.atOnce ? 3600 : 60, (clock.now() - began - waited) / 1000)
    return Math.max(read, seconds * ROWS_A_SECOND_OF_READING)
  }

  private async recheck(turn: Turn): Promise<number> {
    const listed = this.place.unrepaired.length
    // The cause may have been removed while the task was stopped.
    const first = this.recheckAt === 0
    this.recheckAt = this.host.clock.now() + RECHECK_MS
    await new AutoRepairer(turn).recheck(first)
    return listed
  }

  private async step(turn: Turn, rows: number): Promise<number> {
    const { place, dataset, host, index } = this
    if (!place.ranges && !place.bookmark) {
      for (const [id, { round }] of this.relapses) if (round !== place.startedAt) this.relapses.delete(id)
      Object.assign(place, { startedAt: host.clock.now(), accepted: undefined })
      if (place.ignored && !(await index.destination.audit?.ingests())) {
        place.ignored = undefined
        turn.ignored.clear()
      }
    }
    let step: Step
    if (dataset) step = await stepThroughTable(turn, turn.subject.datasets[index.datasets.indexOf(dataset)]!, rows)
    else step = await (this.atOnce ? readAtOnce(turn) : stepThroughIndex(turn, rows))
    if (step.ended) place.ranges = place.bookmark = undefined
    if (step.ended === 'whole') place.comparedAt = host.clock.now()
    if (place.unrepaired.length > 0) this.recheckAt ||= host.clock.now() + RECHECK_MS
    return step.rows
  }

  private turn(waited: (ms: number) => void): Turn {
    const { host, log, place, relapses, index: planned } = this
    const { clock, signal } = host
    const { destination, incomplete } = planned
    const index = {
      ...planned,
      datasets: planned.datasets.map(copyOf),
      loaded: new Set([...planned.loaded].map(copyOf)),
    }
    const ignored = new Set(place.ignored)
    const idsOnly = destination.audit?.unreadable !== undefined
    const subject = new IndexUnderCheck(index, destination, host.store.task(host.task), {
      incomplete,
      filledHere: true,
      idsOnly,
      ignored,
    })
    let calmAt = clock.now()
    return {
      ...{ host, log, place, relapses, index, subject, ignored, signal },
      position: async () => undefined,
      async pass() {
        await breathe()
        signal.throwIfAborted()
        if (!host.busy()) calmAt = clock.now()
        if (clock.now() - calmAt > GIVE_WAY_MS || host.rowsPerSecond() === 0) throw overtaken()
      },
      async catchUp() {
        const began = clock.now()
        await host.catchUp()
        waited(clock.now() - began)
        return true
      },
      requireSamePlan() {
        const now = host.indices().find((one) => one.destination.identity === destination.identity)
        const same = now?.incomplete === incomplete && [...planned.loaded].every((dataset) => now.loaded.has(dataset))
        if (!same || host.rowsPerSecond() === 0) throw overtaken()
      },
    }
  }
}
