import type { Problem } from '../errors'
import type { Probe, RowKey } from '../model/plan'
import type { DatasetCheckpoint, ScanReason, SweepScope } from '../store/checkpoint'
import { Condition } from '../util/condition'
import type { Supervisor } from '../util/supervisor'
import type { IndexSync, Sweep } from './index-sync'
import { needsSweep } from './scan'
import { reasonOf, type Rereads, type TableSync } from './table-sync'
import type { Ticket, WorkTracker } from './work-tracker'

/** Past this many queued keys, those who add more wait. */
const MOST_QUEUED = 20_000
/** Past this many values, searching the index for them costs more than a rescan. */
const MOST_SWEEP_VALUES = 10_000

/**
 * The reads that are owed: of some rows, of a whole table, or of an index for documents that should not be there.
 * Asking again for one that has not begun adds nothing. `cause` is the ticket of the work that asks, if any.
 */
export class WorkQueue {
  /** Notifies when there is new work, or when some has been done. */
  readonly condition: Condition
  private readonly lines = {
    rowKeys: new Set<TableSync>(),
    probes: new Set<TableSync>(),
    scans: new Set<TableSync>(),
    resumed: new Set<TableSync>(),
    sweeps: new Set<IndexSync>(),
  }
  private queued = 0

  constructor(
    private readonly tracker: WorkTracker,
    private readonly supervisor: Supervisor,
  ) {
    this.condition = new Condition(supervisor.clock)
    supervisor.onStop(() => this.condition.notifyAll())
  }

  /** Who waits for each kind of work, longest first. */
  get waiting(): Record<keyof Rereads | 'scans', ReadonlySet<TableSync>> & { sweeps: ReadonlySet<IndexSync> } {
    return this.lines
  }

  get full(): boolean {
    return this.queued > MOST_QUEUED
  }

  /** Backpressure: resolves once it is not full. */
  async room(): Promise<void> {
    while (this.full && this.supervisor.active) await this.condition.wait()
  }

  reread(sync: TableSync, rowKey: RowKey, cause?: Ticket): void {
    if (!sync.active) return
    if (!sync.dataset.keyed) return this.rescan(sync, 'unknown-rows', cause)
    if (sync.queueRowKey(rowKey, cause)) this.queued++
    this.join('rowKeys', sync)
  }

  probe(sync: TableSync, probe: Probe): void {
    if (!sync.active || !sync.queueProbe(probe)) return
    this.queued++
    this.join('probes', sync)
  }

  rescan(sync: TableSync, reason: ScanReason, cause?: Ticket): void {
    if (!sync.active) return
    sync.requestScan(reason, cause)
    this.join('scans', sync)
  }

  sweep(index: IndexSync, { feeds: datasets, where }: SweepScope, cause?: Ticket, notBefore = 0): void {
    const alike = (other: Sweep): boolean =>
      !other.begun &&
      other.notBefore === notBefore &&
      (where ? other.where?.field === where.field && other.datasets.has(datasets[0]!) : !other.where)
    const joined = [...index.sweeps].find(alike)
    const ticket = this.tracker.merge(joined?.ticket, cause)
    const sweep: Sweep = joined ?? {
      datasets: new Set(),
      where: where && { field: where.field, values: new Set() },
      ticket,
      notBefore,
      begun: false,
    }
    sweep.ticket = ticket
    for (const dataset of datasets) sweep.datasets.add(dataset)
    for (const value of where?.values ?? []) sweep.where!.values.add(value)
    index.sweeps.add(sweep)
    this.lines.sweeps.add(index)
    const sync = index.syncs.get(datasets[0]!)
    if (sync && sweep.where && sweep.where.values.size > MOST_SWEEP_VALUES) {
      this.rescan(sync, 'unknown-rows', ticket)
      this.endSweep(index, sweep)
    }
    this.condition.notifyAll()
  }

  endSweep(index: IndexSync, sweep: Sweep): void {
    if (!index.sweeps.delete(sweep)) return
    if (index.sweeps.size === 0) this.lines.sweeps.delete(index)
    this.tracker.release(sweep.ticket)
    this.condition.notifyAll()
  }

  /** Takes the oldest of a table's keys or probes. The table goes to the back of that line. */
  take(line: keyof Rereads, sync: TableSync, most: number): { work: Rereads; tickets: Ticket[] } {
    const taken = sync.take(line, most)
    this.queued -= taken.tickets.length
    this.lines[line].delete(sync)
    if (sync.queued[line] > 0) this.lines[line].add(sync)
    this.condition.notifyAll()
    return taken
  }

  takeScan(sync: TableSync): void {
    this.lines.scans.delete(sync)
  }

  /** The tables whose scans carry on from a checkpoint. */
  takeResumed(): TableSync[] {
    const resumed = [...this.lines.resumed]
    this.lines.resumed.clear()
    return resumed
  }

  /** Counts the scan that the table is owed as done, by other processes. */
  leaveToSlices(sync: TableSync): void {
    const { nextScan } = sync
    if (!nextScan) return
    if (needsSweep(nextScan)) this.sweep(sync.index, { feeds: [sync.dataset.id] }, nextScan.ticket)
    this.takeScan(sync)
    sync.leaveToSlices()
  }

  /** Takes up what a checkpoint says that the table is owed. */
  restore(sync: TableSync, stored: DatasetCheckpoint): void {
    const { pass, wanted, rereads = [], probes = [] } = stored
    if (sync.restore(stored, this.supervisor.clock.now())) this.lines.resumed.add(sync)
    // Without a key there is no place to go on from, and rows that were written may have changed since.
    else if (pass) this.rescan(sync, sync.dataset.keyed ? reasonOf(pass) : 'interrupted')
    if (wanted) this.rescan(sync, reasonOf(wanted))
    for (const rowKey of rereads) this.reread(sync, rowKey)
    for (const probe of probes) this.probe(sync, probe)
  }

  /** Drops all that the table is owed, and with a problem pauses it. Work that has begun releases its own tickets. */
  close(sync: TableSync, problem?: Problem): void {
    for (const line of ['rowKeys', 'probes'] as const)
      for (const ticket of this.take(line, sync, Infinity).tickets) this.tracker.release(ticket)
    this.takeScan(sync)
    this.lines.resumed.delete(sync)
    sync.close(problem)
  }

  private join(line: keyof Rereads | 'scans', sync: TableSync): void {
    this.lines[line].add(sync)
    this.condition.notifyAll()
  }
}
