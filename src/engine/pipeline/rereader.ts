import type { Entry, Slot } from '../plan/plan'
import type { Context } from './context'
import type { Lane } from './lane'
import type { Ticket } from './ledger'
import { startWorkers } from './workers'

const KEY_WORKERS = 3
const PROBE_WORKERS = 2
const MOST_SLOTS = 2000
const MOST_PROBES = 200
const READ_BYTES = 2 ** 20

/** Reads single rows again. Probes have workers of their own, so that a wide fan-out holds up no other change. */
export class Rereader {
  constructor(private readonly context: Context) {}

  start(): void {
    const { agenda } = this.context
    this.serve(
      agenda.rereading,
      KEY_WORKERS,
      (lane) => lane.rereads.size >= lane.readSize,
      (lane) => this.reread(lane),
    )
    // A probe can take long by its fan-out alone, and must not keep the lane's next one waiting.
    this.serve(
      agenda.probing,
      PROBE_WORKERS,
      () => true,
      (lane) => this.probe(lane),
    )
  }

  /** A lane gets a further worker only for a full batch, so that a locked table ties up few connections. */
  private serve(
    line: Set<Lane>,
    workers: number,
    full: (lane: Lane) => boolean,
    work: (lane: Lane) => Promise<void>,
  ): void {
    const { agenda, writer } = this.context
    const busy: Lane[] = []
    const next = (): Lane | undefined => {
      for (const lane of line) if (!busy.includes(lane) || (lane.stalled === 0 && full(lane))) return lane
      return undefined
    }
    startWorkers(this.context, workers, async () => {
      await writer.room(true)
      const lane = next()
      if (!lane) return agenda.bell.wait()
      busy.push(lane)
      await work(lane)
      busy.splice(busy.indexOf(lane), 1)
      agenda.bell.ring()
    })
  }

  private async reread(lane: Lane): Promise<void> {
    const { agenda } = this.context
    const taken = agenda.take(agenda.rereading, lane, lane.rereads, lane.readSize)
    const slots = taken.map(([slot]) => slot)
    await this.owe(
      lane,
      { slots },
      taken.map(([, ticket]) => ticket),
      (ticket) => this.read(lane, slots, true, ticket),
    )
  }

  private async probe(lane: Lane): Promise<void> {
    const { agenda, reads, writer } = this.context
    const taken = agenda.take(agenda.probing, lane, lane.probes, MOST_PROBES).map(([, owed]) => owed)
    const probes = taken.map((owed) => owed.probe)
    await this.owe(
      lane,
      { probes },
      taken.map((owed) => owed.ticket),
      async (ticket) => {
        const pages = lane.feed.resolve(probes)[Symbol.asyncIterator]()
        let urgent = true
        for (let page; !(page = await reads.ask(lane, () => pages.next())).done;) {
          const slots = page.value
          while (slots.length > 0 && !lane.retired) {
            await writer.room(urgent)
            await this.read(lane, slots.splice(0, lane.readSize), urgent, ticket)
            urgent = false
          }
          if (lane.retired) return void (await pages.return?.())
        }
      },
    )
  }

  /** Keeps the work in the lane's checkpoint, and its tickets held, until it is done. */
  private async owe(
    lane: Lane,
    work: Parameters<Lane['taken']['add']>[0],
    tickets: Ticket[],
    run: (oldest: Ticket) => Promise<void>,
  ): Promise<void> {
    const { agenda, attempt } = this.context
    let oldest: Ticket | undefined
    for (const ticket of new Set(tickets)) oldest = agenda.ledger.merge(oldest, ticket)
    for (const ticket of tickets) agenda.ledger.release(ticket)
    lane.taken.add(work)
    await attempt(lane, () => run(oldest!))
    lane.taken.delete(work)
    agenda.ledger.release(oldest!)
  }

  private async read(lane: Lane, slots: Slot[], urgent: boolean, ticket: Ticket): Promise<void> {
    const { reads, writer } = this.context
    const readSome = async (some: Slot[]): Promise<number> => {
      const { entries, count } = await reads.read(lane, { urgent, ticket }, () => lane.feed.readSome(some))
      writer.flush()
      const fits = Math.floor((READ_BYTES * count) / Math.max(1, bytesOf(entries)))
      const most = count < some.length ? count : Math.max(lane.readSize, count * 2)
      lane.readSize = Math.max(1, Math.min(MOST_SLOTS, fits, most))
      return count
    }
    for (let at = await readSome(slots); at < slots.length && !lane.retired;) {
      await writer.room(urgent)
      at += await readSome(slots.slice(at, at + lane.readSize))
    }
  }
}

function bytesOf(entries: Entry[]): number {
  let bytes = 0
  for (const { docs } of entries) for (const { body } of docs) bytes += body?.length ?? 0
  return bytes
}
