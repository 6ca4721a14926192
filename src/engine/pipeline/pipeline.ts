import type { TimelineEvent } from '../api/status'
import { retryOf, toProblem } from '../errors'
import type { Ownership } from '../ownership'
import type { Ends } from '../plan/ends'
import type { RowChange } from '../sources/source'
import type { Checkpoint } from '../store/checkpoint'
import type { TaskStore } from '../store/task-store'
import type { Limits } from '../task/schema'
import { Agenda } from './agenda'
import { Backlogs } from './backlogs'
import { Checkpointer } from './checkpointer'
import { Bell, type Clock } from './clock'
import type { Context } from './context'
import { FirstLoads } from './first-loads'
import { OwedCommits } from './lag'
import type { Cause, Lane, Outlet } from './lane'
import { Layout } from './layout'
import { Lease } from './lease'
import { inParallel, Turns } from './parallel'
import { Planning } from './planning'
import { Reads } from './reads'
import { Rereader } from './rereader'
import { Scanner } from './scanner'
import { Stage } from './stage'
import { Supervisor } from './supervisor'
import { Sweeper } from './sweeper'
import { recheckAll, recheckLost } from './unfenced'
import { Writer } from './writer'

const LATE_WRITE_SECONDS = 120
const DRAIN_MS = 5000
const REFRESHING_AT_ONCE = 8

export interface PipelineOptions {
  task: string
  /** Unique to this run. */
  run: string
  /** The machine, for messages. */
  holder: string
  mode: 'both' | 'load' | 'follow'
  limits?: Limits
  ends: Pick<Ends, 'sources' | 'target'>
  store: TaskStore
  clock: Clock
  /** Plans the task against today's schemas, and opens the indices that it may write to. */
  ownership: Pick<Ownership, 'identify' | 'plan' | 'open' | 'visit' | 'owns' | 'isForeign'>
  note(level: TimelineEvent['level'], message: string): void
  /** Says what the start is waiting for. */
  step?(step: string): void
  received?(source: string, change: RowChange): void
}

/** One run of a task, from taking the lease to giving it back. It does no I/O of its own. */
export class Pipeline implements Context {
  readonly store: TaskStore
  readonly supervisor: Supervisor
  /** Of the writer and the lease. */
  readonly writing: Supervisor
  readonly agenda: Agenda
  readonly stage: Stage
  readonly reads: Reads
  readonly writer: Writer<Cause>
  readonly lease: Lease
  readonly layout = new Layout(this)
  readonly owed = new OwedCommits(
    () => this.agenda.ledger,
    () => this.writer.barrier(),
  )
  readonly firstLoads = new FirstLoads(this)
  readonly planning: Planning
  readonly sweeper: Sweeper
  readonly checkpointer: Checkpointer
  readonly note: Context['note']
  private readonly backlogs: Backlogs
  private readonly swapping = new Turns()
  /** False during a visit, which keeps no checkpoint. */
  private keeping = false

  constructor(private readonly options: PipelineOptions) {
    const { clock, store, ends, limits, ownership } = options
    const { target } = ends
    const lateWriteMs = (limits?.lateWriteSeconds ?? LATE_WRITE_SECONDS) * 1000
    this.store = store
    this.note = options.note
    this.supervisor = new Supervisor(clock)
    this.writing = new Supervisor(clock)
    this.agenda = new Agenda(clock, (committedAt) => this.owed.handedOver(committedAt))
    this.backlogs = new Backlogs(this.supervisor, () => this.layout.outlets.values())
    this.stage = new Stage(store, this.agenda, clock, () => this.writer)
    this.reads = new Reads(
      this.stage,
      clock,
      (lane) => this.planning.settled(lane.feed.source),
      () => this.planning.servers.confirm(),
    )
    this.lease = new Lease({
      ...options,
      registry: target.leases ?? store.localLeases,
      versionsPerMs: target.traits.versionsPerMs,
      lateWriteMs,
      tenure: store.tenure,
      supervisor: this.writing,
      onStranger: () => this.dropProgress(),
      onWait: (holder) => options.step?.(`Checking whether the run on ${holder} has ended`),
    })
    const missing = (outlet: Outlet): void => {
      this.layout.doubt(outlet)
      this.supervisor.spawn(() => this.planning.refresh())
    }
    this.writer = new Writer<Cause>({
      target,
      versions: this.lease,
      supervisor: this.writing,
      settled: (written, refused) => this.stage.settled(written, refused),
      missing: (outbox) => missing(outbox as Outlet),
      lost: target.traits.fenced ? undefined : (writes) => recheckLost(this, writes, lateWriteMs),
    })
    this.writer.pace.setLimits(limits)
    this.sweeper = new Sweeper(this, missing)
    this.checkpointer = new Checkpointer(
      this,
      () => this.snapshot(),
      () => this.activity(),
    )
    this.planning = new Planning(this, this.layout, {
      sources: ends.sources,
      follow: options.mode !== 'load',
      plan: () => ownership.plan(),
      open: (index) => ownership.open(index),
      isForeign: (source, position) => ownership.isForeign(source, position),
      received: (source, change) => options.received?.(source, change),
      adopted: () => this.adopted(),
    })
    this.writing.onStop((reason) => this.supervisor.stop(reason))
    this.supervisor.onStop((reason) => {
      this.agenda.ledger.close(reason)
      this.reads.close(reason)
      this.agenda.bell.ring()
    })
  }

  /**
   * Takes the lease, prepares the indices and notes the log positions. Nothing is read before `work`.
   * With `sliced`, other processes do the load, and the checkpoint says that it is done.
   */
  async prepare({ sliced = false } = {}): Promise<void> {
    const { step, mode } = this.options
    step?.('Taking the lease')
    await this.takeLease()
    step?.('Preparing the indices')
    const stored = this.store.checkpoint.get()
    if (Object.keys(stored?.indices ?? {}).length > 0) this.checkpointer.saved = stored
    const first = !stored?.dropped && Object.keys(stored?.indices ?? {}).length === 0
    const suspect = stored?.dropped === true && this.supervisor.clock.now() < this.lease.lateUntil
    this.keeping = true
    await this.planning.start({ stored, load: mode !== 'follow' || !first, suspect, hold: sliced })
    if (!sliced) return
    for (const lane of this.layout.lanes) {
      const { keyed, linked, roots } = lane.feed
      if (!linked && (keyed || roots.length === 0)) this.agenda.waive(lane)
    }
  }

  /** Starts to carry out what is owed. `justLoaded`: slices have done the load a moment ago. */
  work({ justLoaded = false } = {}): void {
    // What no log keeps current is only as fresh as its last load. One that was interrupted is finished instead.
    const unfollowed = this.layout.lanes.filter((lane) => !this.planning.follows(lane))
    if (!justLoaded && unfollowed.every((lane) => !lane.pass && (lane.loaded || !lane.wanted))) {
      for (const lane of unfollowed) if (lane.loaded) this.agenda.rescan(lane, true)
    }
    if (!this.options.ends.target.traits.fenced) recheckAll(this, this.layout.lanes)
    this.startWorkers()
    this.checkpointer.start()
  }

  /** In place of `prepare` and `work`: takes the lease to repair single rows, and leaves the checkpoint as it is. */
  async visit(): Promise<void> {
    const { ownership } = this.options
    await this.takeLease()
    const plan = await this.planning.persist(() => ownership.plan())
    const opened = await this.layout.open(plan, (index) => ownership.visit(index))
    this.layout.visit(opened)
    this.startWorkers()
  }

  /** Resolves once all that was committed before the call is searchable, or listed as a reject. */
  async caughtUp(): Promise<void> {
    await this.written()
    await this.refresh()
    if (!this.keeping) return
    await this.swapReplacements()
    await this.checkpointer.save()
  }

  /** As `caughtUp`, but only until the writes are acknowledged. */
  async written(): Promise<void> {
    const { listings } = this.sweeper
    await this.catchUp()
    // A row that a sweep found may have come after the mark, and its document be the one from before.
    if (this.sweeper.listings !== listings) await this.catchUp()
    this.writer.wake()
    await this.writer.barrier()
  }

  wake(): void {
    this.supervisor.wake()
    this.writing.wake()
    this.writer.wake()
  }

  /** Stops reading, gives the writer a moment to drain, and releases the lease if it has. */
  async stop(): Promise<void> {
    const { clock } = this.options
    const inTime = async (work: Promise<void>): Promise<void> => {
      const done = new Bell(clock)
      const waited = done.wait(DRAIN_MS)
      void work.catch(() => undefined).then(() => done.ring())
      await waited
    }
    this.supervisor.stop()
    this.writer.pace.setLimits({})
    this.writer.wake()
    const drained = this.keeping && this.planning.ready ? this.checkpointer.save() : this.writer.barrier()
    await Promise.all([drained, this.firstLoads.ended()].map(inTime))
    this.writing.stop()
    if (this.writer.idle) await inTime(this.lease.release())
  }

  doubted(lane: Lane): boolean {
    const follower = this.planning.followers.get(lane.feed.source)
    return follower?.started === true && follower.watchlist.doubted(lane)
  }

  readonly owns = ({ spec, destination }: Outlet): Promise<boolean> => this.options.ownership.owns(spec, destination)

  /** The indices that have been loaded beside those that they replace. */
  get replacements(): Outlet[] {
    const loaded = (lane: Lane): boolean => !lane.retired && (lane.loaded || !(lane.pass ?? lane.wanted))
    return [...this.layout.outlets.values()].filter(
      ({ destination, incomplete, lanes }) =>
        destination.replacement && !incomplete && [...lanes.values()].every(loaded),
    )
  }

  lateUntil(): number {
    return this.lease.lateUntil
  }

  readonly attempt = async <T>(lane: Lane, work: () => Promise<T>): Promise<T | undefined> => {
    const { supervisor } = this
    for (let failures = 0; !lane.retired; failures++) {
      try {
        const result = await supervisor.persist(async () => (lane.retired ? undefined : work()))
        return lane.retired ? undefined : result
      } catch (error) {
        const retry = retryOf(error)
        if (!supervisor.active || retry === 'never') throw error
        // The table may have been altered or swapped a moment ago; only a failure under a new plan is its own.
        if (failures >= 2 || !this.keeping) this.layout.pause(lane, toProblem(error))
        else await this.planning.refresh()
      }
    }
    return undefined
  }

  private async takeLease(): Promise<void> {
    await this.lease.acquire(await this.planning.persist(() => this.options.ownership.identify()))
  }

  /** The load may have taken hours, so the consent is checked again first. */
  private swapReplacements(): Promise<void> {
    const reopen = async (outlets: Outlet[]): Promise<void> => {
      for (const outlet of outlets) this.layout.doubt(outlet)
      await this.planning.refresh()
    }
    return this.swapping.take(async () => {
      const due = this.replacements
      if (due.length === 0) return
      await reopen(due)
      await this.writer.barrier()
      for (const { destination, label, closed } of due) {
        if (closed || !destination.replacement) continue
        try {
          await this.supervisor.persist(() => destination.refresh().then(destination.replacement!.swap))
          this.note(
            'warning',
            `${label} was recreated: the new index has its name and its aliases, and the old one is deleted.`,
          )
        } catch (error) {
          if (retryOf(error) !== 'replan') throw error
        }
      }
      await reopen(due)
    })
  }

  private startWorkers(): void {
    new Scanner(this).start()
    new Rereader(this).start()
    this.sweeper.start()
  }

  private async catchUp(): Promise<void> {
    const followers = [...this.planning.followers.values()].filter((follower) => follower.started)
    await this.backlogs.during(Promise.all(followers.map((follower) => follower.catchUp())))
    await this.agenda.ledger.barrier()
  }

  /** An index that has gone is created and loaded again first. */
  private async refresh(): Promise<void> {
    const refresh = async (outlet: Outlet): Promise<boolean> => {
      try {
        await this.supervisor.persist(() => outlet.destination.refresh())
        return !outlet.closed
      } catch (error) {
        if (retryOf(error) !== 'replan' || !this.keeping) throw error
        this.layout.doubt(outlet)
        return false
      }
    }
    if ((await inParallel([...this.layout.outlets.values()], REFRESHING_AT_ONCE, refresh)).every(Boolean)) return
    await this.planning.refresh()
    await this.caughtUp()
  }

  private dropProgress(): void {
    if (this.store.checkpoint.get()) {
      this.note('warning', 'The last run of this task was not from this state folder. Every table is read again.')
    }
    this.store.db.transaction(() => {
      this.store.dropProgress()
      this.store.checkpoint.set({ sources: {}, indices: {}, dropped: true })
    })
  }

  private adopted(): void {
    this.checkpointer.planChanged((identity, feed, fingerprint) => {
      const lane = this.layout.outlets.get(identity)?.lanes.get(feed)
      return lane?.feed.fingerprint === fingerprint && !lane.fresh
    })
    for (const lane of this.layout.lanes) lane.fresh = false
    this.writer.flush()
  }

  private snapshot(): Checkpoint {
    const { followers } = this.planning
    return {
      sources: Object.fromEntries([...followers].map(([name, follower]) => [name, follower.snapshot()])),
      indices: Object.fromEntries([...this.layout.outlets].map(([identity, outlet]) => [identity, outlet.snapshot()])),
      owedSince: this.agenda.ledger.oldestCommitAt,
      dropped: (this.layout.outlets.size === 0 && this.layout.paused.length > 0) || undefined,
    }
  }

  private activity(): string {
    const positions = [...this.planning.followers.values()].map((follower) => follower.position)
    return JSON.stringify([positions, this.writer.written, this.agenda.ledger.changes])
  }
}
