import type { Clock } from '../../src/engine/util/clock'

interface Timer {
  at: number
  action?: () => void
}

/** Seeded chance and virtual time. Nothing happens in it but what its timers start. */
export class World implements Clock {
  private time = 1_800_000_000_000
  private readonly timers: Timer[] = []

  constructor(private state: number) {}

  /** Mulberry32. */
  random() {
    let t = (this.state += 0x6d2b79f5)
    t = Math.imul(t ^ (t >>> 15), t | 1)
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61)
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32
  }

  chance(share: number) {
    return this.random() < share
  }

  below(bound: number) {
    return Math.floor(this.random() * bound)
  }

  pick<T>(items: readonly T[]) {
    return items[this.below(items.length)]!
  }

  /** Mostly short, and now and then long enough for much to happen meanwhile. */
  delay() {
    return this.chance(0.2) ? this.below(600) : this.below(20)
  }

  now() {
    return this.time
  }

  after(ms: number, action: () => void) {
    const timer: Timer = { at: this.time + Math.ceil(ms), action }
    const place = this.timers.findIndex((other) => other.at > timer.at)
    this.timers.splice(place < 0 ? this.timers.length : place, 0, timer)
    return () => void (timer.action = undefined)
  }

  sleep(ms: number) {
    return new Promise<void>((resolve) => this.after(ms, resolve))
  }

  /** Lets time pass until the story ends. */
  async tell<T>(story: Promise<T>, mostMs: number) {
    const deadline = this.time + mostMs
    let over = false
    story.then(
      () => (over = true),
      () => (over = true),
    )
    for (;;) {
      // A tick that is queued from a promise callback runs once no other callback is left.
      await new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)))
      if (over) return story
      let timer = this.timers.shift()
      while (timer && !timer.action) timer = this.timers.shift()
      if (!timer || timer.at > deadline) throw new Error('The story does not end.')
      this.time = timer.at
      timer.action!()
    }
  }
}

/** One process's view of the world. Once it has crashed, none of its timers fires. */
export class Life implements Clock {
  alive = true

  constructor(private readonly world: World) {}

  now() {
    return this.world.now()
  }

  random() {
    return this.world.random()
  }

  after(ms: number, action: () => void) {
    return this.world.after(ms, () => this.alive && action())
  }

  sleep(ms: number) {
    return new Promise<void>((resolve) => this.after(ms, resolve))
  }
}
