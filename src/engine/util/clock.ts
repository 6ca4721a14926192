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
