import { ERRORS, MillraceError, toProblem, type Problem } from '../errors'
import type { Doc } from '../model/plan'
import type { Target, WriteFailure } from '../model/target'
import { Condition } from '../util/condition'
import { backoffMs, type Supervisor } from '../util/supervisor'
import { Throttle } from './throttle'
import { WorkTracker } from './work-tracker'
import { keyOf, sizeOf, WriteQueue, type IndexBuffer, type PendingWrite } from './write-queue'

/** While the same rows change over and over, a write would be out of date before it was answered. */
const HOT_GATHER_MS = 250

export interface Versions {
  /** A version above all before it, or undefined until `renew` has succeeded. */
  next(): number | undefined
  /** `skip` gives up the rest of the reserved versions, to get past a conflict. */
  renew(skip: boolean): Promise<void>
}

export interface WriterOptions<Cause> {
  target: Pick<Target, 'write' | 'roundTripMs'>
  versions: Versions
  supervisor: Supervisor
  /** Records the outcome of writes. A barrier passes them only after this has returned. */
  settled(written: PendingWrite<Cause>[], refused: { write: PendingWrite<Cause>; problem: Problem }[]): void
  /** An index has gone. Its writes are retried until its buffer is closed. */
  missing?(buffer: IndexBuffer<Cause>): void
  /** A request got no answer. Its writes are sent again, but it may yet land. */
  lost?(writes: readonly PendingWrite<Cause>[]): void
}

/**
 * Sends documents with several requests in flight. An address is in at most one of them, repeated changes to it collapse,
 * and every send takes a new version and the newest state. `Cause` is the caller's note on where a write came from.
 */
export class Writer<Cause> {
  readonly throttle: Throttle
  /** Writes acknowledged. */
  written = 0
  /** When the target last answered a request. */
  heardAt = 0
  private readonly tracker = new WorkTracker()
  /** Changes from the log go apart from loaded rows, so that a load does not delay them. */
  private readonly changes = new WriteQueue<Cause>()
  private readonly loads = new WriteQueue<Cause>()
  private readonly flights = new Set<PendingWrite<Cause>[]>()
  private readonly drained: Condition
  private lastServed?: WriteQueue<Cause>
  private failures = 0
  private retryAt = 0
  private mustRenew = false
  private renewing = false
  private cancelTimer?: () => void
  private now: number

  constructor(private readonly options: WriterOptions<Cause>) {
    const { supervisor } = options
    this.throttle = new Throttle(options.target)
    this.now = supervisor.clock.now()
    this.drained = new Condition(supervisor.clock)
    supervisor.onStop((reason) => {
      this.cancelTimer?.()
      this.tracker.close(reason)
      this.drained.notifyAll()
    })
  }

  get pending(): { writes: number; bytes: number } {
    const { changes, loads } = this
    return { writes: changes.heldWrites + loads.heldWrites, bytes: changes.heldBytes + loads.heldBytes }
  }

  /** Whether writes wait that came from a scan, a sweep or a wide fan-out. */
  get loading(): boolean {
    return this.loads.heldWrites > 0
  }

  /** When the oldest unacknowledged change was queued. */
  get oldestChangeAt(): number | undefined {
    const heads = [this.changes.first, ...[...this.flights].map((flight) => flight[0])]
    const times = heads.flatMap((write) => (write?.queue === this.changes ? [write.queuedAt] : []))
    return times.length > 0 ? Math.min(...times) : undefined
  }

  /** Queues a document, or its deletion. Call `flush` after the last of a batch. */
  put(buffer: IndexBuffer<Cause>, doc: Doc, cause: Cause, urgent: boolean): void {
    const { id, routing } = doc
    for (const watcher of buffer.watchers) watcher.add(id)
    const key = keyOf(doc)
    const current = buffer.pending.get(key)
    const waiting = current?.flying ? current.next : current
    if (waiting) return this.collapse(waiting, doc, cause, waiting === current)
    if (this.now === 0) this.now = this.options.supervisor.clock.now()
    const queue = urgent ? this.changes : this.loads
    const { body } = doc
    const write: PendingWrite<Cause> = {
      destination: buffer.destination,
      id,
      routing,
      body,
      deferred: undefined,
      bytes: sizeOf(id, body?.length),
      cause,
      buffer,
      ticket: this.tracker.hold(),
      queue,
      queuedAt: this.now,
      flying: false,
      conflicted: false,
      next: undefined,
    }
    queue.heldWrites++
    queue.heldBytes += write.bytes
    if (current) return void (current.next = write)
    buffer.pending.set(key, write)
    queue.push(write)
  }

  /** Whether the caller should wait for `room` before it reads more. */
  full(urgent: boolean): boolean {
    const { memoryBytes, memoryWrites, batchBytes, concurrency } = this.throttle
    const queue = urgent ? this.changes : this.loads
    const most = urgent ? memoryBytes : Math.min(memoryBytes, batchBytes * (concurrency + 2))
    return queue.heldBytes > most || queue.heldWrites > memoryWrites
  }

  async room(urgent: boolean): Promise<void> {
    while (this.options.supervisor.active && this.full(urgent)) await this.drained.wait()
    this.options.supervisor.signal.throwIfAborted()
  }

  /** Resolves once every write queued so far is durable, or listed as refused. */
  barrier(): Promise<void> {
    return this.tracker.barrier()
  }

  get idle(): boolean {
    return this.tracker.idle
  }

  /** Tries at once what is waiting for a retry, or for its rows to stop changing. */
  wake(): void {
    this.retryAt = this.changes.collapsed = 0
    this.flush()
  }

  flush(): void {
    const { supervisor, versions } = this.options
    this.now = 0
    this.cancelTimer?.()
    while (supervisor.active && !this.renewing) {
      const queue = this.nextQueue()
      if (!queue) return
      const now = supervisor.clock.now()
      const whole = this.fills(queue)
      const gatherMs = Math.max((this.throttle.limits.flushSeconds ?? 0) * 1000, queue.hot ? HOT_GATHER_MS : 0)
      const gatherUntil = whole ? 0 : queue.first!.queuedAt + gatherMs
      const delay = Math.max(this.retryAt - now, this.throttle.delayMs(now), gatherUntil - now)
      if (delay > 0) return void (this.cancelTimer = supervisor.clock.after(delay, () => this.flush()))
      const version = this.mustRenew ? undefined : versions.next()
      if (version === undefined) return supervisor.spawn(() => this.renew())
      this.lastServed = queue
      supervisor.spawn(() => this.send(queue, whole, version, now))
    }
  }

  private fills(queue: WriteQueue<Cause>): boolean {
    return queue.bytes >= this.throttle.batchBytes || queue.length >= this.throttle.batchWrites
  }

  private nextQueue(): WriteQueue<Cause> | undefined {
    const { changes, loads } = this
    const free = Math.floor(this.throttle.concurrency) - this.flights.size
    const ready = (queue: WriteQueue<Cause>): boolean => queue.length > 0 && (!queue.trickling || this.fills(queue))
    const order = this.lastServed === changes ? [loads, changes] : [changes, loads]
    if (free > 0) return order.find(ready)
    return free === 0 && ready(changes) && !this.fills(changes) ? changes : undefined
  }

  private async renew(): Promise<void> {
    this.renewing = true
    const skip = this.mustRenew
    this.mustRenew = false
    await this.options.versions.renew(skip)
    this.renewing = false
    this.flush()
  }

  private async send(queue: WriteQueue<Cause>, whole: boolean, version: number, now: number): Promise<void> {
    const { target, supervisor } = this.options
    const before = queue.bytes
    const flight: PendingWrite<Cause>[] = []
    for (const write of queue.take(this.throttle.batchBytes, this.throttle.batchWrites)) {
      write.destination = write.buffer.destination
      write.flying = true
      if (write.buffer.closed) this.finish(write)
      else flight.push(write)
    }
    if (flight.length === 0) return this.drained.notifyAll()
    const bytes = before - queue.bytes
    if (!whole) queue.trickling = true
    this.flights.add(flight)
    const crowded = this.flights.size >= Math.floor(this.throttle.concurrency)
    this.throttle.sent(flight.length, now, !whole && queue === this.changes && this.loads.heldWrites > 0)

    let failures: WriteFailure[]
    try {
      failures = await target.write(flight, version)
      this.heardAt = supervisor.clock.now()
      if (failures.length === 0) this.throttle.answered(bytes, this.heardAt - now, crowded)
    } catch (error) {
      failures = this.failuresOf(flight, bytes, error)
    }
    if (!supervisor.active) return
    this.flights.delete(flight)
    if (!whole) queue.trickling = false
    this.land(queue, flight, failures)
    this.flush()
    this.drained.notifyAll()
  }

  /** A request that failed as a whole fails each of its writes. One that was too large is split. */
  private failuresOf(flight: PendingWrite<Cause>[], bytes: number, error: unknown): WriteFailure[] {
    let problem = toProblem(error)
    if (problem.code === 'too-large' && flight.length > 1) {
      this.throttle.refused(bytes)
      problem = { ...problem, code: 'target-busy' }
    } else if (problem.code !== 'too-large' && !['backoff', 'replan'].includes(ERRORS[problem.code].retry)) {
      throw error
    }
    if (problem.code === 'timed-out' || problem.code === 'disconnected') this.options.lost?.(flight)
    return flight.map((_, at) => ({ ...problem, at }))
  }

  private land(queue: WriteQueue<Cause>, flight: PendingWrite<Cause>[], failures: WriteFailure[]): void {
    const { supervisor } = this.options
    const failed = new Set(failures.map((failure) => failure.at))
    const written = failed.size === 0 ? flight : flight.filter((_, at) => !failed.has(at))
    const refused: { write: PendingWrite<Cause>; problem: Problem }[] = []
    const again: PendingWrite<Cause>[] = []
    let trouble: Problem | undefined

    for (const { at, ...problem } of failures) {
      const write = flight[at]!
      const { retry } = ERRORS[problem.code]
      if (retry === 'row' || retry === 'table') {
        refused.push({ write, problem })
        continue
      }
      if (problem.code === 'version-conflict' && !write.conflicted) write.conflicted = this.mustRenew = true
      else if (retry === 'never') throw MillraceError.from(problem)
      else trouble = problem
      if (retry === 'replan' && !write.buffer.closed) this.options.missing?.(write.buffer)
      again.push(write)
    }

    this.options.settled(written, refused)
    this.written += written.length
    for (const write of written) {
      write.buffer.written++
      this.finish(write)
    }
    for (const { write } of refused) this.finish(write)
    for (const write of again) this.rewind(write)
    queue.putBack(again)

    if (trouble) {
      this.throttle.strained()
      this.failures = written.length > 0 ? 1 : this.failures + 1
      this.retryAt = supervisor.clock.now() + backoffMs(this.failures, supervisor.clock)
      supervisor.retrying.set(this, { problem: trouble, retryAt: this.retryAt })
    } else {
      this.failures = 0
      supervisor.retrying.delete(this)
    }
  }

  private collapse(write: PendingWrite<Cause>, doc: Doc, cause: Cause, queued: boolean): void {
    write.deferred = doc.deferredBytes === undefined ? undefined : doc
    write.body = write.deferred ? '' : doc.body
    const growth = sizeOf(write.id, doc.deferredBytes ?? write.body?.length) - write.bytes
    write.bytes += growth
    write.cause = cause
    write.queue.heldBytes += growth
    write.queue.collapsed++
    if (queued) write.queue.bytes += growth
  }

  /** Readies a write for another try, with the newest state and its own, older ticket. */
  private rewind(write: PendingWrite<Cause>): void {
    const { next } = write
    write.flying = false
    if (!next) return
    write.next = undefined
    this.collapse(write, next.deferred ?? next, next.cause, false)
    this.release(next)
  }

  private finish(write: PendingWrite<Cause>): void {
    const { next, buffer } = write
    if (next) {
      buffer.pending.set(keyOf(next), next)
      next.queue.push(next)
    } else buffer.pending.delete(keyOf(write))
    this.release(write)
  }

  private release(write: PendingWrite<Cause>): void {
    write.queue.heldWrites--
    write.queue.heldBytes -= write.bytes
    // A write that has grown old would keep its text until the next full collection.
    write.body = null
    this.tracker.release(write.ticket)
  }
}
