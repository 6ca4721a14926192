import { MillraceError, retryOf, toProblem, type Problem } from '../errors'
import type { Clock } from './clock'
import { Condition } from './condition'

export interface Retrying {
  problem: Problem
  retryAt: number
}

const FIRST_RETRY_MS = 100
const LONGEST_RETRY_MS = 5000

/** Doubles with each failure. Up to a quarter is taken off at random, so that those who failed together do not return together. */
export function backoffMs(failures: number, clock: Pick<Clock, 'random'>): number {
  return Math.round(Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** (failures - 1)) * (1 - clock.random() / 4))
}

/** Runs a set of loops until it is stopped or one fails, and retries what heals by itself. */
export class Supervisor {
  /** What is being retried, by whoever retries it. */
  readonly retrying = new Map<unknown, Retrying>()
  private readonly controller = new AbortController()
  private readonly alarm: Condition

  constructor(readonly clock: Clock) {
    this.alarm = new Condition(clock)
  }

  /** Its reason is the failure, or a `cancelled` error. */
  get signal(): AbortSignal {
    return this.controller.signal
  }

  get active(): boolean {
    return !this.signal.aborted
  }

  stop(reason: unknown = new MillraceError('cancelled', 'The task was stopped.')): void {
    this.controller.abort(reason)
    this.alarm.notifyAll()
  }

  onStop(action: (reason: unknown) => void): void {
    if (this.active) this.signal.addEventListener('abort', () => action(this.signal.reason))
    else action(this.signal.reason)
  }

  spawn(work: () => Promise<void>): void {
    work().catch((error: unknown) => this.stop(error))
  }

  /** Ends early on `wake`. Throws once stopped. */
  async sleep(ms: number): Promise<void> {
    if (this.active) await this.alarm.wait(ms)
    this.signal.throwIfAborted()
  }

  /** Cuts every wait short, as after a laptop's sleep. */
  wake(): void {
    this.alarm.notifyAll()
  }

  /** Shows the error as being retried, and waits. The caller clears its trouble once it has succeeded. */
  async backOff(who: unknown, error: unknown, failures: number): Promise<void> {
    const ms = backoffMs(failures, this.clock)
    this.retrying.set(who, { problem: toProblem(error), retryAt: this.clock.now() + ms })
    await this.sleep(ms)
  }

  /** Tries until it succeeds, or fails in a way that waiting cannot heal and that `heals` does not vouch for. */
  async persist<T>(attempt: () => Promise<T>, heals?: (error: unknown) => boolean): Promise<T> {
    const who = {}
    try {
      for (let failures = 1; ; failures++) {
        this.signal.throwIfAborted()
        try {
          const result = await attempt()
          this.signal.throwIfAborted()
          return result
        } catch (error) {
          if (retryOf(error) !== 'backoff' && !heals?.(error)) throw error
          await this.backOff(who, error, failures)
        }
      }
    } finally {
      this.retrying.delete(who)
    }
  }
}
