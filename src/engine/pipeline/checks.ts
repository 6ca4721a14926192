// The pre-check looks once. What it saw can change under a task that runs for months, so it is looked at again.
import type { Concern } from '../api/status'
import { hasUnstableFilter, sourceCheckOf, unreadableParents } from '../checks/source'
import { problem, retryOf } from '../errors'
import type { Finding } from '../errors/finding'
import type { Ends } from '../model/ends'
import type { Task } from '../model/task'
import type { Supervisor } from '../util/supervisor'
import type { Note } from './note'
import type { Planning } from './planning'
import type { TableSync } from './table-sync'
import type { Topology } from './topology'
import type { WorkQueue } from './work-queue'
import type { Ticket, WorkTracker } from './work-tracker'

/** A table whose filter reads the clock rests this many times as long as reading it took. */
const REST_PER_SCAN = 20
/** These pause their tables. Any other error means that changes may be missing from the log. */
const OF_A_TABLE = ['table-rights', 'filter', 'query']

export interface ChecksNeeds {
  task(): Task
  ends: Pick<Ends, 'sources' | 'target'>
  supervisor: Supervisor
  topology: Topology
  planning: Pick<Planning, 'consumers' | 'refresh' | 'follows'>
  queue: Pick<WorkQueue, 'rescan'>
  tracker: Pick<WorkTracker, 'during'>
  everyMs: number
  note: Note
  warn(finding: Finding): void
}

/** Checks a running task's sources and indices, and puts what follows from that on its work queue. */
export class Checks {
  private readonly errors = new Map<string, Finding[]>()
  private readonly underWay = new Map<string, Promise<void>>()
  private noticedDates = false

  constructor(private readonly needs: ChecksNeeds) {}

  get concerns(): Concern[] {
    return [...this.errors.values()].flat().map(({ subject, title, found, remedy }) => {
      const message = `${subject}: ${title.replace(/\.$/, '')}${found ? ` (${found})` : ''}. Changes may be missed.`
      return problem('log-off', message, `${remedy ?? ''} The tables are read again once that is put right.`.trim())
    })
  }

  /** `catchUp` swaps the indices that have been loaded beside those that they replace. */
  start(catchUp: () => Promise<void>): void {
    const { supervisor, tracker, topology, everyMs } = this.needs
    this.refreshFilters()
    // Until the sources have answered, the task does not know that the log holds every change, so it is not green.
    // The indices were opened a moment ago.
    supervisor.spawn(() => tracker.during(async (ticket) => void (await Promise.all(this.checkSources(ticket)))))
    supervisor.spawn(async () => {
      for (;;) {
        await supervisor.sleep(everyMs)
        this.refreshFilters()
        this.noticeDates()
        for (const check of [...this.checkSources(), this.once('', () => this.checkIndices())])
          supervisor.spawn(() => check)
        if (topology.replacements.length > 0) supervisor.spawn(catchUp)
      }
    })
  }

  /** Says so once in a run. */
  noticeDates(): void {
    const counted = this.needs.topology.syncs.filter(({ dataset }) => dataset.impossibleDates > 0)
    if (this.noticedDates || counted.length === 0) return
    this.noticedDates = true
    const tables = counted.map(({ dataset }) => `${dataset.impossibleDates} in ${dataset.label}`).join(', ')
    this.needs.note('warning', `Zero or impossible dates were written as null: ${tables}.`)
  }

  private checkSources(ticket?: Ticket): Promise<void>[] {
    return [...this.needs.ends.sources.keys()].map((name) =>
      this.once(`source ${name}`, () => this.checkSource(name, ticket)),
    )
  }

  /** A check that waits, as for a locked table, is not started a second time, and holds up no other. */
  private once(name: string, check: () => Promise<void>): Promise<void> {
    const run = (): Promise<void> =>
      this.needs.supervisor
        .persist(check)
        .catch((error: unknown) => {
          // A table was changed under the check. The next one sees the outcome.
          if (retryOf(error) === 'never') throw error
        })
        .finally(() => this.underWay.delete(name))
    if (!this.underWay.has(name)) this.underWay.set(name, run())
    return this.underWay.get(name)!
  }

  private async checkSource(name: string, ticket?: Ticket): Promise<void> {
    const { task, ends, topology, planning, queue, note, warn } = this.needs
    const syncs = (): TableSync[] => topology.syncs.filter(({ dataset, active }) => dataset.source === name && active)
    const datasets = syncs().map(({ dataset }) => dataset)
    const consumer = planning.consumers.get(name)
    // Without a log nothing goes unseen: a table that cannot be read fails when it is read.
    if (!consumer?.started) return
    // Describing a query can cost as much as running it.
    const request = { ...sourceCheckOf(task(), name, datasets, 0), queries: [] }
    const findings = await ends.sources.get(name)!.check(request)
    for (const finding of findings) if (finding.level === 'warning') warn(finding)
    const errors = findings.filter(({ level }) => level === 'error')
    const mayHaveChanged =
      errors.some(({ id }) => OF_A_TABLE.includes(id)) ||
      datasets.some((dataset) => unreadableParents(dataset).length > 0)
    if (mayHaveChanged) await planning.refresh()

    const blinding = errors.filter(({ id }) => !OF_A_TABLE.includes(id))
    // A parent that can be read again is a new table to watch, which rescans its children by itself.
    this.errors.set(name, [...blinding, ...syncs().flatMap(({ dataset }) => unreadableParents(dataset))])
    if (consumer.blind && blinding.length === 0) {
      note('warning', `The log of ${name} is whole again. Its tables are read again, for the changes that it missed.`)
      for (const sync of syncs()) queue.rescan(sync, 'log-gap', ticket)
    }
    consumer.blind = blinding.length > 0 || undefined
  }

  /** Whether each name still stands for the index that the task filled, and that still names the task. */
  private async checkIndices(): Promise<void> {
    const { topology, planning } = this.needs
    const indices = [...topology.indices.values()]
    const found = await this.needs.ends.target.identify(
      indices.map(({ spec, destination }) => ({
        ...spec,
        generation: destination.replacement?.generation ?? spec.generation,
      })),
    )
    const changed = indices.filter(({ spec, destination, since }, at) => {
      const claim = found[at]?.claims.find(({ task }) => task === spec.taskId)
      return found[at]?.identity !== destination.identity || !claim || claim.since !== since
    })
    for (const index of changed) topology.doubt(index)
    const paused = topology.paused.length > 0 || topology.syncs.some((sync) => !sync.active)
    // A SQL view changes with the tables below it, which are not watched.
    const views = topology.syncs.some(({ dataset }) => dataset.watches.some(({ view }) => view))
    if (changed.length > 0 || paused || views) await planning.refresh()
  }

  /** No event says that a filter which reads the clock or another table now judges a row differently. */
  private refreshFilters(): void {
    const { topology, queue, planning, supervisor } = this.needs
    for (const sync of topology.syncs) {
      const { at = 0, ms = 0 } = sync.lastScan ?? {}
      const due = sync.loaded && !sync.scan && supervisor.clock.now() >= at + ms * REST_PER_SCAN
      if (due && planning.follows(sync) && hasUnstableFilter(sync.dataset)) queue.rescan(sync, 'refresh')
    }
  }
}
