// A target that cannot fence lets a lost request overwrite what came after it. So whatever such a request may have
// touched is read again once it can land no more.
import type { WriteOrigin } from './index-sync'
import type { Supervisor } from './supervisor'
import type { TableSync } from './table-sync'
import type { WorkQueue } from './work-queue'
import type { WorkTracker } from './work-tracker'
import type { Pending } from './write-queue'

export class LostRequests {
  constructor(
    private readonly supervisor: Supervisor,
    private readonly queue: WorkQueue,
    private readonly tracker: WorkTracker,
  ) {}

  rereadAt(time: number, writes: readonly Pending<WriteOrigin>[]): void {
    const owed = new Map<TableSync, string[]>()
    for (const { cause } of writes) if (!owed.get(cause.sync)?.push(cause.slot)) owed.set(cause.sync, [cause.slot])
    const held = [...owed].map(([sync, slots]) => sync.hold({ slots }))
    this.supervisor.spawn(() =>
      this.tracker.during(async (ticket) => {
        await this.until(time)
        for (const [sync, slots] of owed) for (const slot of slots) this.queue.reread(sync, slot, ticket)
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
