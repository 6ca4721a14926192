// A row on which its rule fails is a reject, and keeps its last good document. After an edit, that document may have
// an id which today's rule would not give, and values which today's rule leaves out.
import type { RowKey } from '../model/plan'
import type { TaskStore } from '../store/task-store'
import type { EntryWriter } from './entry-writer'
import type { IndexSync, WriteOrigin } from './index-sync'
import type { TableSync } from './table-sync'
import type { Writer } from './writer'

export class LastGood {
  constructor(
    private readonly store: Pick<TaskStore, 'rejects' | 'links' | 'db'>,
    private readonly entryWriter: Pick<EntryWriter, 'putAside'>,
    private readonly writer: Pick<Writer<WriteOrigin>, 'barrier' | 'flush'>,
  ) {}

  /**
   * Of documents that no row seems to make, those that belong to a reject or may do so, each with its table. A link says
   * whose a document is. Failing that its own key fields do, and one that has none stays while any row is a reject.
   */
  async among(index: IndexSync, ids: readonly string[]): Promise<Map<string, TableSync>> {
    const { links, db } = this.store
    const { destination } = index
    const { identity } = destination
    const spared = new Map<string, TableSync>()
    const inheriting = [...index.syncs.values()].filter((sync) => sync.rejects > 0 && sync.inherited)
    const unlinked: string[] = []
    for (const id of index.rejects > 0 ? ids : []) {
      const link = links.holder(identity, id)
      const sync = link && index.syncs.get(link.feed)
      if (!sync?.dataset.keyed) unlinked.push(id)
      else if (this.isReject(sync, link!.slot)) spared.set(id, sync)
    }
    if (inheriting.length === 0 || unlinked.length === 0) return spared

    const bodies = await destination.get(unlinked)
    db.durably(() =>
      unlinked.forEach((id, at) => {
        const body = bodies[at]
        for (const sync of body === undefined ? [] : inheriting) {
          const rowKey = sync.dataset.stored.rowKeyIn(body!)
          if (rowKey !== undefined && !this.isReject(sync, rowKey)) continue
          // With a link, it goes as soon as its row is put right or deleted.
          if (rowKey !== undefined && sync.dataset.linked) links.remember(identity, sync.dataset.id, id, rowKey)
          return void spared.set(id, sync)
        }
      }),
    )
    return spared
  }

  /** Of documents whose ids name a row, those whose row is a reject and which are still to be redacted. */
  ofRejects(sync: TableSync, ids: ReadonlyMap<RowKey, { id: string }>): [string, TableSync][] {
    if (sync.rejects === 0 || sync.inherited !== 'redact') return []
    return [...ids].flatMap(([rowKey, { id }]): [string, TableSync][] =>
      this.isReject(sync, rowKey) ? [[id, sync]] : [],
    )
  }

  /** Takes the values that the rules now leave out or mask out of these documents. */
  async redact(index: IndexSync, kept: ReadonlyMap<string, TableSync>): Promise<void> {
    const owed = [...kept].filter(([, sync]) => sync.inherited === 'redact')
    if (owed.length === 0) return
    await index.watchingWrites(async (rewritten) => {
      await this.writer.barrier()
      const bodies = await index.destination.get(owed.map(([id]) => id))
      owed.forEach(([id, sync], at) => {
        const { dataset } = sync
        const body = bodies[at]
        if (body === undefined || rewritten.has(id)) return
        // The row may have been put right a moment ago, and this be its new document.
        const link = this.store.links.holder(index.destination.identity, id)
        const rowKey = link
          ? link.slot
          : dataset.keyed
            ? (dataset.stored.rowKeyIn(body) ?? dataset.rowKeyOf(id))
            : undefined
        const old = rowKey === undefined || link?.live === 0 || this.isReject(sync, rowKey)
        const redacted = old ? dataset.stored.redact(body) : undefined
        if (redacted !== undefined) this.entryWriter.putAside(sync, id, redacted)
      })
      this.writer.flush()
    })
  }

  private isReject({ index, dataset }: TableSync, rowKey: RowKey): boolean {
    return this.store.rejects.find(index.destination.identity, dataset.id, rowKey) !== undefined
  }
}
