import { type RangeReader, splitInto } from '../datasets/range-reader'
import { retryOf } from '../errors'
import type { Page } from '../model/plan'
import type { Supervisor } from '../util/supervisor'
import type { EntryWriter } from './entry-writer'
import type { FirstLoads } from './first-loads'
import type { WriteOrigin } from './index-sync'
import type { Reads } from './reads'
import { needsSweep, type Scan } from './scan'
import type { Attempt } from './table-failures'
import type { TableSync } from './table-sync'
import type { WorkQueue } from './work-queue'
import { startWorkers } from './workers'
import type { Writer } from './writer'

const WORKERS = 4
const SPLIT_FROM_ROWS = 10_000
/** Pages that a range may read before it lets other tables have a turn. */
const TURN_PAGES = 50

export interface ScannerNeeds {
  supervisor: Supervisor
  queue: WorkQueue
  reads: Reads
  writer: Pick<Writer<WriteOrigin>, 'room' | 'flush' | 'barrier'>
  entryWriter: Pick<EntryWriter, 'clearRejects'>
  firstLoads: Pick<FirstLoads, 'notice'>
  attempt: Attempt
  /** Whether the log is still passing over changes to the sync's tables. A scan must begin after those. */
  doubted(sync: TableSync): boolean
}

interface RangeJob {
  sync: TableSync
  scan: Scan
  reader: RangeReader
}

/** Reads whole tables, in parallel key ranges. That is the load, and every rescan. */
export class Scanner {
  private readonly jobs: RangeJob[] = []
  /** Scans of a table without a key whose stream broke off, and which have therefore not seen every row. */
  private readonly broken = new WeakSet<Scan>()
  private newcomersTurn = true

  constructor(private readonly needs: ScannerNeeds) {}

  start(): void {
    startWorkers(this.needs, WORKERS, () => this.work())
  }

  private async work(): Promise<void> {
    const { queue } = this.needs
    for (const sync of queue.takeResumed()) this.addJobs(sync, sync.scan!)
    // Ranges that have begun and tables that have not take turns, so that neither waits for a long load.
    const { sync, waitMs } = this.newcomersTurn || this.jobs.length === 0 ? this.nextTable() : { waitMs: 0 }
    this.newcomersTurn = !sync
    const job = sync ? undefined : this.jobs.shift()
    if (sync) await this.begin(sync)
    else if (job) await this.read(job)
    else await queue.condition.wait(waitMs)
  }

  private nextTable(): { sync?: TableSync; waitMs: number } {
    const now = this.needs.supervisor.clock.now()
    let waitMs = Infinity
    for (const sync of this.needs.queue.waiting.scans) {
      // A whole sweep needs the index's scans to have ended, so each table gets only one scan in before it.
      const due = [...sync.index.sweeps].filter((sweep) => !sweep.where && sweep.notBefore <= now)
      if (due.some((sweep) => sweep.begun || sweep.datasets.has(sync.dataset.id))) continue
      if (sync.scan || this.needs.doubted(sync)) continue
      const restMs = (sync.lastScan?.restUntil ?? 0) - now
      if (restMs <= 0) return { sync, waitMs: 0 }
      waitMs = Math.min(waitMs, restMs)
    }
    return { waitMs }
  }

  private async begin(sync: TableSync): Promise<void> {
    const { queue, entryWriter, attempt, reads, supervisor } = this.needs
    queue.takeScan(sync)
    const scan = sync.beginScan(supervisor.clock.now())
    entryWriter.clearRejects(sync)
    const ranges = await attempt(sync, () => reads.ask(sync, () => splitInto(sync.dataset, WORKERS, SPLIT_FROM_ROWS)))
    if (!ranges || !sync.active) return
    sync.split(ranges)
    this.addJobs(sync, scan)
  }

  private addJobs(sync: TableSync, scan: Scan): void {
    this.needs.firstLoads.notice(sync.index)
    for (const reader of scan.readers!) this.jobs.push({ sync, scan, reader })
    this.finishIfRead(sync, scan)
    this.needs.queue.condition.notifyAll()
  }

  private async read(job: RangeJob): Promise<void> {
    const { sync, scan, reader } = job
    const { reads, writer, attempt, queue } = this.needs
    const advance = (page: Page): void => {
      sync.advance(reader, page)
      this.finishIfRead(sync, scan)
    }
    let failure: unknown
    const readOn = async (): Promise<void> => {
      if (!reader.resumable) {
        // A fault of the table's own that breaks a second scan too would break every one.
        if (scan.reason === 'interrupted' && retryOf(failure) === 'table') throw failure
        // Its rows have been counted, so the table starts afresh.
        if (sync.scan !== scan) return
        queue.rescan(sync, 'interrupted', scan.ticket)
        this.broken.add(scan)
        return advance({ entries: [] })
      }
      let pages = 0
      await reader.read(async (nextPage) => {
        if (!sync.active) return false
        const turnIsOver = pages > 0 && pages % TURN_PAGES === 0 && reader.resumable
        if (turnIsOver && (this.jobs.length > 0 || this.nextTable().sync)) {
          this.jobs.push(job)
          return false
        }
        pages++
        await writer.room(false)
        await reads.read(sync, { paging: true, ticket: scan.ticket }, nextPage, advance)
        writer.flush()
      })
    }
    await attempt(sync, () => readOn().catch((error: unknown) => Promise.reject((failure = error))))
  }

  private finishIfRead(sync: TableSync, scan: Scan): void {
    if (scan.readers!.size > 0) return
    const { queue, supervisor, writer } = this.needs
    const whole = !this.broken.has(scan)
    if (whole && needsSweep(scan)) queue.sweep(sync.index, { feeds: [sync.dataset.id] }, scan.ticket)
    const acknowledged = sync.endScan(supervisor.clock.now(), whole)
    queue.condition.notifyAll()
    supervisor.spawn(() => writer.barrier().then(acknowledged))
  }
}
