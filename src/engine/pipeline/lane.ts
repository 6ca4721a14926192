import type { Problem } from '../errors'
import type { Feed, Probe, Range, Slot } from '../plan/plan'
import type { Extras, FeedCheckpoint, IndexCheckpoint, SweepScope } from '../store/checkpoint'
import type { Destination, IndexRequest } from '../targets/target'
import type { Ticket } from './ledger'
import { Outbox } from './write-queue'

/** Where a write came from. Ticks order the states of a row. */
export interface Cause {
  lane: Lane
  slot: Slot
  linked: boolean
  tick: number
  /** It removes or redacts a document that no row makes today, and so says nothing of any reject. */
  aside?: true
}

/** A query under way. What it returns for an `overtaken` slot is older than what was written meanwhile. */
export interface Read {
  overtaken: Set<Slot>
  /** A page of a scan: the pages of one scan never hold the same row. */
  paging: boolean
}

/** One reading of a whole feed. */
export interface Pass {
  ticket: Ticket
  sweep: boolean
  startedAt: number
  /** Rows that were read before this run. */
  rowsBefore: number
  /** What is left of each range; undefined until the feed has been split. */
  ranges?: Set<{ range: Range }>
  /** A stream of an unkeyed feed broke off, so the pass has not seen every row. */
  broken?: boolean
}

export interface Sweep {
  feeds: Set<string>
  where?: { field: string; values: Set<string | number> }
  ticket: Ticket
  notBefore: number
  begun: boolean
}

/** One feed on its way into one index, with all that it is owed. */
export class Lane {
  /** Oldest first. */
  readonly reads = new Set<Read>()
  readonly rereads = new Map<Slot, Ticket>()
  readonly probes = new Map<string, { probe: Probe; ticket: Ticket }>()
  /** Rereads and probes that a worker has begun. They stay owed until their rows are with the writer. */
  readonly taken = new Set<{ slots?: Slot[]; probes?: Probe[] }>()
  wanted?: { ticket: Ticket; sweep: boolean }
  pass?: Pass
  /** It has been read whole at least once. */
  loaded = false
  /** Other processes did that, so the links of its over-long ids are not in the store. */
  sliced = false
  /** Its last scan in this run saw every row. Only then does an unkeyed feed know which rows are absent. */
  complete = false
  /** Scans that have ended, but whose writes are not all acknowledged. */
  draining = 0
  /** Its queries that are long overdue. */
  stalled = 0
  /** When its last scan ended, and how long that took. */
  scanned?: { at: number; ms: number }
  rowsRead = 0
  rejects = 0
  /** The next scan waits until then, so that a table that keeps asking for one leaves the source some rest. */
  restUntil = 0
  /** How many slots to read at once. It follows the size of the documents. */
  readSize = 50
  /** Just made by a plan, with nothing taken over from a checkpoint. */
  fresh = true
  /** A scan is due once the lost requests of an earlier run can land no more. */
  suspect = false
  /** As in the checkpoint. */
  inherited?: FeedCheckpoint['inherited']
  /** Replaced, removed or paused: whatever its reads return is dropped. */
  retired = false
  /** Why it is paused. */
  problem?: Problem

  constructor(
    readonly feed: Feed,
    readonly outlet: Outlet,
  ) {}

  snapshot(): FeedCheckpoint {
    const { pass, wanted } = this
    const taken = [...this.taken]
    const rereads = [...this.rereads.keys(), ...taken.flatMap((work) => work.slots ?? [])]
    const probes = [
      ...[...this.probes.values()].map((owed) => owed.probe),
      ...taken.flatMap((work) => work.probes ?? []),
    ]
    return {
      fingerprint: this.feed.fingerprint,
      exposure: this.feed.stored.exposure,
      inherited: this.inherited,
      loaded: this.loaded,
      sliced: this.sliced || undefined,
      rowsRead: this.rowsRead,
      pass: pass && { sweep: pass.sweep, ranges: pass.ranges && [...pass.ranges].map((rest) => rest.range) },
      wanted: this.suspect ? { sweep: true } : wanted && { sweep: wanted.sweep },
      rereads: rereads.length > 0 ? rereads : undefined,
      probes: probes.length > 0 ? probes : undefined,
    }
  }
}

/** One index, with its lanes. */
export class Outlet extends Outbox<Cause> {
  /** By feed id. */
  readonly lanes = new Map<string, Lane>()
  readonly sweeps = new Set<Sweep>()
  /** Lanes with a scan under way. */
  scanning = 0
  rejects = 0
  /** A table that belongs here could not be planned, so a document that no lane knows may still be right. */
  incomplete = false
  /** For people: the name, or a standby generation's. */
  label: string
  /** As in the checkpoint. */
  since?: number
  extras?: Extras

  constructor(
    public spec: IndexRequest,
    destination: Destination,
  ) {
    super(destination)
    this.label = destination.name
  }

  snapshot(): IndexCheckpoint {
    const running = [...this.lanes].filter(([, lane]) => !lane.retired)
    const scope = ({ feeds, where }: Sweep): SweepScope => ({
      feeds: [...feeds],
      where: where && { field: where.field, values: [...where.values] },
    })
    return {
      name: this.destination.name,
      since: this.since,
      generation: this.destination.replacement?.generation,
      extras: this.extras && { ...this.extras },
      incomplete: this.incomplete || running.length < this.lanes.size || undefined,
      feeds: Object.fromEntries(running.map(([id, lane]) => [id, lane.snapshot()])),
      sweeps: [...this.sweeps].map(scope),
    }
  }
}
