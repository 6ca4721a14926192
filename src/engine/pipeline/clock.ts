/** Time, as the pipeline sees it. A simulation brings its own. */
export interface Clock {
  /** Wall time in epoch ms, so that it counts a laptop's sleep. */
  now(): number
  /** Gives the function that cancels it. */
  after(ms: number, action: () => void): () => void
  /** From 0 up to 1, to spread retries in time. */
  random(): number
}

export const systemClock: Clock = {
  now: () => Date.now(),
  random: () => Math.random(),
  after(ms, action) {
    const timer = setTimeout(action, ms)
    return () => clearTimeout(timer)
  },
}

/** Lets loops wait for something to change. They check their condition again after each ring. */
export class Bell {
  private waiting: (() => void)[] = []

  constructor(private readonly clock: Clock) {}

  /** Resolves at the next ring, or after `ms`. */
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

  ring(): void {
    if (this.waiting.length === 0) return
    const waiting = this.waiting
    this.waiting = []
    for (const wake of waiting) wake()
  }
}
