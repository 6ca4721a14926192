import type { Doc } from '../model/plan'
import type { Destination, DocumentAddress, Write } from '../model/target'
import type { Ticket } from './work-tracker'

/** Differs for each address. Most are their own id, which spares making a string. */
export function keyOf({ id, routing }: DocumentAddress): string {
  return routing === undefined && id[0] !== '\0' ? id : `\0${JSON.stringify([id, routing])}`
}

/** The unacknowledged writes of one index. */
export class IndexBuffer<Cause> {
  /** By `keyOf`. */
  readonly pending = new Map<string, PendingWrite<Cause>>()
  /** The index is gone, or no longer the task's: its writes are dropped. */
  closed = false
  /** Writes acknowledged. */
  written = 0
  /** Each of these notes the ids of the writes that are queued from now on. */
  readonly watchers: Set<string>[] = []

  constructor(public destination: Destination) {}

  /** Gives `work` the ids of the writes that are queued while it runs. */
  async watchingWrites<T>(work: (ids: ReadonlySet<string>) => Promise<T>): Promise<T> {
    const ids = new Set<string>()
    this.watchers.push(ids)
    return work(ids).finally(() => this.watchers.splice(this.watchers.indexOf(ids), 1))
  }
}

/** The newest state of one document, on its way. */
export interface PendingWrite<Cause> extends Write {
  destination: Destination
  body: string | null
  /** Holds a newer body than `body`, which is made only as the write is sent. */
  deferred: Doc | undefined
  bytes: number
  cause: Cause
  readonly buffer: IndexBuffer<Cause>
  readonly ticket: Ticket
  readonly queue: WriteQueue<Cause>
  readonly queuedAt: number
  flying: boolean
  conflicted: boolean
  /** A newer state, which waits for the answer to this one. */
  next: PendingWrite<Cause> | undefined
}

/** What a write takes beside its text, roughly, both in memory and in a request. */
const OVERHEAD_BYTES = 100

/** More than live traffic collapses in the time of one request. */
const HOT_COLLAPSES = 500

export function sizeOf(id: string, bodyBytes = 0): number {
  return OVERHEAD_BYTES + id.length + bodyBytes
}

/** Writes that wait to be sent, oldest first. */
export class WriteQueue<Cause> {
  /** Of the writes that wait here. */
  bytes = 0
  /** Of those, and of this queue's writes that are in flight or wait behind one that is. */
  heldBytes = 0
  heldWrites = 0
  /** A request that is not full is under way. Others gather until it returns or they fill one. */
  trickling = false
  /** Changes that have collapsed into others since the last request was taken. */
  collapsed = 0
  private items: (PendingWrite<Cause> | undefined)[] = []
  private head = 0

  get length(): number {
    return this.items.length - this.head
  }

  get hot(): boolean {
    return this.collapsed > Math.max(HOT_COLLAPSES, this.length)
  }

  get first(): PendingWrite<Cause> | undefined {
    return this.items[this.head]
  }

  push(write: PendingWrite<Cause>): void {
    this.items.push(write)
    this.bytes += write.bytes
  }

  putBack(writes: PendingWrite<Cause>[]): void {
    if (writes.length === 0) return
    this.items = (writes as typeof this.items).concat(this.items.slice(this.head))
    this.head = 0
    for (const write of writes) this.bytes += write.bytes
  }

  /** At least one write, however large. Each has its newest body. */
  take(mostBytes: number, mostWrites: number): PendingWrite<Cause>[] {
    const taken: PendingWrite<Cause>[] = []
    let bytes = 0
    for (let write = this.first; write && taken.length < mostWrites; write = this.first) {
      if (taken.length > 0 && bytes + write.bytes > mostBytes) break
      bytes += write.bytes
      if (write.deferred) write.body = write.deferred.body
      write.deferred = undefined
      taken.push(write)
      this.items[this.head++] = undefined
    }
    this.bytes -= bytes
    this.collapsed = 0
    if (this.head * 2 >= this.items.length) {
      this.items = this.items.slice(this.head)
      this.head = 0
    }
    return taken
  }
}
