import type { Repair, RunRequest } from '../store'
import type { EntryWriter } from './entry-writer'
import type { Sweeper } from './sweeper'
import type { TableSync } from './table-sync'
import type { Topology } from './topology'
import type { WorkQueue } from './work-queue'
import type { WorkTracker } from './work-tracker'

export interface RequestsNeeds {
  topology: Pick<Topology, 'syncs' | 'labelled' | 'doubt'>
  queue: WorkQueue
  tracker: Pick<WorkTracker, 'barrier'>
  entryWriter: Pick<EntryWriter, 'rejected'>
  sweeper: Pick<Sweeper, 'examine'>
  replan(): Promise<void>
}

/** Turns what users ask of a run into queued work. */
export class Requests {
  constructor(private readonly needs: RequestsNeeds) {}

  async carryOut(request: RunRequest): Promise<void> {
    const { topology, queue, entryWriter, replan } = this.needs
    if (request.kind === 'reload' || request.kind === 'reopen') {
      topology.doubt()
      await replan()
    }
    if (request.kind === 'reload') {
      const named = topology.syncs.filter((sync) => request.indices?.includes(sync.index.label) ?? true)
      for (const sync of named) if (sync.loaded || !sync.scan) queue.rescan(sync, 'reload')
    } else if (request.kind === 'retry-rejects' && request.only) {
      const syncs = new Map(
        topology.syncs.map((sync) => [JSON.stringify([sync.index.label, sync.dataset.label]), sync]),
      )
      for (const { index, table, key } of request.only) {
        const sync = syncs.get(JSON.stringify([index, table]))
        if (sync) queue.reread(sync, key)
      }
    } else if (request.kind === 'retry-rejects') {
      for (const sync of topology.syncs)
        for (const rowKeys of entryWriter.rejected(sync)) await this.reread(sync, rowKeys)
    } else if (request.kind === 'repair') {
      for (const one of request.repairs) await this.repair(one)
    }
  }

  private async repair({ index: label, rows, extras }: Repair): Promise<void> {
    const { topology, queue, tracker, sweeper } = this.needs
    const index = topology.labelled(label)
    if (!index) return
    for (const { feed: dataset, slot: rowKey } of rows) {
      const sync = index.syncs.get(dataset)
      if (sync) await this.reread(sync, [rowKey])
    }
    // A table without a key can only be put right as a whole.
    if (extras.length > 0)
      for (const sync of index.syncs.values()) if (!sync.dataset.keyed) queue.rescan(sync, 'reload')
    await tracker.barrier()
    // The documents of a table that is paused look like extra ones.
    await sweeper.examine(index, extras, { owned: true, orphans: () => index.every() })
    if (extras.length > 0 && index.extras) queue.sweep(index, { feeds: [] })
  }

  private async reread(sync: TableSync, rowKeys: string[]): Promise<void> {
    const { queue } = this.needs
    for (const rowKey of rowKeys) queue.reread(sync, rowKey)
    await queue.room()
  }
}
