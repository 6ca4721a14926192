import type { Target } from '../model/target'
import type { Limits } from '../model/task'

const MB = 2 ** 20
const SMALLEST_BATCH = MB / 8
/** Half this size costs an index a tenth more work for the same documents. */
const USUAL_BATCH = MB
const LARGEST_BATCH = 2 * MB
const MOST_IN_FLIGHT = 8
/** A request that the target works on for longer than this holds up the changes behind it. */
const WORK_MS = 60
/** While live changes go to a near target, the requests that they wait behind are small and few. */
const BATCH_WHILE_LIVE = MB / 3
const IN_FLIGHT_WHILE_LIVE = 2
const NEAR_MS = 20
const LIVE_FOR_MS = 2000
const DEFAULT_MEMORY = 16 * MB

/** How much to send, and when. It follows the target's answers, within the user's caps. */
export class Throttle {
  limits: Limits = {}
  private window = 3
  private size = USUAL_BATCH
  private refusedSize = Infinity
  /** The quickest that any request, and a full one by byte, has been answered lately. */
  private roundTripMs = Infinity
  private bestMsPerByte = Infinity
  private nextSendAt = 0
  private trickledAt = -Infinity
  private sentAt = 0

  constructor(private readonly target: Pick<Target, 'roundTripMs'>) {}

  get batchBytes(): number {
    const { batchMb = Infinity } = this.limits
    return Math.min(
      this.live ? BATCH_WHILE_LIVE : Infinity,
      this.size,
      this.refusedSize / 2,
      batchMb * MB,
      this.memoryBytes / 4,
    )
  }

  /** Requests in flight. One more may carry changes from the log. */
  get concurrency(): number {
    return Math.min(this.window, this.live ? IN_FLIGHT_WHILE_LIVE : Infinity)
  }

  /** Live changes go to a near target beside a load. */
  get live(): boolean {
    return this.sentAt - this.trickledAt < LIVE_FOR_MS && this.near
  }

  private get near(): boolean {
    // Behind a load's requests no write is answered quickly, so their times would make a near target seem far.
    const { roundTripMs = this.roundTripMs } = this.target
    return roundTripMs < NEAR_MS
  }

  get batchWrites(): number {
    const { batching = true, rowsPerSecond = Infinity } = this.limits
    return batching ? Math.ceil(rowsPerSecond / 10) : 1
  }

  /** The most to queue from the log. The more that waits, the more changes to one row collapse. */
  get memoryBytes(): number {
    return Math.min(DEFAULT_MEMORY, (this.limits.memoryMb ?? Infinity) * MB)
  }

  /** The most writes to queue: a checkpoint waits for them all. */
  get memoryWrites(): number {
    return (this.limits.rowsPerSecond ?? Infinity) * 2
  }

  /** How long to wait before the next request. */
  delayMs(now: number): number {
    return this.nextSendAt - now
  }

  setLimits(limits: Limits = {}): void {
    this.limits = limits
    this.nextSendAt = 0
  }

  /** `trickle`: a few changes from the log, which nothing should hold up. */
  sent(writes: number, now: number, trickle: boolean): void {
    if (trickle) this.trickledAt = now
    this.sentAt = now
    const { rowsPerSecond, pauseSeconds = 0 } = this.limits
    const gapMs = Math.max(pauseSeconds, rowsPerSecond ? writes / rowsPerSecond : 0) * 1000
    if (gapMs > 0) this.nextSendAt = now + gapMs
  }

  /** `crowded`: every row key was in use, so the time says something about the concurrency. */
  answered(bytes: number, ms: number, crowded: boolean): void {
    this.roundTripMs = Math.min(this.roundTripMs * 1.002, Math.max(ms, 1))
    if (this.live || bytes < this.batchBytes * 0.8) return
    const workMs = ms - Math.min(this.roundTripMs, ms / 2)
    const step = workMs < WORK_MS ? 1.1 : workMs > 2 * WORK_MS ? 0.95 : 1
    this.size = Math.min(LARGEST_BATCH, Math.max(USUAL_BATCH, this.size * step))
    if (!crowded) return
    // As in TCP Vegas: the time above the best tells how many requests only wait in the target's queue.
    const msPerByte = Math.max(ms, 1) / bytes
    this.bestMsPerByte = Math.min(this.bestMsPerByte * 1.005, msPerByte)
    const queued = this.window * (1 - this.bestMsPerByte / msPerByte)
    // Requests reach a far target in bunches, and it would run dry between them.
    const wanted = this.near ? 1 : 3
    if (queued < wanted) this.window = Math.min(MOST_IN_FLIGHT, this.window + 0.25)
    else if (queued > wanted + 1) this.window = Math.max(3, this.window - 0.25)
  }

  /** The target pushed back, or a request was lost. */
  strained(): void {
    this.window = Math.max(1, this.window / 2)
    this.size = Math.max(SMALLEST_BATCH, this.size / 2)
  }

  /** The target refused a request of this size as too large. */
  refused(bytes: number): void {
    this.refusedSize = Math.min(this.refusedSize, bytes)
  }
}
