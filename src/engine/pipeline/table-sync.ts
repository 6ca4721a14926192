import { RangeReader } from '../datasets/range-reader'
import type { Problem } from '../errors'
import type { Dataset, Page, Probe, Range, RowKey } from '../model/plan'
import type { DatasetCheckpoint, ScanReason } from '../store/checkpoint'
import type { IndexSync } from './index-sync'
import { needsSweep, type Scan, type ScanRequest } from './scan'
import type { Ticket, WorkTracker } from './work-tracker'

const LONGEST_REST_MS = 60_000

/**
 *     idle ⇄ waiting → scanning → idle or waiting
 *
 * Any of these can become `paused` or `closed`, which are final: a later plan makes a new sync for the table.
 */
export type TableState =
  /** No scan is owed. Changes from the log, and rereads, go on. */
  | { kind: 'idle' }
  | { kind: 'waiting'; next: ScanRequest }
  | { kind: 'scanning'; scan: Scan; next?: ScanRequest }
  | { kind: 'paused'; problem: Problem }
  /** Replaced or removed by a new plan. */
  | { kind: 'closed' }

/** Rows to read again: those with these keys, or those that the probes find. */
export interface Rereads {
  rowKeys?: RowKey[]
  probes?: Probe[]
}

/** One table on its way into one index: its state, and the reads that it is owed. */
export class TableSync {
  private current: TableState = { kind: 'idle' }
  /** Who has read the whole table at least once. Slices keep no links of over-long ids. */
  private loadedBy?: 'scan' | 'slices'
  private previous?: { at: number; ms: number; whole: boolean; restUntil: number }
  private readonly rowKeys = new Map<RowKey, Ticket>()
  private readonly probes = new Map<string, { probe: Probe; ticket: Ticket }>()
  /** Work that has left the queues above, and still belongs in the checkpoint. */
  private readonly held = new Set<Rereads | 'scan'>()
  private readonly counts = { rowsRead: 0, rejects: 0, unacknowledgedScans: 0 }
  private earlierRule: DatasetCheckpoint['inherited']

  constructor(
    readonly dataset: Dataset,
    readonly index: IndexSync,
    private readonly tracker: WorkTracker,
  ) {}

  get state(): Readonly<TableState> {
    return this.current
  }

  /** False once it is paused or closed. Whatever its reads return is then dropped. */
  get active(): boolean {
    return this.current.kind !== 'paused' && this.current.kind !== 'closed'
  }

  get scan(): Scan | undefined {
    return this.current.kind === 'scanning' ? this.current.scan : undefined
  }

  /** The scan that is owed and has not begun. */
  get nextScan(): ScanRequest | undefined {
    return 'next' in this.current ? this.current.next : undefined
  }

  /** Its last scan in this run. Only after a `whole` one does a table without a key know which rows are absent. */
  get lastScan(): Readonly<TableSync['previous']> {
    return this.previous
  }

  /** Whether a scan is under way, or has writes that are not acknowledged. */
  get loading(): boolean {
    return this.current.kind === 'scanning' || this.counts.unacknowledgedScans > 0
  }

  get loaded(): boolean {
    return this.loadedBy !== undefined
  }

  get sliced(): boolean {
    return this.loadedBy === 'slices'
  }

  get rowsRead(): number {
    return this.counts.rowsRead
  }

  get rejects(): number {
    return this.counts.rejects
  }

  /** As in the checkpoint. */
  get inherited(): DatasetCheckpoint['inherited'] {
    return this.earlierRule
  }

  get queued(): { rowKeys: number; probes: number } {
    return { rowKeys: this.rowKeys.size, probes: this.probes.size }
  }

  /** Takes up how far a checkpoint had come. Gives whether a scan carries on from there. */
  restore({ loaded, sliced, inherited, rowsRead, pass }: DatasetCheckpoint, now: number): boolean {
    this.loadedBy = sliced ? 'slices' : loaded ? 'scan' : undefined
    this.earlierRule = inherited
    this.counts.rowsRead = rowsRead
    if (!pass?.ranges || !this.dataset.keyed) return false
    const scan = { reason: reasonOf(pass), ticket: this.tracker.hold(), startedAt: now, rowsBefore: rowsRead }
    this.enter({ kind: 'scanning', scan })
    this.split(pass.ranges)
    return true
  }

  /** The index may hold documents that the table gave under the rule of this checkpoint. */
  inherit(earlier: DatasetCheckpoint | undefined): void {
    const showsNoMore = earlier?.exposure === this.dataset.stored.exposure && earlier.inherited !== 'redact'
    this.earlierRule = showsNoMore ? 'keep' : 'redact'
  }

  /** A sweep has redacted those documents, and has deleted all of them unless it `spared` some for rejects. */
  swept(spared: boolean): void {
    if (this.earlierRule) this.earlierRule = spared && this.rejects > 0 ? 'keep' : undefined
  }

  countRejects(change: number): void {
    this.counts.rejects += change
    this.index.count('rejects', change)
  }

  /** A request that joins one which has not begun keeps the earlier reason, unless that needs no sweep. */
  requestScan(reason: ScanReason, cause?: Ticket): void {
    const { scan, nextScan } = this
    const ticket = this.tracker.merge(nextScan?.ticket, cause)
    const next = { reason: nextScan && needsSweep(nextScan) ? nextScan.reason : reason, ticket }
    this.enter(scan ? { kind: 'scanning', scan, next } : { kind: 'waiting', next })
  }

  /** From `waiting`. */
  beginScan(now: number): Scan {
    const scan = { ...this.nextScan!, startedAt: now, rowsBefore: 0 }
    this.counts.rowsRead = 0
    this.enter({ kind: 'scanning', scan })
    return scan
  }

  split(ranges: readonly Range[]): void {
    this.scan!.readers = new Set(ranges.map((range) => new RangeReader(this.dataset, range)))
  }

  advance(reader: RangeReader, page: Page): void {
    this.counts.rowsRead += page.entries.length
    reader.advance(page)
    if (reader.ended) this.scan?.readers!.delete(reader)
  }

  /** From `scanning`. It is still `loading` until the function that this gives is called. */
  endScan(now: number, whole: boolean): () => void {
    const { scan, nextScan: next } = this
    const ms = now - scan!.startedAt
    // A table that keeps asking for a scan leaves the source some rest.
    const restUntil = this.loaded || !whole ? now + Math.min(LONGEST_REST_MS, ms) : 0
    this.previous = { at: now, ms, whole, restUntil }
    if (whole) this.loadedBy = 'scan'
    this.enter(next ? { kind: 'waiting', next } : { kind: 'idle' })
    this.tracker.release(scan!.ticket)
    this.counts.unacknowledgedScans++
    return () => void this.counts.unacknowledgedScans--
  }

  /** From `waiting`: other processes do that scan. */
  leaveToSlices(): void {
    this.tracker.release(this.nextScan!.ticket)
    this.loadedBy = 'slices'
    this.enter({ kind: 'idle' })
  }

  /** Gives whether the key is new to the queue. */
  queueRowKey(rowKey: RowKey, cause?: Ticket): boolean {
    const held = this.rowKeys.get(rowKey)
    this.rowKeys.set(rowKey, this.tracker.merge(held, cause))
    return !held
  }

  /** Gives whether the probe is new to the queue. */
  queueProbe(probe: Probe): boolean {
    const key = JSON.stringify(probe)
    if (this.probes.has(key)) return false
    this.probes.set(key, { probe, ticket: this.tracker.hold() })
    return true
  }

  /** Takes the oldest of one queue. The caller releases their tickets. */
  take(queue: keyof Rereads, most: number): { work: Rereads; tickets: Ticket[] } {
    if (queue === 'rowKeys') {
      const taken = shift(this.rowKeys, most)
      return { work: { rowKeys: taken.map(([rowKey]) => rowKey) }, tickets: taken.map(([, ticket]) => ticket) }
    }
    const taken = shift(this.probes, most).map(([, owed]) => owed)
    return { work: { probes: taken.map(({ probe }) => probe) }, tickets: taken.map(({ ticket }) => ticket) }
  }

  /** Keeps work that is under way, or put off, in the checkpoint until the function that this gives is called. */
  hold(work: Rereads | 'scan'): () => void {
    this.held.add(work)
    return () => void this.held.delete(work)
  }

  /** Drops its scans. With a problem it is paused. */
  close(problem?: Problem): void {
    for (const owed of [this.nextScan, this.scan]) if (owed) this.tracker.release(owed.ticket)
    this.enter(problem ? { kind: 'paused', problem } : { kind: 'closed' })
  }

  checkpoint(): DatasetCheckpoint {
    const { scan, dataset } = this
    const held = [...this.held].filter((work) => work !== 'scan')
    const rereads = [...this.rowKeys.keys(), ...held.flatMap((work) => work.rowKeys ?? [])]
    const probes = [
      ...[...this.probes.values()].map((owed) => owed.probe),
      ...held.flatMap((work) => work.probes ?? []),
    ]
    const next = this.held.has('scan') ? { reason: 'lost-requests' as const } : this.nextScan
    return {
      fingerprint: dataset.fingerprint,
      exposure: dataset.stored.exposure,
      inherited: this.earlierRule,
      loaded: this.loaded,
      sliced: this.sliced || undefined,
      rowsRead: this.rowsRead,
      pass: scan && { ...stored(scan), ranges: scan.readers && [...scan.readers].map(({ range }) => range) },
      wanted: next && stored(next),
      rereads: rereads.length > 0 ? rereads : undefined,
      probes: probes.length > 0 ? probes : undefined,
    }
  }

  private enter(state: TableState): void {
    this.index.count('scans', Number(state.kind === 'scanning') - Number(this.current.kind === 'scanning'))
    this.current = state
  }
}

type StoredScan = NonNullable<DatasetCheckpoint['wanted']>

function stored({ reason }: Pick<ScanRequest, 'reason'>): StoredScan {
  return { sweep: needsSweep({ reason }), reason }
}

/** A checkpoint need not name the reason. */
export function reasonOf({ reason, sweep }: StoredScan): ScanReason {
  return reason ?? (sweep ? 'reload' : 'snapshot')
}

function shift<Key, Value>(queue: Map<Key, Value>, most: number): [Key, Value][] {
  const taken: [Key, Value][] = []
  for (const entry of queue) if (taken.push(entry) >= most) break
  for (const [key] of taken) queue.delete(key)
  return taken
}
