import type { Entry } from '../plan/plan'
import type { Clock } from './clock'
import type { Lane, Outlet, Read } from './lane'
import { Ledger, type Ticket } from './ledger'
import type { Stage } from './stage'

/** Past this many slots written under one open read, the log waits for the read. */
const MOST_OVERTAKEN = 100_000
/** A query that takes longer is probably waiting for a lock. */
const STALLED_MS = 2000

export interface ReadOptions {
  paging?: boolean
  urgent?: boolean
  ticket?: Ticket
}

/** Places every read against the log: it sees all that was consumed, and never overwrites what came after it began. */
export class Reads {
  /** Entries that queries have returned. */
  count = 0
  /** Queries that are under way, and long overdue. */
  stalled = 0
  readonly onStall: (() => void)[] = []
  /** One for each index, so that a stalled query holds up no other. */
  private readonly ledgers = new Map<Outlet, Ledger>()
  private closed?: { reason: unknown }
  private readonly overgrown = new Map<Read, Outlet>()

  constructor(
    private readonly stage: Stage,
    private readonly clock: Clock,
    /** Resolves once all that was consumed from the lane's log is visible. */
    readonly settled: (lane: Lane) => Promise<void>,
    /** Throws if a server has answered that the plan was not made for. */
    private readonly confirm: () => Promise<void>,
  ) {}

  get crowded(): boolean {
    return this.overgrown.size > 0
  }

  /** Resolves once the index's reads that are open now have handed over their rows. */
  async barrier(outlet: Outlet): Promise<void> {
    if (this.closed) throw this.closed.reason
    await this.ledgers.get(outlet)?.barrier()
  }

  /** Resolves once the reads that make it `crowded` have. */
  async room(): Promise<void> {
    await Promise.all([...this.overgrown.values()].map((outlet) => this.barrier(outlet)))
  }

  close(reason: unknown): void {
    this.closed = { reason }
    for (const ledger of this.ledgers.values()) ledger.close(reason)
  }

  /** Runs a query that stages nothing. */
  async ask<Result>(lane: Lane, query: () => Promise<Result>): Promise<Result> {
    await this.settled(lane)
    let stalled = 0
    const cancel = this.clock.after(STALLED_MS, () => {
      this.stalled += stalled = 1
      lane.stalled++
      for (const listener of this.onStall) listener()
    })
    try {
      const result = await query()
      await this.confirm()
      return result
    } finally {
      cancel()
      this.stalled -= stalled
      lane.stalled -= stalled
    }
  }

  /** Runs the query and stages what it returns. `handed` runs in the same step, to take the work off the agenda. */
  async read<Result extends { entries: Entry[] }>(
    lane: Lane,
    { paging = false, urgent = false, ticket }: ReadOptions,
    query: () => Promise<Result>,
    handed?: (result: Result) => void,
  ): Promise<Result> {
    const read: Read = { overtaken: new Set(), paging }
    const ledger = this.ledgers.get(lane.outlet) ?? new Ledger()
    const held = ledger.hold()
    this.ledgers.set(lane.outlet, ledger)
    lane.reads.add(read)
    try {
      const result = await this.ask(lane, query)
      if (lane.retired) return result
      const { overtaken } = read
      const fresh = overtaken.size === 0 ? result.entries : result.entries.filter(({ slot }) => !overtaken.has(slot))
      this.count += result.entries.length
      this.overtake(lane, fresh, read)
      this.stage.put(lane, fresh, urgent, ticket)
      handed?.(result)
      return result
    } finally {
      lane.reads.delete(read)
      this.overgrown.delete(read)
      ledger.release(held)
      if (ledger.idle) this.ledgers.delete(lane.outlet)
    }
  }

  /** Stages row images from the log. */
  write(lane: Lane, entries: readonly Entry[]): void {
    this.overtake(lane, entries)
    this.stage.put(lane, entries, true)
  }

  /** Tells the reads that were opened before `by`, or all of them, that these entries are newer than theirs. */
  private overtake(lane: Lane, entries: readonly Entry[], by?: Read): void {
    for (const read of lane.reads) {
      if (read === by) return
      if (read.paging && by?.paging) continue
      for (const { slot } of entries) read.overtaken.add(slot)
      if (read.overtaken.size > MOST_OVERTAKEN) this.overgrown.set(read, lane.outlet)
    }
  }
}
