// A target that cannot fence lets a lost request overwrite what came after it. So whatever such a request may have
// touched is read again once it can land no more.
import type { Supervisor } from '../util/supervisor'
import type { WriteOrigin } from './index-sync'
import type { TableSync } from './table-sync'
import type { WorkQueue } from './work-queue'
import type { WorkTracker } from './work-tracker'
import type { PendingWrite } from './write-queue'

export class LostRequests {
  constructor(
    private readonly supervisor: Supervisor,
    private readonly queue: WorkQueue,
    private readonly tracker: WorkTracker,
  ) {}

  rereadAt(time: number, writes: readonly PendingWrite<WriteOrigin>[]): void {
    const owed = new Map<TableSync, string[]>()
    for (const { cause } of writes) if (!owed.get(cause.sync)?.push(cause.rowKey)) owed.set(cause.sync, [cause.rowKey])
    const held = [...owed].map(([sync, rowKeys]) => sync.hold({ rowKeys }))
    this.supervisor.spawn(() =>
      this.tracker.during(async (ticket) => {
        await this.until(time)
        for (const [sync, rowKeys] of owed) for (const rowKey of rowKeys) this.queue.reread(sync, rowKey, ticket)
        for (const release of held) release()
      }),
    )
  }

  /** After a run that did not end cleanly, whose requests are not known. */
  rescanAt(time: number, syncs: TableSync[]): void {
    const held = syncs.map((sync) => sync.hold('scan'))
    this.supervisor.spawn(() =>
      this.tracker.during(async (ticket) => {
        await this.until(time)
        for (const sync of syncs) this.queue.rescan(sync, 'lost-requests', ticket)
        for (const release of held) release()
      }),
    )
  }

  private async until(time: number): Promise<void> {
    const { supervisor } = this
    while (supervisor.clock.now() < time) await supervisor.sleep(time - supervisor.clock.now())
  }
}
