import { retryOf } from '../errors'
import type { RowKey } from '../model/plan'
import type { Ownership } from '../ownership'
import type { Links } from '../store/links'
import type { Supervisor } from '../util/supervisor'
import { plural } from '../util/words'
import type { EntryWriter } from './entry-writer'
import { scopeOf, type IndexSync, type Sweep, type WriteOrigin } from './index-sync'
import type { LastGood } from './last-good'
import type { Lease } from './lease'
import type { Note } from './note'
import { ownerFinder } from './owners'
import type { Reads } from './reads'
import type { Attempt } from './table-failures'
import type { TableSync } from './table-sync'
import type { WorkQueue } from './work-queue'
import type { Ticket } from './work-tracker'
import { startWorkers } from './workers'
import type { Writer } from './writer'

const WORKERS = 2

export interface SweeperNeeds {
  supervisor: Supervisor
  queue: WorkQueue
  reads: Reads
  writer: Pick<Writer<WriteOrigin>, 'room' | 'flush' | 'barrier'>
  entryWriter: Pick<EntryWriter, 'put' | 'putAside' | 'rejected'>
  lastGood: LastGood
  links: Pick<Links, 'holder'>
  lease: Pick<Lease, 'lateUntil'>
  ownership: Pick<Ownership, 'owns'>
  attempt: Attempt
  /** Plans again, because the index has gone. */
  missing(index: IndexSync): void
  note: Note
}

interface SweepRights {
  /** Every document is the task's, or the user has allowed these deletes. */
  owned: boolean
  /** Whether a document that no row can have made may go. */
  orphans(): boolean
  /** Limits the rows to look at. */
  datasets?: Set<string>
  ticket?: Ticket
}

/** Documents without a row that stay: for the sake of a reject, or because they may be another writer's. */
interface SparedDocuments {
  spared: number
  foreign: number
}

/** Removes documents whose rows have gone without a word in the log. */
export class Sweeper {
  /** How many listings have ended. */
  listings = 0

  constructor(private readonly needs: SweeperNeeds) {}

  start(): void {
    startWorkers(this.needs, WORKERS, () => this.work())
  }

  /**
   * Settles documents that may be extra: a row that has gone is read again, and a document that no row can have made
   * is deleted if `scope` allows. The last good document of a reject always stays.
   */
  async examine(index: IndexSync, ids: string[], scope: SweepRights): Promise<SparedDocuments> {
    const { queue, entryWriter, writer, reads, attempt, lastGood, links } = this.needs
    const { datasets, ticket, owned } = scope
    const sorted = this.byRow(index, ids)
    const gone: (RowDocument & { sync: TableSync; rowKey: RowKey })[] = []
    for (const [sync, named] of sorted.syncs) {
      if (datasets?.has(sync.dataset.id) === false || !(sync.dataset.keyed || sync.lastScan?.whole)) continue
      const absent = await attempt(sync, () => reads.ask(sync, () => sync.dataset.absent([...named.keys()])))
      for (const rowKey of absent ?? []) gone.push({ ...named.get(rowKey)!, sync, rowKey })
    }
    const spared = await lastGood.among(index, [...sorted.orphans, ...gone.map(({ id }) => id)])
    const rejected = [...sorted.syncs].flatMap(([sync, named]) => lastGood.ofRejects(sync, named))
    // In a shared index, only a link or an id says that a document is the task's.
    const own = [...spared].filter(([id]) => owned || links.holder(index.destination.identity, id))
    await lastGood.redact(index, new Map([...own, ...rejected]))

    // A row may have taken one of the ids meanwhile.
    const orphans = scope.orphans() ? this.byRow(index, sorted.orphans).orphans : []
    const [anySync] = index.syncs.values()
    for (const id of orphans) {
      const written = owned || links.holder(index.destination.identity, id)
      if (anySync && written && !spared.has(id)) entryWriter.putAside(anySync, id)
    }
    let foreign = 0
    for (const { sync, rowKey, id, linked } of gone) {
      if (spared.has(id)) continue
      if (!owned && !linked) foreign++
      else if (sync.dataset.keyed) queue.reread(sync, rowKey, ticket)
      else if (!sync.scan) entryWriter.put(sync, [{ rowKey, linked, docs: [{ id, body: null }] }], false, ticket)
    }
    writer.flush()
    await this.room()
    return { spared: spared.size, foreign }
  }

  private async work(): Promise<void> {
    const { supervisor, queue } = this.needs
    const { job, waitMs } = this.next()
    if (!job) return queue.condition.wait(waitMs)
    const [index, sweep] = job
    sweep.begun = true
    const startedAt = supervisor.clock.now()
    await supervisor.persist(
      () => this.list(index, sweep),
      (error) => retryOf(error) === 'replan' && (this.needs.missing(index), true),
    )
    this.listings++
    // An earlier run's request may land after the listing, and bring back a document that should have gone.
    const { lateUntil } = this.needs.lease
    if (startedAt < lateUntil && !index.closed) queue.sweep(index, scopeOf(sweep), sweep.ticket, lateUntil)
    queue.endSweep(index, sweep)
  }

  private next(): { job?: [IndexSync, Sweep]; waitMs: number } {
    const now = this.needs.supervisor.clock.now()
    let waitMs = Infinity
    for (const index of this.needs.queue.waiting.sweeps) {
      const sweeps = [...index.sweeps]
      for (const sweep of sweeps) {
        const busy = sweeps.some((other) => other.begun && !other.where === !sweep.where)
        if (busy || (!sweep.where && index.scanning)) continue
        if (sweep.notBefore <= now) return { job: [index, sweep], waitMs: 0 }
        waitMs = Math.min(waitMs, sweep.notBefore - now)
      }
    }
    return { waitMs }
  }

  private async list(index: IndexSync, { datasets, where, ticket }: Sweep): Promise<void> {
    const { queue, entryWriter } = this.needs
    const { destination } = index
    if (index.closed) return
    await this.quiesce(index)
    await destination.refresh()
    if (!where) return this.listWhole(index, datasets, ticket)

    const sync = [...index.syncs.values()].find((one) => datasets.has(one.dataset.id))
    if (!sync) return
    const reread = async (rowKeys: Iterable<RowKey>): Promise<void> => {
      for (const rowKey of rowKeys) queue.reread(sync, rowKey, ticket)
      await this.room()
    }
    // A rejected row is not in the index as it is, so the search cannot find it.
    for (const rowKeys of entryWriter.rejected(sync)) await reread(rowKeys)
    for await (const page of destination.scan({
      idsOnly: true,
      where: { field: where.field, values: [...where.values] },
    })) {
      await reread(
        this.byRow(
          index,
          page.map((doc) => doc.id),
        )
          .syncs.get(sync)
          ?.keys() ?? [],
      )
    }
  }

  private async listWhole(index: IndexSync, datasets: Set<string>, ticket: Ticket): Promise<void> {
    const { note, ownership } = this.needs
    // Another task may have been let in since the index was opened.
    const owned = await ownership.owns(index.spec, index.destination)
    const syncs = [...index.syncs.values()]
    // Until every table is there with its links, a document that no sync knows may be one of theirs.
    const orphans = (): boolean => index.every((sync) => sync.loaded && !sync.sliced)
    const whole = orphans()
    const left: SparedDocuments = { spared: 0, foreign: 0 }
    for await (const page of index.destination.scan({ idsOnly: true })) {
      if (index.closed) return
      const ids = page.map((doc) => doc.id)
      const { spared, foreign } = await this.examine(index, ids, {
        orphans,
        owned,
        ticket,
        datasets: owned ? datasets : undefined,
      })
      left.spared += spared
      left.foreign += foreign
    }

    if (whole) for (const sync of syncs) sync.swept(left.spared > 0)
    if (left.spared > 0)
      note('info', `${index.label} keeps ${plural(left.spared, 'document')} that may belong to rejected rows.`)
    const accepted = index.extras ? (index.extras.accepted ?? left.foreign) : 0
    index.extras = owned ? undefined : { accepted: Math.min(accepted, left.foreign), found: left.foreign }
  }

  /** A row that was read before it vanished has to be in the index by the time that is listed. */
  private async quiesce(index: IndexSync): Promise<void> {
    await this.needs.reads.barrier(index)
    await this.needs.writer.barrier()
  }

  /** Sorts ids by the sync and row key that made them. */
  private byRow(
    index: IndexSync,
    ids: string[],
  ): { syncs: Map<TableSync, Map<RowKey, RowDocument>>; orphans: string[] } {
    const syncs = new Map<TableSync, Map<RowKey, RowDocument>>()
    const orphans: string[] = []
    const ownerOf = ownerFinder([...index.syncs.values()], (sync) => sync.dataset)
    for (const id of ids) {
      const owner = ownerOf(id)
      const link = owner ? undefined : this.needs.links.holder(index.destination.identity, id)
      const sync = owner?.owner ?? (link?.live ? index.syncs.get(link.feed) : undefined)
      if (!sync) {
        orphans.push(id)
        continue
      }
      if (!syncs.has(sync)) syncs.set(sync, new Map())
      syncs.get(sync)!.set(owner?.rowKey ?? link!.slot, { id, linked: !owner })
    }
    return { syncs, orphans }
  }

  private async room(): Promise<void> {
    const { queue, writer } = this.needs
    await queue.room()
    await writer.room(false)
  }
}

interface RowDocument {
  id: string
  linked: boolean
}
