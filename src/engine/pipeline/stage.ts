import { problem, type Problem } from '../errors'
import type { Entry, Slot } from '../plan/plan'
import type { FeedLinks } from '../store/links'
import type { TaskStore } from '../store/task-store'
import type { Agenda } from './agenda'
import type { Clock } from './clock'
import type { Cause, Lane, Outlet } from './lane'
import type { Ticket } from './ledger'
import type { Pending } from './write-queue'
import type { Writer } from './writer'

const PAGE = 1000

/** Turns entries into writes, and keeps the store's links and rejects true to them. */
export class Stage {
  private tick: number

  constructor(
    private readonly store: TaskStore,
    private readonly agenda: Agenda,
    private readonly clock: Clock,
    private readonly writer: () => Writer<Cause>,
  ) {
    this.tick = Math.floor(clock.now() * 1000)
  }

  /** Queues the entries in order. `ticket` is that of the reconcile that read them. */
  put(lane: Lane, entries: readonly Entry[], urgent: boolean, ticket?: Ticket): void {
    const queue = (): void => {
      const writer = this.writer()
      let own: FeedLinks | undefined
      for (const entry of entries) {
        const cause = { lane, slot: entry.slot, linked: entry.linked === true, tick: ++this.tick }
        if (entry.problem) this.reject(cause, undefined, entry.problem, false)
        else if (entry.linked) this.link((own ??= this.linksOf(lane)), entry, cause, urgent, ticket)
        else for (const doc of entry.docs) writer.put(lane.outlet, doc, cause, urgent)
      }
    }
    // A link is on disk before its document is sent, or a crash would leave a document that no row knows of.
    if (entries.some((entry) => entry.linked || entry.problem)) this.store.db.durably(queue)
    else queue()
  }

  /** Deletes a document that no row makes today, or with a `body` replaces it. */
  putAside(lane: Lane, id: string, body: string | null = null): void {
    this.writer().put(
      lane.outlet,
      { id, body },
      { lane, slot: id, linked: true, tick: ++this.tick, aside: true },
      false,
    )
  }

  /** Records what the target made of some writes. */
  settled(written: Pending<Cause>[], refused: { write: Pending<Cause>; problem: Problem }[]): void {
    const { links, db } = this.store
    const noted = written.filter(({ cause, body }) => cause.lane.outlet.rejects > 0 || (cause.linked && body === null))
    if (noted.length + refused.length === 0) return
    db.transaction(() => {
      for (const { cause, id, body, next } of noted) {
        const { outlet } = cause.lane
        if (cause.linked && body === null && !next) links.deleted(outlet.destination.identity, id)
        if (outlet.rejects === 0 || (cause.aside && body !== null)) continue
        for (const feed of this.store.rejects.clearSent(outlet.destination.identity, id)) this.count(outlet, feed, -1)
        this.clearUnsent(cause)
      }
      for (const { write, problem } of refused) {
        if (write.next || write.cause.lane.retired) continue
        this.clearUnsent(write.cause)
        this.reject(write.cause, write.id, problem, true)
      }
    })
  }

  /** For a lane that is about to be read whole, which lists again what is still wrong. */
  clearRejects(lane: Lane): void {
    if (lane.rejects === 0) return
    this.store.rejects.clearFeed(lane.outlet.destination.identity, lane.feed.id)
    this.count(lane.outlet, lane.feed.id, -lane.rejects)
  }

  /** The lane's rejected slots, in pages. */
  *rejected(lane: Lane): Iterable<Slot[]> {
    for (let from = ''; lane.rejects > 0;) {
      const slots = this.store.rejects.slots(lane.outlet.destination.identity, lane.feed.id, from, PAGE + 1)
      const next = slots.splice(PAGE)[0]
      yield slots
      if (next === undefined) return
      from = next
    }
  }

  count(outlet: Outlet, feed: string, change: number): void {
    const lane = outlet.lanes.get(feed)
    if (!lane) return
    lane.rejects += change
    outlet.rejects += change
    // Documents that were kept for the rejects' sake can go now.
    if (change < 0 && lane.rejects === 0 && lane.inherited && !lane.pass) this.agenda.sweep(outlet, { feeds: [feed] })
  }

  private linksOf({ outlet, feed }: Lane): FeedLinks {
    return this.store.links.of(outlet.destination.identity, feed.id)
  }

  private link(own: FeedLinks, entry: Entry, cause: Cause, urgent: boolean, ticket?: Ticket): void {
    const { links, rejects } = this.store
    const { outlet } = cause.lane
    const { identity } = outlet.destination
    const writer = this.writer()
    const stale = new Set(own.idsOf(entry.slot))
    // A document that this store did not write has no link, but the row's old image may name it.
    for (const { id, body } of entry.docs) if (body === null && !links.holder(identity, id)) stale.add(id)
    if (stale.size === 0 && entry.docs.every((doc) => doc.body === null)) return this.clearUnsent(cause)

    let collided = false
    for (const { id, body } of entry.docs) {
      if (body === null) continue
      stale.delete(id)
      if (own.claim(id, entry.slot)) {
        writer.put(outlet, { id, body }, cause, urgent)
      } else {
        collided = true
        this.collide(cause, id, ticket)
      }
    }
    for (const id of stale) {
      const freed = links.giveUp(identity, id)
      // A reject keeps its last good document, until another row takes the id.
      if (!collided) writer.put(outlet, { id, body: null }, cause, urgent)
      if (outlet.rejects === 0 || (collided && !freed)) continue
      for (const waiting of rejects.waitingFor(identity, id)) this.reread(outlet, waiting, ticket)
    }
  }

  private collide(cause: Cause, id: string, ticket?: Ticket): void {
    const { outlet } = cause.lane
    const { identity } = outlet.destination
    const holder = this.store.links.holder(identity, id)!
    const table = outlet.lanes.get(holder.feed)?.feed.label ?? holder.feed
    const why = problem('id-collision', `The id "${id}" already belongs to row ${holder.slot} of ${table}.`)
    const fresh = this.reject(cause, id, why, false)
    this.clearUnsent(cause)
    // The holder's link may be out of date. A keyless holder is settled by the sweep that follows its scan.
    if (fresh && outlet.lanes.get(holder.feed)?.feed.keyed) this.reread(outlet, holder, ticket)
  }

  private reread(outlet: Outlet, { feed, slot }: { feed: string; slot: Slot }, ticket?: Ticket): void {
    const lane = outlet.lanes.get(feed)
    if (lane) this.agenda.reread(lane, slot, ticket)
  }

  /** Gives whether it is new. */
  private reject({ lane, slot, tick }: Cause, id: string | undefined, why: Problem, sent: boolean): boolean {
    const { outlet, feed } = lane
    const { identity } = outlet.destination
    const place = { identity, feed: feed.id, index: outlet.label, table: feed.label, key: slot, id }
    const fresh = this.store.rejects.add({ ...why, ...place, sent, tick, at: Math.floor(this.clock.now()) })
    if (fresh) this.count(outlet, feed.id, 1)
    return fresh
  }

  private clearUnsent({ lane: { outlet, feed }, slot, tick, aside }: Cause): void {
    if (outlet.rejects === 0 || aside) return
    this.count(outlet, feed.id, -this.store.rejects.clearUnsent(outlet.destination.identity, feed.id, slot, tick))
  }
}
