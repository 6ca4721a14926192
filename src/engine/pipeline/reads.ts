import type { Entry } from '../plan/plan'
import type { Lane, Read } from './lane'
import { Ledger, type Ticket } from './ledger'
import type { Stage } from './stage'

/** Past this many slots written under one open read, the log waits for the read. */
const MOST_OVERTAKEN = 100_000

export interface ReadOptions {
  paging?: boolean
  urgent?: boolean
  ticket?: Ticket
}

/** Places every read against the log: it sees all that was consumed, and never overwrites what came after it began. */
export class Reads {
  /** Entries that queries have returned. */
  count = 0
  private readonly ledger = new Ledger()
  private readonly overgrown = new Set<Read>()

  constructor(
    private readonly stage: Stage,
    /** Resolves once all that was consumed from the lane's log is visible. */
    readonly settled: (lane: Lane) => Promise<void>,
    /** Throws if a server has answered that the plan was not made for. */
    private readonly confirm: () => Promise<void>,
  ) {}

  get crowded(): boolean {
    return this.overgrown.size > 0
  }

  /** Resolves once the reads that are open now have handed over their rows. */
  barrier(): Promise<void> {
    return this.ledger.barrier()
  }

  close(reason: unknown): void {
    this.ledger.close(reason)
  }

  /** Runs a query that stages nothing. */
  async ask<Result>(lane: Lane, query: () => Promise<Result>): Promise<Result> {
    await this.settled(lane)
    const result = await query()
    await this.confirm()
    return result
  }

  /** Runs the query and stages what it returns. `handed` runs in the same step, to take the work off the agenda. */
  async read<Result extends { entries: Entry[] }>(
    lane: Lane,
    { paging = false, urgent = false, ticket }: ReadOptions,
    query: () => Promise<Result>,
    handed?: (result: Result) => void,
  ): Promise<Result> {
    const read: Read = { overtaken: new Set(), paging }
    const held = this.ledger.hold()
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
      this.ledger.release(held)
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
      if (read.overtaken.size > MOST_OVERTAKEN) this.overgrown.add(read)
    }
  }
}
