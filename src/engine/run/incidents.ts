import type { TaskStatus, TimelineEvent } from '../api/status'
import { plural } from '../util/words'

/** A request that succeeds at its second try is no outage. */
const OUTAGE_MS = 3000
/** Rejects that keep coming make one line in this span. */
const REJECTS_EVERY_MS = 60_000

/** Tells the timeline what a run's statuses show: outages, rejects and concerns, each as it begins and ends. */
export class Incidents {
  private outage?: { since: number; told: boolean }
  private concerns = new Set<string>()
  private rejectsAt = 0

  constructor(
    private readonly note: (level: TimelineEvent['level'], message: string) => void,
    /** As many as the timeline knows of. */
    private rejects: number,
  ) {}

  /** `last`: the run has ended, so nothing is put off. */
  observe(status: TaskStatus, last = false): void {
    const { state, at, rejects, concerns } = status
    if (state.kind === 'retrying') {
      this.outage ??= { since: at, told: false }
      if (!this.outage.told && at - this.outage.since >= OUTAGE_MS) {
        this.outage.told = true
        this.note('warning', `Waiting for a server. ${state.problem.message}`)
      }
      return
    }
    if (this.outage?.told && !last)
      this.note('info', `The servers answer again, after ${Math.round((at - this.outage.since) / 1000)} s.`)
    this.outage = undefined
    if (state.kind === 'starting') return

    // A scan lists its table's rejects afresh, so the count means nothing until it has ended.
    const scanning = status.tables.some(({ phase }) => phase === 'loading' || phase === 'waiting')
    const settled = rejects > this.rejects || !scanning
    if (rejects !== this.rejects && settled && (last || rejects === 0 || at >= this.rejectsAt + REJECTS_EVERY_MS)) {
      const tables = status.tables.filter((table) => table.rejects > 0).map(({ label }) => label)
      const where = tables.length > 3 ? plural(tables.length, 'table') : tables.join(', ')
      if (rejects === 0) this.note('info', 'No rejects are left.')
      else this.note('warning', `${plural(rejects, 'row')} of ${where} could not be written. See the rejects.`)
      this.rejects = rejects
      this.rejectsAt = rejects === 0 ? 0 : at
    }

    for (const { message, remedy } of concerns)
      if (!this.concerns.has(message)) this.note('error', `${message} ${remedy}`)
    this.concerns = new Set(concerns.map(({ message }) => message))
  }
}
