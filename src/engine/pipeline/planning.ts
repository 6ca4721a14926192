import { isDeepStrictEqual } from 'node:util'
import pLimit from 'p-limit'
import { retryOf, type MillraceError } from '../errors'
import type { Plan } from '../model/plan'
import type { Change, ChangeLog, Position, Source } from '../model/source'
import { tableLabel, type TableRef } from '../model/table'
import type { Ownership } from '../ownership'
import type { Checkpoint, ScanReason } from '../store/checkpoint'
import type { Supervisor } from '../util/supervisor'
import { AdmittedServers } from './admitted-servers'
import type { ChangeConsumer, ConsumedSource } from './change-consumer'
import type { Note } from './note'
import type { TableSync } from './table-sync'
import type { Topology } from './topology'
import type { WorkQueue } from './work-queue'
import type { WorkTracker } from './work-tracker'

export interface PlanningNeeds {
  supervisor: Supervisor
  queue: Pick<WorkQueue, 'rescan'>
  tracker: Pick<WorkTracker, 'causedBy'>
  topology: Topology
  ownership: Pick<Ownership, 'plan' | 'open' | 'visit' | 'isForeign'>
  sources: ReadonlyMap<string, Source>
  /** False in load mode: positions are noted where the source has them, but no log is read. */
  follow: boolean
  consume(source: ConsumedSource): ChangeConsumer
  /** Runs in the same step as the switch to a new plan, and is given the syncs that carry on from before. */
  adopted(unchanged: ReadonlySet<TableSync>): void
  note: Note
}

interface ReplanRequest {
  /** At the start: what the store held, how to treat new syncs, and whether to leave the logs unread. */
  start?: { stored: Checkpoint | undefined; load: boolean; suspect: boolean; hold: boolean }
  /** The consumer that waits for the plan, and so needs no restart. */
  origin?: ChangeConsumer
  /** Runs in the same step as the switch. */
  then?(): void
  /** Leaves the paused tables paused, unless their rules or schemas have changed. */
  keepPaused?: boolean
  /** When the source did what calls for the plan. */
  committedAt?: number
}

/** Keeps the plan true to the sources' schemas, and the tables that each consumer watches true to the plan. */
export class Planning {
  readonly consumers = new Map<string, ChangeConsumer>()
  readonly servers: AdmittedServers
  private plan?: Plan
  /** For each source, a visible position from just before the plan read its schemas. */
  private marks = new Map<string, Position>()
  /** Why a source's log cannot be read. */
  private readonly unavailable = new Map<string, unknown>()
  private readonly oneAtATime = pLimit(1)
  private queued?: { request: ReplanRequest; done: Promise<void> }

  constructor(private readonly needs: PlanningNeeds) {
    this.servers = new AdmittedServers(needs.sources)
  }

  /** The consumers that read their logs. */
  get following(): ChangeConsumer[] {
    return [...this.consumers.values()].filter((consumer) => consumer.started)
  }

  /** Whether the first plan is in place. */
  get ready(): boolean {
    return this.plan !== undefined
  }

  start(start: NonNullable<ReplanRequest['start']>): Promise<void> {
    return this.oneAtATime(() => this.replan({ start }))
  }

  /** In place of `start`: opens the indices for single repairs, and leaves the store as it is. */
  async visit(): Promise<void> {
    const { topology, ownership } = this.needs
    const plan = await this.persist(() => ownership.plan())
    topology.visit(await topology.open(plan, (index) => ownership.visit(index)))
  }

  /** Resolves once a plan that was begun after this call is in place. */
  refresh({ keepPaused = false } = {}): Promise<void> {
    if (this.queued) {
      this.queued.request.keepPaused &&= keepPaused
      return this.queued.done
    }
    const request = { keepPaused }
    const done = this.oneAtATime(() => {
      this.queued = undefined
      return this.replan(request)
    })
    this.queued = { request, done }
    return done
  }

  /** Whether changes to the sync's tables arrive. */
  follows(sync: TableSync): boolean {
    return this.needs.follow && sync.dataset.watches.length > 0 && this.consumers.has(sync.dataset.source)
  }

  /** Whether the log is still passing over changes to the sync's tables. */
  doubted(sync: TableSync): boolean {
    const consumer = this.consumers.get(sync.dataset.source)
    return consumer?.started === true && consumer.watched.doubted(sync)
  }

  async settled(source: string): Promise<void> {
    const consumer = this.consumers.get(source)
    if (consumer?.started) await consumer.log.settled()
  }

  /** DDL between two of the planner's queries makes it fail; the next try sees the outcome. */
  persist<T>(plan: () => Promise<T>): Promise<T> {
    return this.needs.supervisor.persist(plan, (error) => retryOf(error) === 'replan')
  }

  private async replan(request: ReplanRequest): Promise<void> {
    const { start, origin, then, committedAt = start?.stored?.owedSince } = request
    const { supervisor, ownership, topology, tracker } = this.needs
    const answering = await supervisor.persist(() => this.servers.answering())
    if (!this.servers.holds(answering)) topology.doubt()
    const marks = new Map<string, Position>()
    for (const [name, { log }] of this.needs.sources) {
      const mark = log && (await this.mark(name, log, origin))
      if (mark !== undefined) marks.set(name, mark)
    }
    const opened = await this.persist(async () =>
      topology.open(await this.readPlan(), (index) => ownership.open(index)),
    )
    const foreign = await this.foreignIn(start?.stored)
    if (!isDeepStrictEqual(answering, await supervisor.persist(() => this.servers.answering()))) {
      topology.doubt()
      return this.replan(request)
    }

    this.servers.admit(
      answering,
      opened.paused.some(({ problem }) => problem.code === 'index-occupied'),
    )
    this.plan = opened.plan
    this.marks = marks
    const stored = start && (start.stored?.indices ?? {})
    const options = {
      stored,
      load: start?.load ?? true,
      suspect: start?.suspect ?? false,
      keepPaused: request.keepPaused,
    }
    const unchanged = tracker.causedBy(committedAt, () => topology.adopt(opened, options))
    const { syncs } = topology
    const restart: ChangeConsumer[] = []
    for (const [name, mark] of marks) {
      const own = syncs.filter((sync) => sync.dataset.source === name)
      const consumer =
        this.consumers.get(name) ?? this.addConsumer(name, mark, own, foreign.has(name) ? undefined : start?.stored)
      if (!consumer) continue
      if (foreign.has(name) && this.needs.follow) {
        this.needs.note(
          'warning',
          `The log of ${name} has been reset, or belongs to another server. Every table is read again.`,
        )
        for (const sync of own) this.needs.queue.rescan(sync, 'log-gap')
      }
      const changed = consumer.watched.update(own)
      this.distrust(consumer, changed)
      // A consumer that was not waiting may have passed over rows of the tables that it now has to watch.
      if (!consumer.started || (changed.length > 0 && consumer !== origin)) restart.push(consumer)
    }
    if (then) tracker.causedBy(committedAt, then)
    this.needs.adopted(unchanged)
    if (this.needs.follow && !start?.hold) for (const consumer of restart) consumer.start()
  }

  /** The sources whose saved position is from another log. No checkpoint may pair that with today's indices. */
  private async foreignIn(stored: Checkpoint | undefined): Promise<Set<string>> {
    const foreign = new Set<string>()
    for (const [name, { position }] of Object.entries(stored?.sources ?? {})) {
      if (await this.needs.supervisor.persist(() => this.needs.ownership.isForeign(name, position))) foreign.add(name)
    }
    return foreign
  }

  private async mark(name: string, log: ChangeLog, origin?: ChangeConsumer): Promise<Position | undefined> {
    if (!this.needs.follow) return log.visible().catch(() => undefined)
    return this.needs.supervisor
      .persist(async () => {
        if (origin?.name === name) await log.settled()
        return log.visible()
      })
      .catch((error: unknown) => {
        // A task of queries alone needs no log. Any other finds out below, when it has a table to follow.
        if (!['log-off', 'forbidden'].includes((error as MillraceError).code)) throw error
        this.unavailable.set(name, error)
        return undefined
      })
  }

  private async readPlan(): Promise<Plan> {
    const plan = await this.needs.ownership.plan()
    const datasets = plan.indices.flatMap((index) => index.datasets)
    const blind = datasets.find((dataset) => dataset.watches.length > 0 && this.unavailable.has(dataset.source))
    if (blind) throw this.unavailable.get(blind.source)
    return plan
  }

  private addConsumer(
    name: string,
    mark: Position,
    syncs: TableSync[],
    stored?: Checkpoint,
  ): ChangeConsumer | undefined {
    if (syncs.length > 0 && syncs.every((sync) => sync.dataset.watches.length === 0)) return undefined
    const log = this.needs.sources.get(name)!.log!
    const kept = stored?.sources[name]
    const consumer = this.needs.consume({
      name,
      log,
      start: kept ?? { position: mark, time: this.needs.supervisor.clock.now() },
      schemaChanged: (...args) => this.oneAtATime(() => this.schemaChanged(...args)),
      positionLost: (lost) => this.oneAtATime(() => this.positionLost(lost)),
      admit: () => (this.servers.strangerSeen ? this.refresh() : undefined),
    })
    this.consumers.set(name, consumer)
    // Rows that were loaded without a position may have changed since.
    if (!kept) for (const sync of syncs) if (sync.loaded || sync.scan) this.needs.queue.rescan(sync, 'log-gap')
    return consumer
  }

  private async schemaChanged(
    consumer: ChangeConsumer,
    { tables, databases }: Extract<Change, { kind: 'schema' }>,
    current: () => boolean,
  ): Promise<void> {
    // A consumer that was restarted meanwhile meets the change again.
    if (!current()) return
    const { name, watched, log } = consumer
    const affected = (): TableRef[] => [
      ...tables,
      ...watched.schemas().filter((table) => databases.includes(table.database)),
    ]
    const concerned =
      watched.syncsOf(affected()).size > 0 ||
      tables.some((table) => this.plan!.concerns(name, table)) ||
      databases.some((database) => this.plan!.concernsDatabase(name, database))
    if (!concerned) return
    const then = (): void => this.distrust(consumer, affected())
    this.needs.note('info', `The schema of ${[...tables.map(tableLabel), ...databases].join(', ')} changed.`)
    // DDL from before the plan's mark is in the plan already.
    if (log.reached(consumer.position, this.marks.get(name)!))
      await this.replan({ origin: consumer, then, committedAt: consumer.time })
    else this.needs.tracker.causedBy(consumer.time, then)
  }

  private async positionLost(consumer: ChangeConsumer): Promise<void> {
    // A server that was set up anew may have every setting of the old one.
    this.needs.topology.doubt()
    await this.replan({
      committedAt: consumer.time,
      then: () => {
        consumer.jump(this.marks.get(consumer.name)!)
        this.distrust(consumer, consumer.watched.schemas(), 'log-gap')
        for (const sync of consumer.watched.syncsOf()) this.needs.queue.rescan(sync, 'log-gap')
      },
    })
  }

  private distrust(consumer: ChangeConsumer, tables: readonly TableRef[], reason: ScanReason = 'schema-changed'): void {
    const { queue } = this.needs
    for (const sync of consumer.watched.distrust(tables, this.marks.get(consumer.name)!)) {
      queue.rescan(sync, reason)
    }
    consumer.watched.advance(consumer.position)
  }
}
