import { retryOf } from '../errors'
import type { Slot } from '../plan/plan'
import type { Context } from './context'
import type { Lane, Outlet, Sweep } from './lane'
import type { Ticket } from './ledger'
import { ownerFinder } from './owners'

const WORKERS = 2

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
    for (let worker = 0; worker < WORKERS; worker++) this.context.supervisor.spawn(() => this.work())
  }

  /**
   * Settles documents that may be extra: a row that has gone is read again, and a document that no row can have made
   * is deleted if `orphans` allows. `feeds` limits the rows to look at.
   */
  async examine(outlet: Outlet, ids: string[], orphans: boolean, feeds?: Set<string>, ticket?: Ticket): Promise<void> {
    const { agenda, stage, writer, attempt, reads } = this.context
    const claims = this.claims(outlet, ids)
    const [anyLane] = outlet.lanes.values()
    if (orphans && anyLane) for (const id of claims.orphans) stage.putOrphan(anyLane, id)
    writer.flush()
    for (const [lane, owned] of claims.lanes) {
      if (feeds?.has(lane.feed.id) === false || !(lane.feed.keyed || lane.complete)) continue
      const absent = await attempt(lane, async () => {
        await reads.settled(lane)
        return lane.feed.absent([...owned.keys()])
      })
      if (!absent) continue
      if (lane.feed.keyed) {
        for (const slot of absent) agenda.reread(lane, slot, ticket)
      } else if (!lane.pass) {
        const gone = absent.map((slot) => ({
          slot,
          linked: owned.get(slot)!.linked,
          docs: [{ id: owned.get(slot)!.id, body: null }],
        }))
        stage.put(lane, gone, false, ticket)
        writer.flush()
      }
    }
    await this.room()
  }

  private async work(): Promise<void> {
    const { supervisor, agenda } = this.context
    while (supervisor.active) {
      const { job, waitMs } = this.next()
      if (!job) {
        await agenda.bell.wait(waitMs)
        continue
      }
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
    const { agenda, stage, note } = this.context
    const { destination } = outlet
    if (outlet.closed) return
    if (!where && !destination.owned) {
      const remedy = 'Set target.own to have them removed, or verify to list them.'
      return note('warning', `${outlet.label} may hold extra documents, since the task does not own it. ${remedy}`)
    }
    await this.quiesce()
    await destination.refresh()

    const lanes = [...outlet.lanes.values()]
    if (!where) {
      // Until every table is there with its links, a document that no lane knows may be one of theirs.
      const known = (): boolean =>
        !outlet.incomplete && [...outlet.lanes.values()].every((lane) => lane.loaded && !lane.sliced && !lane.retired)
      for await (const page of destination.scan({ idsOnly: true })) {
        if (outlet.closed) return
        await this.examine(
          outlet,
          page.map((doc) => doc.id),
          known(),
          feeds,
          ticket,
        )
      }
      return
    }

    const lane = lanes.find((one) => feeds.has(one.feed.id))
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

  /** A row that was read before it vanished has to be in the index by the time that is listed. */
  private async quiesce(): Promise<void> {
    await this.context.reads.barrier()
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
      const lane = owner?.owner ?? (link && outlet.lanes.get(link.feed))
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
