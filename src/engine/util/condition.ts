import type { Clock } from './clock'

/** A condition variable: loops wait here for something to change, and then check again. */
export class Condition {
  private waiting: (() => void)[] = []

  constructor(private readonly clock: Clock) {}

  /** Resolves at the next notification, or after `ms`. */
  wait(ms = Infinity): Promise<void> {
    return new Promise((resolve) => {
      if (ms === Infinity) return void this.waiting.push(resolve)
      const wake = (): void => {
        cancel()
        resolve()
      }
      const cancel = this.clock.after(ms, () => {
        this.waiting = this.waiting.filter((other) => other !== wake)
        resolve()
      })
      this.waiting.push(wake)
    })
  }

  notifyAll(): void {
    if (this.waiting.length === 0) return
    const waiting = this.waiting
    this.waiting = []
    for (const wake of waiting) wake()
  }
}
