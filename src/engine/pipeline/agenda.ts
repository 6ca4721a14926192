import type { Probe, Slot } from '../plan/plan'
import type { FeedCheckpoint, SweepScope } from '../store/checkpoint'
import { Bell, type Clock } from './clock'
import type { Lane, Outlet, Pass, Sweep } from './lane'
import { Ledger, type Ticket } from './ledger'

/** Past this many owed keys the log waits. */
const MOST_OWED = 20_000
/** Past this many values, searching the index for them costs more than a rescan. */
const MOST_SWEEP_VALUES = 10_000

/**
 * The reconciles that are owed: to some keys, to a whole feed, or to the documents that should not be in an index.
 * Asking again for one that has not begun adds nothing. `cause` is the ticket of the work that asks, if any.
 */
export class Agenda {
  readonly ledger: Ledger
  /** Rings when there is new work, or when some has been done. */
  readonly bell: Bell
  readonly rereading = new Set<Lane>()
  readonly probing = new Set<Lane>()
  readonly wanting = new Set<Lane>()
  /** Passes to carry on with, from a checkpoint. */
  readonly resuming = new Set<Lane>()
  readonly sweeping = new Set<Outlet>()
  private owed = 0

  constructor(
    private readonly clock: Clock,
    onDone: (committedAt: number) => void,
  ) {
    this.ledger = new Ledger(onDone)
    this.bell = new Bell(clock)
  }

  get crowded(): boolean {
    return this.owed > MOST_OWED
  }

  /** Counts other work as owed while it runs. What it asks for with the ticket is waited for with it. */
  async during(work: (ticket: Ticket) => Promise<void>): Promise<void> {
    const ticket = this.ledger.hold()
    await work(ticket).finally(() => this.ledger.release(ticket))
  }

  reread(lane: Lane, slot: Slot, cause?: Ticket): void {
    if (lane.retired) return
    if (!lane.feed.keyed) return this.rescan(lane, true, cause)
    const held = lane.rereads.get(slot)
    if (!held) this.owed++
    lane.rereads.set(slot, this.ledger.merge(held, cause))
    this.rereading.add(lane)
    this.bell.ring()
  }

  probe(lane: Lane, probe: Probe): void {
    const key = JSON.stringify(probe)
    if (lane.retired || lane.probes.has(key)) return
    this.owed++
    lane.probes.set(key, { probe, ticket: this.ledger.hold() })
    this.probing.add(lane)
    this.bell.ring()
  }

  /** With `sweep`, documents whose row has gone are removed afterwards. */
  rescan(lane: Lane, sweep: boolean, cause?: Ticket): void {
    if (lane.retired) return
    const { wanted } = lane
    lane.wanted = { ticket: this.ledger.merge(wanted?.ticket, cause), sweep: sweep || wanted?.sweep === true }
    this.wanting.add(lane)
    this.bell.ring()
  }

  sweep(outlet: Outlet, { feeds, where }: SweepScope, cause?: Ticket, notBefore = 0): void {
    const alike = (other: Sweep): boolean =>
      !other.begun &&
      other.notBefore === notBefore &&
      (where ? other.where?.field === where.field && other.feeds.has(feeds[0]!) : !other.where)
    let sweep = [...outlet.sweeps].find(alike)
    const ticket = this.ledger.merge(sweep?.ticket, cause)
    if (!sweep) {
      sweep = {
        feeds: new Set(),
        where: where && { field: where.field, values: new Set() },
        ticket,
        notBefore,
        begun: false,
      }
      outlet.sweeps.add(sweep)
    }
    sweep.ticket = ticket
    for (const feed of feeds) sweep.feeds.add(feed)
    for (const value of where?.values ?? []) sweep.where!.values.add(value)
    this.sweeping.add(outlet)
    const lane = outlet.lanes.get(feeds[0]!)
    if (lane && sweep.where && sweep.where.values.size > MOST_SWEEP_VALUES) {
      this.rescan(lane, true, ticket)
      this.endSweep(outlet, sweep)
    }
    this.bell.ring()
  }

  endSweep(outlet: Outlet, sweep: Sweep): void {
    if (!outlet.sweeps.delete(sweep)) return
    if (outlet.sweeps.size === 0) this.sweeping.delete(outlet)
    this.ledger.release(sweep.ticket)
    this.bell.ring()
  }

  /** Takes up to `most` of the oldest entries of a lane's rereads or probes. The lane goes to the back of `line`. */
  take<Key, Value>(line: Set<Lane>, lane: Lane, owed: Map<Key, Value>, most: number): [Key, Value][] {
    const taken: [Key, Value][] = []
    for (const entry of owed) {
      if (taken.push(entry) >= most) break
    }
    for (const [key] of taken) owed.delete(key)
    this.owed -= taken.length
    line.delete(lane)
    if (owed.size > 0) line.add(lane)
    this.bell.ring()
    return taken
  }

  beginPass(lane: Lane, pass: Pick<Pass, 'ticket' | 'sweep' | 'ranges'>): Pass {
    if (!pass.ranges) lane.rowsRead = 0
    lane.outlet.scanning++
    return (lane.pass = { ...pass, startedAt: this.clock.now(), rowsBefore: lane.rowsRead })
  }

  endPass(lane: Lane): void {
    if (!lane.pass) return
    lane.outlet.scanning--
    this.ledger.release(lane.pass.ticket)
    lane.pass = undefined
    this.bell.ring()
  }

  /** Counts the scan that the lane is owed as done, by someone else. */
  waive(lane: Lane): void {
    const { wanted } = lane
    if (!wanted) return
    if (wanted.sweep) this.sweep(lane.outlet, { feeds: [lane.feed.id] }, wanted.ticket)
    lane.loaded = lane.sliced = true
    this.dropWanted(lane)
  }

  /** Takes up what a checkpoint says that the lane is owed. */
  restore(lane: Lane, stored: FeedCheckpoint): void {
    const { pass, wanted, rereads = [], probes = [] } = stored
    lane.fresh = false
    lane.loaded = stored.loaded
    lane.inherited = stored.inherited
    lane.sliced = stored.sliced === true
    lane.rowsRead = stored.rowsRead
    if (pass?.ranges && lane.feed.keyed) {
      const ranges = new Set(pass.ranges.map((range) => ({ range })))
      this.beginPass(lane, { ticket: this.ledger.hold(), sweep: pass.sweep, ranges })
      this.resuming.add(lane)
    } else if (pass) {
      // Without a key there is no place to go on from, and rows that were written may have changed since.
      this.rescan(lane, pass.sweep || !lane.feed.keyed)
    }
    if (wanted) this.rescan(lane, wanted.sweep)
    for (const slot of rereads) this.reread(lane, slot)
    for (const probe of probes) this.probe(lane, probe)
  }

  /** Drops all that the lane is owed. Work that has begun releases its own tickets. */
  retire(lane: Lane): void {
    lane.retired = true
    for (const [, ticket] of this.take(this.rereading, lane, lane.rereads, Infinity)) this.ledger.release(ticket)
    for (const [, { ticket }] of this.take(this.probing, lane, lane.probes, Infinity)) this.ledger.release(ticket)
    this.dropWanted(lane)
    this.resuming.delete(lane)
    this.endPass(lane)
  }

  private dropWanted(lane: Lane): void {
    if (lane.wanted) this.ledger.release(lane.wanted.ticket)
    lane.wanted = undefined
    this.wanting.delete(lane)
  }
}
