import { retryOf, toProblem, type Problem } from '../errors'
import type { Admitted } from '../ownership'
import type { Feed, IndexPlan, Plan } from '../plan/plan'
import type { Checkpoint, FeedCheckpoint, IndexCheckpoint } from '../store/checkpoint'
import type { Context } from './context'
import { Lane, Outlet } from './lane'
import type { Ticket } from './ledger'
import { inParallel } from './parallel'
import { shapeOf } from './watchlist'

const OPENING_AT_ONCE = 8

/** A table that cannot run for now. The others do. */
export interface PausedTable {
  label: string
  index: string
  problem: Problem
}

export interface OpenedPlan {
  plan: Plan
  indices: (IndexPlan & Admitted & { label: string })[]
  paused: PausedTable[]
}

export interface AdoptOptions {
  /** What the store held at the start. Later plans are compared with the running lanes. */
  stored?: Checkpoint['indices']
  /** Whether a lane that is new to the task reads what its table already holds. */
  load: boolean
  /** Another run's requests may yet land, so even an empty index has to be swept. */
  suspect: boolean
}

/** The outlets and lanes that carry out the plan. A new plan changes only those that it must. */
export class Layout {
  /** By the index's identity. */
  outlets = new Map<string, Outlet>()
  paused: PausedTable[] = []
  private opened = new Map<string, Admitted>()

  constructor(private readonly context: Context) {}

  get lanes(): Lane[] {
    return [...this.outlets.values()].flatMap((outlet) => [...outlet.lanes.values()])
  }

  /** Makes the next `open` ask again whether the task may write to this index, or to any. */
  doubt(outlet?: Outlet): void {
    for (const [key, { destination }] of this.opened)
      if (!outlet || destination.identity === outlet.destination.identity) this.opened.delete(key)
  }

  /** Opens the indices whose specs or tables are new. */
  async open(plan: Plan, open: (index: IndexPlan) => Promise<Admitted>): Promise<OpenedPlan> {
    const paused = plan.problems.map(({ label, index = '', code, message, remedy }) => ({
      label,
      index,
      problem: { code, message, remedy },
    }))
    const opened = new Map<string, Admitted>()
    const indices = await inParallel(plan.indices, OPENING_AT_ONCE, async (planned) => {
      const { spec, feeds, label: index = spec.name } = planned
      const key = JSON.stringify(
        [spec, feeds.map(({ id, fingerprint }) => [id, fingerprint])],
        (name, value: unknown) => (name === 'sample' ? undefined : value),
      )
      try {
        const admitted = this.opened.get(key) ?? (await this.context.supervisor.persist(() => open(planned)))
        opened.set(key, admitted)
        return [{ ...planned, ...admitted, label: index }]
      } catch (error) {
        const problem = toProblem(error)
        if (retryOf(error) !== 'table' && !['bad-task', 'unsupported'].includes(problem.code)) throw error
        paused.push(...feeds.map(({ label }) => ({ label, index, problem })))
        return []
      }
    })
    this.opened = opened
    return { plan, indices: indices.flat(), paused }
  }

  /** Switches to the plan in one step. */
  adopt({ indices, paused }: OpenedPlan, options: AdoptOptions): void {
    const { agenda, note } = this.context
    // Whoever waits for work that is dropped here now waits for the scan that replaces it.
    const ticket = agenda.ledger.holdOldest()
    const before = this.outlets
    const earlier = options.stored ?? Object.fromEntries([...before].map(([id, outlet]) => [id, outlet.snapshot()]))
    const earlierNames = new Set(Object.values(earlier).map((index) => index.name))
    const pausedIndices = new Set(paused.map((table) => table.index))
    const named = new Set<string>()
    this.outlets = new Map()

    for (const { spec, feeds, label, destination, since, kept } of indices) {
      const { identity, name } = destination
      const outlet = before.get(identity) ?? new Outlet(spec, destination)
      const replaced = !earlier[identity] && earlierNames.has(name) && spec.generation === undefined && !spec.replaces
      if (replaced) note('warning', `The index ${name} is not the one that this task filled. It is loaded afresh.`)
      outlet.destination = destination
      outlet.spec = spec
      outlet.label = label
      outlet.incomplete = pausedIndices.has(label)
      named.add(name)
      this.outlets.set(identity, outlet)
      const sweep = !destination.empty || replaced || options.suspect || identity in earlier
      this.arrange(outlet, feeds, earlier[identity], { ...options, sweep, ticket })
      const entered = since !== earlier[identity]?.since
      outlet.since = since
      outlet.extras = entered ? (kept ? { found: 0 } : undefined) : (outlet.extras ?? earlier[identity]?.extras)
      if (entered && earlier[identity]) for (const lane of outlet.lanes.values()) agenda.rescan(lane, true, ticket)
    }

    for (const [identity, outlet] of before) {
      if (this.outlets.has(identity)) continue
      outlet.closed = true
      for (const lane of outlet.lanes.values()) agenda.retire(lane)
      for (const sweep of outlet.sweeps) if (!sweep.begun) agenda.endSweep(outlet, sweep)
    }
    for (const [identity, { name, feeds }] of Object.entries(earlier)) {
      if (this.outlets.has(identity)) continue
      for (const feed of Object.keys(feeds)) this.forget(identity, feed)
      if (!named.has(name) && !pausedIndices.has(name))
        note('info', `No table goes to ${name} any more. The index stays.`)
    }

    const noted = new Set(this.paused.map((table) => table.label + table.problem.message))
    for (const { label, problem } of paused) {
      if (!noted.has(label + problem.message)) note('error', `${label} is paused. ${problem.message} ${problem.remedy}`)
    }
    this.paused = paused
    this.countRejects()
    agenda.ledger.release(ticket)
  }

  /** Lays out lanes that are owed nothing, and leaves the store as it is. */
  visit({ indices, paused }: OpenedPlan): void {
    for (const { spec, feeds, label, destination } of indices) {
      const outlet = new Outlet(spec, destination)
      outlet.label = label
      outlet.incomplete = paused.some(({ index }) => index === label)
      for (const feed of feeds) outlet.lanes.set(feed.id, new Lane(feed, outlet))
      this.outlets.set(destination.identity, outlet)
    }
    this.paused = paused
    this.countRejects()
  }

  /** Stops a lane whose table cannot be read. A later plan loads it again. */
  pause(lane: Lane, problem: Problem): void {
    if (lane.retired) return
    lane.problem = problem
    this.context.agenda.retire(lane)
    this.context.note('error', `${lane.feed.label} is paused. ${problem.message} ${problem.remedy}`)
  }

  private arrange(
    outlet: Outlet,
    feeds: Feed[],
    earlier: IndexCheckpoint | undefined,
    { stored, load, sweep, ticket }: AdoptOptions & { sweep: boolean; ticket: Ticket },
  ): void {
    const { agenda } = this.context
    const { identity } = outlet.destination
    const before = new Map(outlet.lanes)
    outlet.lanes.clear()

    for (const feed of feeds) {
      const running = before.get(feed.id)
      const lane = running && !running.retired && alike(running.feed, feed) ? running : new Lane(feed, outlet)
      outlet.lanes.set(feed.id, lane)
      if (lane === running) continue
      if (running) agenda.retire(running)
      const kept = earlier?.feeds[feed.id]
      if (stored && kept?.fingerprint === feed.fingerprint) {
        agenda.restore(lane, kept)
        // Someone has emptied the index.
        if (kept.rowsRead > 0 && outlet.destination.empty) agenda.rescan(lane, sweep)
      } else {
        this.forget(identity, feed.id, feed.linked)
        if (sweep) lane.inherited = inheritance(running?.snapshot() ?? kept, feed)
        if (load) agenda.rescan(lane, sweep, ticket)
      }
    }

    for (const scope of (stored && earlier?.sweeps) || []) {
      // An unkeyed feed knows what is absent only from a scan in this run.
      const unkeyed = scope.feeds.flatMap((id) => outlet.lanes.get(id) ?? []).filter((lane) => !lane.feed.keyed)
      for (const lane of unkeyed) agenda.rescan(lane, true)
      agenda.sweep(outlet, scope)
    }
    for (const id of new Set([...before.keys(), ...Object.keys(earlier?.feeds ?? {})])) {
      if (outlet.lanes.has(id)) continue
      const lane = before.get(id)
      if (lane) agenda.retire(lane)
      this.forget(identity, id)
      agenda.sweep(outlet, { feeds: [] }, ticket)
    }
    if (earlier?.incomplete && !outlet.incomplete) agenda.sweep(outlet, { feeds: [] }, ticket)
  }

  /** A feed that stays, and needs links, keeps its old ones: they name the last good document of a row that now fails. */
  private forget(identity: string, feed: string, keepLinks = false): void {
    const { rejects, links } = this.context.store
    rejects.clearFeed(identity, feed)
    if (keepLinks) links.giveUpFeed(identity, feed)
    else links.clearFeed(identity, feed)
  }

  private countRejects(): void {
    const { store, stage } = this.context
    for (const lane of this.lanes) lane.rejects = lane.outlet.rejects = 0
    for (const { identity, feed, count } of store.rejects.counts()) {
      const outlet = this.outlets.get(identity)
      if (outlet?.lanes.has(feed)) stage.count(outlet, feed, count)
      else store.rejects.clearFeed(identity, feed)
    }
  }
}

function inheritance(earlier: FeedCheckpoint | undefined, { stored }: Feed): Lane['inherited'] {
  return earlier?.exposure === stored.exposure && earlier.inherited !== 'redact' ? 'keep' : 'redact'
}

function alike(running: Feed, planned: Feed): boolean {
  const traits = (feed: Feed): string => JSON.stringify([feed.fingerprint, feed.watches.map(wiringOf)])
  return traits(running) === traits(planned)
}

function wiringOf(table: Feed['watches'][number]): unknown {
  return [table.database, table.name, shapeOf(table), table.foreignKeys]
}
