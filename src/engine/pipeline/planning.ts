import { isDeepStrictEqual } from 'node:util'
import { retryOf, type MillraceError } from '../errors'
import type { Admitted } from '../ownership'
import type { IndexPlan, Plan } from '../plan/plan'
import type { Change, ChangeLog, Position, RowChange, Source } from '../sources/source'
import { tableLabel, type TableRef } from '../sources/table'
import type { Checkpoint } from '../store/checkpoint'
import { AdmittedServers } from './admitted-servers'
import type { Context } from './context'
import { Follower } from './follower'
import type { Lane } from './lane'
import type { Layout } from './layout'
import { Turns } from './parallel'
import { Watchlist } from './watchlist'

export interface PlanningOptions {
  sources: ReadonlyMap<string, Source>
  /** False in load mode: positions are noted where the source has them, but no log is read. */
  follow: boolean
  /** Reads today's schemas. */
  plan(): Promise<Plan>
  open(index: IndexPlan): Promise<Admitted>
  isForeign(source: string, position: Position): Promise<boolean>
  received(source: string, change: RowChange): void
  /** Runs in the same step as the switch to a new plan. */
  adopted(): void
}

interface Occasion {
  /** At the start: what the store held, how to treat new lanes, and whether to leave the logs unread. */
  start?: { stored: Checkpoint | undefined; load: boolean; suspect: boolean; hold: boolean }
  /** The follower that waits for the plan, and so needs no restart. */
  origin?: Follower
  /** Runs in the same step as the switch. */
  then?(): void
  /** When the source did what calls for the plan. */
  committedAt?: number
}

/** Keeps the plan true to the sources' schemas, and each follower's watchlist true to the plan. */
export class Planning {
  readonly followers = new Map<string, Follower>()
  readonly servers: AdmittedServers
  private plan?: Plan
  /** For each source, a visible position from just before the plan read its schemas. */
  private marks = new Map<string, Position>()
  /** Why a source's log cannot be read. */
  private readonly unavailable = new Map<string, unknown>()
  private readonly turns = new Turns()
  private queued?: Promise<void>

  constructor(
    private readonly context: Context,
    private readonly layout: Layout,
    private readonly options: PlanningOptions,
  ) {
    this.servers = new AdmittedServers(options.sources)
  }

  /** Whether the first plan is in place. */
  get ready(): boolean {
    return this.plan !== undefined
  }

  start(start: NonNullable<Occasion['start']>): Promise<void> {
    return this.turns.take(() => this.replan({ start }))
  }

  /** Resolves once a plan that was begun after this call is in place. */
  refresh(): Promise<void> {
    return (this.queued ??= this.turns.take(() => {
      this.queued = undefined
      return this.replan({})
    }))
  }

  /** Whether changes to the lane's tables arrive. */
  follows(lane: Lane): boolean {
    return this.options.follow && lane.feed.watches.length > 0 && this.followers.has(lane.feed.source)
  }

  async settled(source: string): Promise<void> {
    const follower = this.followers.get(source)
    if (follower?.started) await follower.log.settled()
  }

  /** DDL between two of the planner's queries makes it fail; the next try sees the outcome. */
  async persist<T>(plan: () => Promise<T>): Promise<T> {
    const { supervisor } = this.context
    for (let failures = 1; ; failures++) {
      try {
        const result = await supervisor.persist(plan)
        supervisor.troubles.delete(this)
        return result
      } catch (error) {
        if (retryOf(error) !== 'replan') throw error
        await supervisor.backOff(this, error, failures)
      }
    }
  }

  private async replan(occasion: Occasion): Promise<void> {
    const { start, origin, then, committedAt = start?.stored?.owedSince } = occasion
    const { supervisor } = this.context
    const answering = await supervisor.persist(() => this.servers.answering())
    if (!this.servers.holds(answering)) this.layout.doubt()
    const marks = new Map<string, Position>()
    for (const [name, { log }] of this.options.sources) {
      const mark = log && (await this.mark(name, log, origin))
      if (mark !== undefined) marks.set(name, mark)
    }
    const opened = await this.persist(async () => this.layout.open(await this.readPlan(), this.options.open))
    const foreign = await this.foreignIn(start?.stored)
    if (!isDeepStrictEqual(answering, await supervisor.persist(() => this.servers.answering()))) {
      this.layout.doubt()
      return this.replan(occasion)
    }

    this.servers.admit(
      answering,
      opened.paused.some(({ problem }) => problem.code === 'index-occupied'),
    )
    this.plan = opened.plan
    this.marks = marks
    const stored = start && (start.stored?.indices ?? {})
    const options = { stored, load: start?.load ?? true, suspect: start?.suspect ?? false }
    this.context.agenda.ledger.causedBy(committedAt, () => this.layout.adopt(opened, options))
    const { lanes } = this.layout
    const restart: Follower[] = []
    for (const [name, mark] of marks) {
      const own = lanes.filter((lane) => lane.feed.source === name)
      const follower =
        this.followers.get(name) ?? this.addFollower(name, mark, own, foreign.has(name) ? undefined : start?.stored)
      if (!follower) continue
      if (foreign.has(name) && this.options.follow) {
        this.context.note(
          'warning',
          `The log of ${name} has been reset, or belongs to another server. Every table is read again.`,
        )
        for (const lane of own) this.context.agenda.rescan(lane, true)
      }
      const changed = follower.watchlist.update(own)
      this.distrust(follower, changed)
      // A follower that was not waiting may have passed over rows of the tables that it now has to watch.
      if (!follower.started || (changed.length > 0 && follower !== origin)) restart.push(follower)
    }
    if (then) this.context.agenda.ledger.causedBy(committedAt, then)
    this.options.adopted()
    if (this.options.follow && !start?.hold) for (const follower of restart) follower.start()
  }

  /** The sources whose saved position is from another log. No checkpoint may pair that with today's indices. */
  private async foreignIn(stored: Checkpoint | undefined): Promise<Set<string>> {
    const foreign = new Set<string>()
    for (const [name, { position }] of Object.entries(stored?.sources ?? {})) {
      if (await this.context.supervisor.persist(() => this.options.isForeign(name, position))) foreign.add(name)
    }
    return foreign
  }

  private async mark(name: string, log: ChangeLog, origin?: Follower): Promise<Position | undefined> {
    if (!this.options.follow) return log.visible().catch(() => undefined)
    return this.context.supervisor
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
    const plan = await this.options.plan()
    const feeds = plan.indices.flatMap((index) => index.feeds)
    const blind = feeds.find((feed) => feed.watches.length > 0 && this.unavailable.has(feed.source))
    if (blind) throw this.unavailable.get(blind.source)
    return plan
  }

  private addFollower(name: string, mark: Position, lanes: Lane[], stored?: Checkpoint): Follower | undefined {
    if (lanes.length > 0 && lanes.every((lane) => lane.feed.watches.length === 0)) return undefined
    const log = this.options.sources.get(name)!.log!
    const kept = stored?.sources[name]
    const follower = new Follower(
      name,
      log,
      new Watchlist(log, kept?.tables),
      kept ?? { position: mark, time: this.context.supervisor.clock.now() },
      this.context,
      {
        schemaChanged: (...args) => this.turns.take(() => this.schemaChanged(...args)),
        positionLost: (lost) => this.turns.take(() => this.positionLost(lost)),
        admit: () => (this.servers.strangerSeen ? this.refresh() : undefined),
        received: (change) => this.options.received(name, change),
      },
    )
    this.followers.set(name, follower)
    // Rows that were loaded without a position may have changed since.
    if (!kept) for (const lane of lanes) if (lane.loaded || lane.pass) this.context.agenda.rescan(lane, true)
    return follower
  }

  private async schemaChanged(
    follower: Follower,
    { tables, databases }: Extract<Change, { kind: 'schema' }>,
    current: () => boolean,
  ): Promise<void> {
    // A follower that was restarted meanwhile meets the change again.
    if (!current()) return
    const { name, watchlist, log } = follower
    const affected = (): TableRef[] => [
      ...tables,
      ...watchlist.schemas().filter((table) => databases.includes(table.database)),
    ]
    const concerned =
      watchlist.lanesOf(affected()).size > 0 ||
      tables.some((table) => this.plan!.concerns(name, table)) ||
      databases.some((database) => this.plan!.concernsDatabase(name, database))
    if (!concerned) return
    const then = (): void => this.distrust(follower, affected())
    this.context.note('info', `The schema of ${[...tables.map(tableLabel), ...databases].join(', ')} changed.`)
    // DDL from before the plan's mark is in the plan already.
    if (log.reached(follower.position, this.marks.get(name)!))
      await this.replan({ origin: follower, then, committedAt: follower.time })
    else this.context.agenda.ledger.causedBy(follower.time, then)
  }

  private async positionLost(follower: Follower): Promise<void> {
    // A server that was set up anew may have every setting of the old one.
    this.layout.doubt()
    await this.replan({
      committedAt: follower.time,
      then: () => {
        follower.jump(this.marks.get(follower.name)!)
        this.distrust(follower, follower.watchlist.schemas())
        for (const lane of follower.watchlist.lanesOf()) this.context.agenda.rescan(lane, true)
      },
    })
  }

  private distrust(follower: Follower, tables: readonly TableRef[]): void {
    const { agenda } = this.context
    for (const lane of follower.watchlist.distrust(tables, this.marks.get(follower.name)!)) {
      agenda.rescan(lane, true)
    }
    follower.watchlist.advance(follower.position)
  }
}
