import type { Entry, Probe, RowKey } from '../model/plan'
import type { Supervisor } from '../util/supervisor'
import type { WriteOrigin } from './index-sync'
import type { Reads } from './reads'
import type { Attempt } from './table-failures'
import type { Rereads, TableSync } from './table-sync'
import type { WorkQueue } from './work-queue'
import type { Ticket, WorkTracker } from './work-tracker'
import { startWorkers } from './workers'
import type { Writer } from './writer'

const KEY_WORKERS = 3
const PROBE_WORKERS = 2
const FIRST_ROW_KEYS = 50
const MOST_ROW_KEYS = 2000
const MOST_PROBES = 200
const READ_BYTES = 2 ** 20

export interface RereaderNeeds {
  supervisor: Supervisor
  queue: WorkQueue
  tracker: WorkTracker
  reads: Reads
  writer: Pick<Writer<WriteOrigin>, 'room' | 'flush'>
  attempt: Attempt
}

/** Reads single rows again. Probes have workers of their own, so that a wide fan-out holds up no other change. */
export class Rereader {
  /** How many rows of a table to read at once. It follows the size of the documents. */
  private readonly batchSizes = new WeakMap<TableSync, number>()

  constructor(private readonly needs: RereaderNeeds) {}

  start(): void {
    this.serve('rowKeys', KEY_WORKERS, (sync) => sync.queued.rowKeys >= this.batchSize(sync))
    // A probe can take long by its fan-out alone, and must not keep the table's next one waiting.
    this.serve('probes', PROBE_WORKERS, () => true)
  }

  private batchSize(sync: TableSync): number {
    return this.batchSizes.get(sync) ?? FIRST_ROW_KEYS
  }

  /** A table gets a further worker only for a full batch, so that a locked table ties up few connections. */
  private serve(line: keyof Rereads, workers: number, full: (sync: TableSync) => boolean): void {
    const { queue, writer, reads } = this.needs
    const busy: TableSync[] = []
    const next = (): TableSync | undefined => {
      for (const sync of queue.waiting[line])
        if (!busy.includes(sync) || (!reads.isStalled(sync) && full(sync))) return sync
      return undefined
    }
    startWorkers(this.needs, workers, async () => {
      await writer.room(true)
      const sync = next()
      if (!sync) return queue.condition.wait()
      busy.push(sync)
      await this.work(line, sync)
      busy.splice(busy.indexOf(sync), 1)
      queue.condition.notifyAll()
    })
  }

  /** The work stays in the table's checkpoint, and its oldest ticket held, until its rows are with the writer. */
  private async work(line: keyof Rereads, sync: TableSync): Promise<void> {
    const { queue, tracker, attempt } = this.needs
    const { work, tickets } = queue.take(line, sync, line === 'rowKeys' ? this.batchSize(sync) : MOST_PROBES)
    const oldest = [...new Set(tickets)].reduce<Ticket | undefined>((held, one) => tracker.merge(held, one), undefined)!
    for (const ticket of tickets) tracker.release(ticket)
    const done = sync.hold(work)
    await attempt(sync, () =>
      work.rowKeys ? this.read(sync, work.rowKeys, true, oldest) : this.probe(sync, work.probes!, oldest),
    )
    done()
    tracker.release(oldest)
  }

  private async probe(sync: TableSync, probes: Probe[], ticket: Ticket): Promise<void> {
    const { reads, writer } = this.needs
    const pages = sync.dataset.resolve(probes)[Symbol.asyncIterator]()
    let urgent = true
    for (let page; !(page = await reads.ask(sync, () => pages.next())).done;) {
      const rowKeys = page.value
      while (rowKeys.length > 0 && sync.active) {
        await writer.room(urgent)
        await this.read(sync, rowKeys.splice(0, this.batchSize(sync)), urgent, ticket)
        urgent = false
      }
      if (!sync.active) return void (await pages.return?.())
    }
  }

  private async read(sync: TableSync, rowKeys: RowKey[], urgent: boolean, ticket: Ticket): Promise<void> {
    const { reads, writer } = this.needs
    const readSome = async (some: RowKey[]): Promise<number> => {
      const { entries, count } = await reads.read(sync, { urgent, ticket }, () => sync.dataset.readSome(some))
      writer.flush()
      const fits = Math.floor((READ_BYTES * count) / Math.max(1, bytesOf(entries)))
      const most = count < some.length ? count : Math.max(this.batchSize(sync), count * 2)
      this.batchSizes.set(sync, Math.max(1, Math.min(MOST_ROW_KEYS, fits, most)))
      return count
    }
    for (let at = await readSome(rowKeys); at < rowKeys.length && sync.active;) {
      await writer.room(urgent)
      at += await readSome(rowKeys.slice(at, at + this.batchSize(sync)))
    }
  }
}

function bytesOf(entries: Entry[]): number {
  let bytes = 0
  for (const { docs } of entries) for (const { body } of docs) bytes += body?.length ?? 0
  return bytes
}
