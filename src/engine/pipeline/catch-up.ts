import pLimit from 'p-limit'
import pMap from 'p-map'
import { retryOf } from '../errors'
import type { Supervisor } from '../util/supervisor'
import type { Backlogs } from './backlogs'
import type { IndexSync, WriteOrigin } from './index-sync'
import type { Note } from './note'
import type { Planning } from './planning'
import type { Sweeper } from './sweeper'
import type { Topology } from './topology'
import type { WorkTracker } from './work-tracker'
import type { Writer } from './writer'

const REFRESHING_AT_ONCE = 8

export interface CatchUpNeeds {
  supervisor: Supervisor
  topology: Pick<Topology, 'indices' | 'replacements' | 'doubt'>
  planning: Pick<Planning, 'following'>
  tracker: Pick<WorkTracker, 'barrier'>
  sweeper: Pick<Sweeper, 'listings'>
  writer: Pick<Writer<WriteOrigin>, 'wake' | 'barrier'>
  backlogs: Backlogs
  /** Absent where the plan may not change. */
  replan?(): Promise<void>
  note: Note
}

/** Waits for all that was committed before the call, while more keeps coming. */
export class CatchUp {
  private readonly swapping = pLimit(1)

  constructor(private readonly needs: CatchUpNeeds) {}

  /** Until it is acknowledged, or listed as a reject. */
  async written(): Promise<void> {
    const { sweeper, writer } = this.needs
    const { listings } = sweeper
    await this.read()
    // A row that a sweep found may have come after the mark, and its document be the one from before.
    if (sweeper.listings !== listings) await this.read()
    writer.wake()
    await writer.barrier()
  }

  /** Until readers find it. An index that has gone is created and loaded again first. */
  async searchable(): Promise<void> {
    const { topology, replan } = this.needs
    for (;;) {
      await this.written()
      const refreshed = await pMap([...topology.indices.values()], (index) => this.refresh(index), {
        concurrency: REFRESHING_AT_ONCE,
      })
      if (refreshed.every(Boolean)) break
      await replan?.()
    }
    if (replan) await this.swapping(() => this.swapReplacements(replan))
  }

  private async read(): Promise<void> {
    const { planning, backlogs, tracker } = this.needs
    await backlogs.during(Promise.all(planning.following.map((consumer) => consumer.catchUp())))
    await tracker.barrier()
  }

  private async refresh(index: IndexSync): Promise<boolean> {
    const { supervisor, topology, replan } = this.needs
    try {
      await supervisor.persist(() => index.destination.refresh())
      return !index.closed
    } catch (error) {
      if (retryOf(error) !== 'replan' || !replan) throw error
      topology.doubt(index)
      return false
    }
  }

  /** The load may have taken hours, so the consent is checked again first. */
  private async swapReplacements(replan: () => Promise<void>): Promise<void> {
    const { topology, supervisor, writer, note } = this.needs
    const due = topology.replacements
    const reopen = (): Promise<void> => {
      for (const index of due) topology.doubt(index)
      return replan()
    }
    if (due.length === 0) return
    await reopen()
    await writer.barrier()
    for (const { destination, label, closed } of due) {
      if (closed || !destination.replacement) continue
      try {
        await supervisor.persist(() => destination.refresh().then(destination.replacement!.swap))
        note(
          'warning',
          `${label} was recreated: the new index has its name and its aliases, and the old one is deleted.`,
        )
      } catch (error) {
        if (retryOf(error) !== 'replan') throw error
      }
    }
    await reopen()
  }
}
