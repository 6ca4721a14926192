import { problem, type Problem } from '../errors'
import type { Entry, RowKey } from '../model/plan'
import type { DatasetLinks, Holder } from '../store/links'
import type { TaskStore } from '../store/task-store'
import type { Clock } from '../util/clock'
import type { IndexSync, WriteOrigin } from './index-sync'
import type { TableSync } from './table-sync'
import type { WorkQueue } from './work-queue'
import type { Ticket } from './work-tracker'
import type { PendingWrite } from './write-queue'
import type { Writer } from './writer'

const PAGE = 1000

/** Turns entries into writes, and keeps the store's links and rejects true to them. */
export class EntryWriter {
  private tick: number

  constructor(
    private readonly store: TaskStore,
    private readonly queue: WorkQueue,
    private readonly clock: Clock,
    private readonly writer: Pick<Writer<WriteOrigin>, 'put'>,
  ) {
    this.tick = Math.floor(clock.now() * 1000)
  }

  /** Queues the entries in order. `ticket` is that of the work that read them. */
  put(sync: TableSync, entries: readonly Entry[], urgent: boolean, ticket?: Ticket): void {
    const putAll = (): void => {
      const { writer } = this
      let own: DatasetLinks | undefined
      for (const entry of entries) {
        const cause = { sync, rowKey: entry.rowKey, linked: entry.linked === true, tick: ++this.tick }
        if (entry.problem) this.reject(cause, undefined, entry.problem, false)
        else if (entry.linked) this.link((own ??= this.linksOf(sync)), entry, cause, urgent, ticket)
        else for (const doc of entry.docs) writer.put(sync.index, doc, cause, urgent)
      }
    }
    // A link is on disk before its document is sent, or a crash would leave a document that no row knows of.
    if (entries.some((entry) => entry.linked || entry.problem)) this.store.db.durably(putAll)
    else putAll()
  }

  /** Deletes a document that no row makes today, or with a `body` replaces it. */
  putAside(sync: TableSync, id: string, body: string | null = null): void {
    this.writer.put(sync.index, { id, body }, { sync, rowKey: id, linked: true, tick: ++this.tick, aside: true }, false)
  }

  /** Records what the target made of some writes. */
  settled(
    written: PendingWrite<WriteOrigin>[],
    refused: { write: PendingWrite<WriteOrigin>; problem: Problem }[],
  ): void {
    const { links, db } = this.store
    const noted = written.filter(({ cause, body }) => cause.sync.index.rejects > 0 || (cause.linked && body === null))
    if (noted.length + refused.length === 0) return
    db.transaction(() => {
      for (const { cause, id, body, next } of noted) {
        const { index } = cause.sync
        if (cause.linked && body === null && !next) links.deleted(index.destination.identity, id)
        if (index.rejects === 0 || (cause.aside && body !== null)) continue
        for (const dataset of this.store.rejects.clearSent(index.destination.identity, id))
          this.count(index, dataset, -1)
        this.clearUnsent(cause)
      }
      for (const { write, problem } of refused) {
        if (write.next || !write.cause.sync.active) continue
        this.clearUnsent(write.cause)
        this.reject(write.cause, write.id, problem, true)
      }
    })
  }

  /** For a sync that is about to be read whole, which lists again what is still wrong. */
  clearRejects(sync: TableSync): void {
    if (sync.rejects === 0) return
    this.store.rejects.clearDataset(sync.index.destination.identity, sync.dataset.id)
    this.count(sync.index, sync.dataset.id, -sync.rejects)
  }

  /** The sync's rejected row keys, in pages. */
  *rejected(sync: TableSync): Iterable<RowKey[]> {
    for (let from = ''; sync.rejects > 0;) {
      const rowKeys = this.store.rejects.rowKeys(sync.index.destination.identity, sync.dataset.id, from, PAGE + 1)
      const next = rowKeys.splice(PAGE)[0]
      yield rowKeys
      if (next === undefined) return
      from = next
    }
  }

  count(index: IndexSync, dataset: string, change: number): void {
    const sync = index.syncs.get(dataset)
    if (!sync) return
    sync.countRejects(change)
    // Documents that were kept for the rejects' sake can go now.
    if (change < 0 && sync.rejects === 0 && sync.inherited && !sync.scan) this.queue.sweep(index, { feeds: [dataset] })
  }

  private linksOf({ index, dataset }: TableSync): DatasetLinks {
    return this.store.links.of(index.destination.identity, dataset.id)
  }

  private link(own: DatasetLinks, entry: Entry, cause: WriteOrigin, urgent: boolean, ticket?: Ticket): void {
    const { links, rejects } = this.store
    const { index } = cause.sync
    const { identity } = index.destination
    const { writer } = this
    const stale = new Set(own.idsOf(entry.rowKey))
    // A document that this store did not write has no link, but the row's old image may name it.
    for (const { id, body } of entry.docs) if (body === null && !links.holder(identity, id)) stale.add(id)
    if (stale.size === 0 && entry.docs.every((doc) => doc.body === null)) return this.clearUnsent(cause)

    let collided = false
    for (const { id, body } of entry.docs) {
      if (body === null) continue
      stale.delete(id)
      if (own.claim(id, entry.rowKey)) {
        writer.put(index, { id, body }, cause, urgent)
      } else {
        collided = true
        this.collide(cause, id, ticket)
      }
    }
    for (const id of stale) {
      const freed = links.giveUp(identity, id)
      // A reject keeps its last good document, until another row takes the id.
      if (!collided) writer.put(index, { id, body: null }, cause, urgent)
      if (index.rejects === 0 || (collided && !freed)) continue
      for (const waiting of rejects.waitingFor(identity, id)) this.reread(index, waiting, ticket)
    }
  }

  private collide(cause: WriteOrigin, id: string, ticket?: Ticket): void {
    const { index } = cause.sync
    const { identity } = index.destination
    const holder = this.store.links.holder(identity, id)!
    const table = index.syncs.get(holder.feed)?.dataset.label ?? holder.feed
    const why = problem('id-collision', `The id "${id}" already belongs to row ${holder.slot} of ${table}.`)
    const fresh = this.reject(cause, id, why, false)
    this.clearUnsent(cause)
    // The holder's link may be out of date. A keyless holder is settled by the sweep that follows its scan.
    if (fresh && index.syncs.get(holder.feed)?.dataset.keyed) this.reread(index, holder, ticket)
  }

  private reread(index: IndexSync, { feed: dataset, slot: rowKey }: Omit<Holder, 'live'>, ticket?: Ticket): void {
    const sync = index.syncs.get(dataset)
    if (sync) this.queue.reread(sync, rowKey, ticket)
  }

  /** Gives whether it is new. */
  private reject({ sync, rowKey, tick }: WriteOrigin, id: string | undefined, why: Problem, sent: boolean): boolean {
    const { index, dataset } = sync
    const { identity } = index.destination
    const place = { identity, feed: dataset.id, index: index.label, table: dataset.label, key: rowKey, id }
    const fresh = this.store.rejects.add({ ...why, ...place, sent, tick, at: Math.floor(this.clock.now()) })
    if (fresh) this.count(index, dataset.id, 1)
    return fresh
  }

  private clearUnsent({ sync: { index, dataset }, rowKey, tick, aside }: WriteOrigin): void {
    if (index.rejects === 0 || aside) return
    this.count(index, dataset.id, -this.store.rejects.clearUnsent(index.destination.identity, dataset.id, rowKey, tick))
  }
}
