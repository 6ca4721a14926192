import { retryOf } from '../errors'
import type { Slot } from '../plan/plan'
import { plural } from '../words'
import type { Context } from './context'
import type { Lane, Outlet, Sweep } from './lane'
import type { Ticket } from './ledger'
import { lastGoodAmong, ofRejects, redact } from './last-good'
import { ownerFinder } from './owners'
import { startWorkers } from './workers'

const WORKERS = 2

export interface Scope {
  /** Every document is the task's, or the user has allowed these deletes. */
  owned: boolean
  /** Whether a document that no row can have made may go. */
  orphans(): boolean
  /** Limits the rows to look at. */
  feeds?: Set<string>
  ticket?: Ticket
}

/** Documents without a row that stay: for the sake of a reject, or because they may be another writer's. */
interface Leftovers {
  spared: number
  foreign: number
}

/** Removes documents whose rows have gone without a word in the log. */
export class Sweeper {
  /** How many listings have ended. */
  listings = 0

  constructor(
    private readonly context: Context,
    /** Plans again, because the outlet's index has gone. */
    private readonly missing: (outlet: Outlet) => void,
  ) {}

  start(): void {
    startWorkers(this.context, WORKERS, () => this.work())
  }

  /**
   * Settles documents that may be extra: a row that has gone is read again, and a document that no row can have made
   * is deleted if `scope` allows. The last good document of a reject always stays.
   */
  async examine(outlet: Outlet, ids: string[], scope: Scope): Promise<Leftovers> {
    const { context } = this
    const { agenda, stage, writer } = context
    const { feeds, ticket, owned } = scope
    const claims = this.claims(outlet, ids)
    const gone: (Claim & { lane: Lane; slot: Slot })[] = []
    for (const [lane, named] of claims.lanes) {
      if (feeds?.has(lane.feed.id) === false || !(lane.feed.keyed || lane.complete)) continue
      const absent = await context.attempt(lane, () =>
        context.reads.ask(lane, () => lane.feed.absent([...named.keys()])),
      )
      for (const slot of absent ?? []) gone.push({ ...named.get(slot)!, lane, slot })
    }
    const spared = await lastGoodAmong(context, outlet, [...claims.orphans, ...gone.map(({ id }) => id)])
    const rejected = [...claims.lanes].flatMap(([lane, named]) => ofRejects(context, lane, named))
    // In a shared index, only a link or an id says that a document is the task's.
    const own = [...spared].filter(([id]) => owned || context.store.links.holder(outlet.destination.identity, id))
    await redact(context, outlet, new Map([...own, ...rejected]))

    // A row may have taken one of the ids meanwhile.
    const orphans = scope.orphans() ? this.claims(outlet, claims.orphans).orphans : []
    const [anyLane] = outlet.lanes.values()
    for (const id of orphans) {
      const written = owned || context.store.links.holder(outlet.destination.identity, id)
      if (anyLane && written && !spared.has(id)) stage.putAside(anyLane, id)
    }
    let foreign = 0
    for (const { lane, slot, id, linked } of gone) {
      if (spared.has(id)) continue
      if (!owned && !linked) foreign++
      else if (lane.feed.keyed) agenda.reread(lane, slot, ticket)
      else if (!lane.pass) stage.put(lane, [{ slot, linked, docs: [{ id, body: null }] }], false, ticket)
    }
    writer.flush()
    await this.room()
    return { spared: spared.size, foreign }
  }

  private async work(): Promise<void> {
    const { supervisor, agenda } = this.context
    const { job, waitMs } = this.next()
    if (!job) return agenda.bell.wait(waitMs)
    const [outlet, sweep] = job
    sweep.begun = true
    const startedAt = supervisor.clock.now()
    await this.persist(outlet, sweep)
    this.listings++
    // An earlier run's request may land after the listing, and bring back a document that should have gone.
    const lateUntil = this.context.lateUntil()
    if (startedAt < lateUntil && !outlet.closed) {
      const where = sweep.where && { field: sweep.where.field, values: [...sweep.where.values] }
      agenda.sweep(outlet, { feeds: [...sweep.feeds], where }, sweep.ticket, lateUntil)
    }
    agenda.endSweep(outlet, sweep)
  }

  private next(): { job?: [Outlet, Sweep]; waitMs: number } {
    const now = this.context.supervisor.clock.now()
    let waitMs = Infinity
    for (const outlet of this.context.agenda.sweeping) {
      const sweeps = [...outlet.sweeps]
      for (const sweep of sweeps) {
        const busy = sweeps.some((other) => other.begun && !other.where === !sweep.where)
        if (busy || (!sweep.where && outlet.scanning > 0)) continue
        if (sweep.notBefore <= now) return { job: [outlet, sweep], waitMs: 0 }
        waitMs = Math.min(waitMs, sweep.notBefore - now)
      }
    }
    return { waitMs }
  }

  private async persist(outlet: Outlet, sweep: Sweep): Promise<void> {
    const { supervisor } = this.context
    for (let failures = 1; !outlet.closed; failures++) {
      try {
        await supervisor.persist(() => this.list(outlet, sweep))
        break
      } catch (error) {
        if (retryOf(error) !== 'replan') throw error
        this.missing(outlet)
        await supervisor.backOff(sweep, error, failures)
      }
    }
    supervisor.troubles.delete(sweep)
  }

  private async list(outlet: Outlet, { feeds, where, ticket }: Sweep): Promise<void> {
    const { agenda, stage } = this.context
    const { destination } = outlet
    if (outlet.closed) return
    await this.quiesce(outlet)
    await destination.refresh()
    if (!where) return this.listWhole(outlet, feeds, ticket)

    const lane = [...outlet.lanes.values()].find((one) => feeds.has(one.feed.id))
    if (!lane) return
    const reread = async (slots: Iterable<Slot>): Promise<void> => {
      for (const slot of slots) agenda.reread(lane, slot, ticket)
      await this.room()
    }
    // A rejected row is not in the index as it is, so the search cannot find it.
    for (const slots of stage.rejected(lane)) await reread(slots)
    for await (const page of destination.scan({
      idsOnly: true,
      where: { field: where.field, values: [...where.values] },
    })) {
      await reread(
        this.claims(
          outlet,
          page.map((doc) => doc.id),
        )
          .lanes.get(lane)
          ?.keys() ?? [],
      )
    }
  }

  private async listWhole(outlet: Outlet, feeds: Set<string>, ticket: Ticket): Promise<void> {
    const { note, owns } = this.context
    // Another task may have been let in since the index was opened.
    const owned = await owns(outlet)
    const lanes = [...outlet.lanes.values()]
    // Until every table is there with its links, a document that no lane knows may be one of theirs.
    const orphans = (): boolean =>
      !outlet.incomplete && [...outlet.lanes.values()].every((lane) => lane.loaded && !lane.sliced && !lane.retired)
    const whole = orphans()
    const left: Leftovers = { spared: 0, foreign: 0 }
    for await (const page of outlet.destination.scan({ idsOnly: true })) {
      if (outlet.closed) return
      const ids = page.map((doc) => doc.id)
      const { spared, foreign } = await this.examine(outlet, ids, {
        orphans,
        owned,
        ticket,
        feeds: owned ? feeds : undefined,
      })
      left.spared += spared
      left.foreign += foreign
    }

    for (const lane of lanes)
      if (whole && lane.inherited) lane.inherited = lane.rejects > 0 && left.spared > 0 ? 'keep' : undefined
    if (left.spared > 0)
      note('info', `${outlet.label} keeps ${plural(left.spared, 'document')} that may belong to rejected rows.`)
    const accepted = outlet.extras ? (outlet.extras.accepted ?? left.foreign) : 0
    outlet.extras = owned ? undefined : { accepted: Math.min(accepted, left.foreign), found: left.foreign }
  }

  /** A row that was read before it vanished has to be in the index by the time that is listed. */
  private async quiesce(outlet: Outlet): Promise<void> {
    await this.context.reads.barrier(outlet)
    await this.context.writer.barrier()
  }

  /** Sorts ids by the lane and slot that made them. */
  private claims(outlet: Outlet, ids: string[]): { lanes: Map<Lane, Map<Slot, Claim>>; orphans: string[] } {
    const lanes = new Map<Lane, Map<Slot, Claim>>()
    const orphans: string[] = []
    const ownerOf = ownerFinder([...outlet.lanes.values()], (lane) => lane.feed)
    for (const id of ids) {
      const owner = ownerOf(id)
      const link = owner ? undefined : this.context.store.links.holder(outlet.destination.identity, id)
      const lane = owner?.owner ?? (link?.live ? outlet.lanes.get(link.feed) : undefined)
      if (!lane) {
        orphans.push(id)
        continue
      }
      if (!lanes.has(lane)) lanes.set(lane, new Map())
      lanes.get(lane)!.set(owner?.slot ?? link!.slot, { id, linked: !owner })
    }
    return { lanes, orphans }
  }

  private async room(): Promise<void> {
    const { agenda, writer, supervisor } = this.context
    while (agenda.crowded && supervisor.active) await agenda.bell.wait()
    await writer.room(false)
  }
}

interface Claim {
  id: string
  linked: boolean
}
