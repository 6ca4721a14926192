// The pre-check looks once. What it saw can change under a task that runs for months, so it is looked at again.
import type { Concern } from '../api/status'
import { problem, retryOf } from '../errors'
import type { Finding } from '../errors/finding'
import type { Lane } from '../pipeline/lane'
import type { Ticket } from '../pipeline/ledger'
import type { Pipeline } from '../pipeline/pipeline'
import type { Ends } from '../plan/ends'
import { hasUnstableFilter, sourceCheckOf, unreadableParents } from '../plan/check-source'
import type { Task } from '../task/schema'

/** A table whose filter reads the clock rests this many times as long as reading it took. */
const REST_PER_SCAN = 20
/** These pause their tables. Any other error means that changes may be missing from the log. */
const OF_A_TABLE = ['table-rights', 'filter', 'query']

export interface ChecksOptions {
  task(): Task
  ends: Pick<Ends, 'sources' | 'target'>
  pipeline: Pipeline
  warn(finding: Finding): void
}

/** Checks a running task's sources and indices, and puts what follows from that on its agenda. */
export class Checks {
  private readonly errors = new Map<string, Finding[]>()
  private readonly underWay = new Map<string, Promise<void>>()

  constructor(private readonly options: ChecksOptions) {}

  get concerns(): Concern[] {
    return [...this.errors.values()].flat().map(({ subject, title, found, remedy }) => {
      const message = `${subject}: ${title.replace(/\.$/, '')}${found ? ` (${found})` : ''}. Changes may be missed.`
      return problem('log-off', message, `${remedy ?? ''} The tables are read again once that is put right.`.trim())
    })
  }

  /** The indices were opened a moment ago, so only the sources are asked. */
  async atStart(ticket: Ticket): Promise<void> {
    this.refreshFilters()
    await Promise.all(this.checkSources(ticket))
  }

  async again(): Promise<void> {
    this.refreshFilters()
    await Promise.all([...this.checkSources(), this.once('', () => this.checkIndices())])
  }

  private checkSources(ticket?: Ticket): Promise<void>[] {
    return [...this.options.ends.sources.keys()].map((name) =>
      this.once(`source ${name}`, () => this.checkSource(name, ticket)),
    )
  }

  /** A check that waits, as for a locked table, is not started a second time, and holds up no other. */
  private once(name: string, check: () => Promise<void>): Promise<void> {
    const run = (): Promise<void> =>
      this.options.pipeline.supervisor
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
    const { task, ends, pipeline, warn } = this.options
    const { layout, planning, agenda } = pipeline
    const lanes = (): Lane[] => layout.lanes.filter(({ feed, retired }) => feed.source === name && !retired)
    const feeds = lanes().map(({ feed }) => feed)
    const follower = planning.followers.get(name)
    // Without a log nothing goes unseen: a table that cannot be read fails when it is read.
    if (!follower?.started) return
    // Describing a query can cost as much as running it.
    const request = { ...sourceCheckOf(task(), name, feeds, 0), queries: [] }
    const findings = await ends.sources.get(name)!.check(request)
    for (const finding of findings) if (finding.level === 'warning') warn(finding)
    const errors = findings.filter(({ level }) => level === 'error')
    const mayHaveChanged =
      errors.some(({ id }) => OF_A_TABLE.includes(id)) || feeds.some((feed) => unreadableParents(feed).length > 0)
    if (mayHaveChanged) await planning.refresh()

    const blinding = errors.filter(({ id }) => !OF_A_TABLE.includes(id))
    // A parent that can be read again is a new table to watch, which rescans its children by itself.
    this.errors.set(name, [...blinding, ...lanes().flatMap(({ feed }) => unreadableParents(feed))])
    if (follower.blind && blinding.length === 0) {
      pipeline.note(
        'warning',
        `The log of ${name} is whole again. Its tables are read again, for the changes that it missed.`,
      )
      for (const lane of lanes()) agenda.rescan(lane, true, ticket)
    }
    follower.blind = blinding.length > 0 || undefined
  }

  /** Whether each name still stands for the index that the task filled, and that still names the task. */
  private async checkIndices(): Promise<void> {
    const { layout, planning } = this.options.pipeline
    const outlets = [...layout.outlets.values()]
    const found = await this.options.ends.target.identify(
      outlets.map(({ spec, destination }) => ({
        ...spec,
        generation: destination.replacement?.generation ?? spec.generation,
      })),
    )
    const changed = outlets.filter(({ spec, destination, since }, at) => {
      const claim = found[at]?.claims.find(({ task }) => task === spec.taskId)
      return found[at]?.identity !== destination.identity || !claim || claim.since !== since
    })
    for (const outlet of changed) layout.doubt(outlet)
    const paused = layout.paused.length > 0 || layout.lanes.some((lane) => lane.problem)
    if (changed.length > 0 || paused) await planning.refresh()
  }

  /** No event says that a filter which reads the clock or another table now judges a row differently. */
  private refreshFilters(): void {
    const { layout, agenda, planning, supervisor } = this.options.pipeline
    for (const lane of layout.lanes) {
      const { at = 0, ms = 0 } = lane.scanned ?? {}
      const due = lane.loaded && !lane.pass && supervisor.clock.now() >= at + ms * REST_PER_SCAN
      if (due && planning.follows(lane) && hasUnstableFilter(lane.feed)) agenda.rescan(lane, true)
    }
  }
}
