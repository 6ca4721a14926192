import type { Entry, RowKey } from '../model/plan'
import type { Clock } from '../util/clock'
import type { EntryWriter } from './entry-writer'
import type { IndexSync } from './index-sync'
import type { TableSync } from './table-sync'
import { WorkTracker, type Ticket } from './work-tracker'

/** Past this many row keys written under one open read, the log waits for the read. */
const MOST_OVERTAKEN = 100_000
/** A query that takes longer is probably waiting for a lock. */
const STALLED_MS = 2000

/** A query under way. What it returns for an `overtaken` row key is older than what was written meanwhile. */
interface OpenRead {
  overtaken: Set<RowKey>
  /** A page of a scan: the pages of one scan never hold the same row. */
  paging: boolean
}

export interface ReadOptions {
  paging?: boolean
  urgent?: boolean
  ticket?: Ticket
}

/** Places every read against the log: it sees all that was consumed, and never overwrites what came after it began. */
export class Reads {
  /** Entries that queries have returned. */
  count = 0
  readonly onStall: (() => void)[] = []
  /** One for each index, so that a stalled query holds up no other. */
  private readonly trackers = new Map<IndexSync, WorkTracker>()
  /** Oldest first. */
  private readonly open = new WeakMap<TableSync, Set<OpenRead>>()
  /** The table of each query that is under way, and long overdue. */
  private readonly overdue: TableSync[] = []
  private closed?: { reason: unknown }
  private readonly overgrown = new Map<OpenRead, IndexSync>()

  constructor(
    private readonly entryWriter: EntryWriter,
    private readonly clock: Clock,
    /** Resolves once all that was consumed from the sync's log is visible. */
    readonly settled: (sync: TableSync) => Promise<void>,
    /** Throws if a server has answered that the plan was not made for. */
    private readonly confirm: () => Promise<void>,
  ) {}

  get stalled(): number {
    return this.overdue.length
  }

  isStalled(sync: TableSync): boolean {
    return this.overdue.includes(sync)
  }

  get full(): boolean {
    return this.overgrown.size > 0
  }

  /** Resolves once the index's reads that are open now have handed over their rows. */
  async barrier(index: IndexSync): Promise<void> {
    if (this.closed) throw this.closed.reason
    await this.trackers.get(index)?.barrier()
  }

  /** Resolves once the reads that make it `full` have. */
  async room(): Promise<void> {
    await Promise.all([...this.overgrown.values()].map((index) => this.barrier(index)))
  }

  close(reason: unknown): void {
    this.closed = { reason }
    for (const tracker of this.trackers.values()) tracker.close(reason)
  }

  /** Runs a query whose rows are not written. */
  async ask<Result>(sync: TableSync, query: () => Promise<Result>): Promise<Result> {
    await this.settled(sync)
    let stalled = false
    const cancel = this.clock.after(STALLED_MS, () => {
      stalled = true
      this.overdue.push(sync)
      for (const listener of this.onStall) listener()
    })
    try {
      const result = await query()
      await this.confirm()
      return result
    } finally {
      cancel()
      if (stalled) this.overdue.splice(this.overdue.indexOf(sync), 1)
    }
  }

  /** Runs the query and writes what it returns. `handed` runs in the same step, to take the work off the work queue. */
  async read<Result extends { entries: Entry[] }>(
    sync: TableSync,
    { paging = false, urgent = false, ticket }: ReadOptions,
    query: () => Promise<Result>,
    handed?: (result: Result) => void,
  ): Promise<Result> {
    const read: OpenRead = { overtaken: new Set(), paging }
    const tracker = this.trackers.get(sync.index) ?? new WorkTracker()
    const held = tracker.hold()
    this.trackers.set(sync.index, tracker)
    const open = this.open.get(sync) ?? new Set()
    this.open.set(sync, open.add(read))
    try {
      const result = await this.ask(sync, query)
      if (!sync.active) return result
      const { overtaken } = read
      const fresh =
        overtaken.size === 0 ? result.entries : result.entries.filter(({ rowKey }) => !overtaken.has(rowKey))
      this.count += result.entries.length
      this.overtake(sync, fresh, read)
      this.entryWriter.put(sync, fresh, urgent, ticket)
      handed?.(result)
      return result
    } finally {
      open.delete(read)
      this.overgrown.delete(read)
      tracker.release(held)
      if (tracker.idle) this.trackers.delete(sync.index)
    }
  }

  /** Writes row images from the log. */
  write(sync: TableSync, entries: readonly Entry[]): void {
    this.overtake(sync, entries)
    this.entryWriter.put(sync, entries, true)
  }

  /** Tells the reads that were opened before `by`, or all of them, that these entries are newer than theirs. */
  private overtake(sync: TableSync, entries: readonly Entry[], by?: OpenRead): void {
    for (const read of this.open.get(sync) ?? []) {
      if (read === by) return
      if (read.paging && by?.paging) continue
      for (const { rowKey } of entries) read.overtaken.add(rowKey)
      if (read.overtaken.size > MOST_OVERTAKEN) this.overgrown.set(read, sync.index)
    }
  }
}
