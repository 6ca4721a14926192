import type { Readable } from 'node:stream'

const MAX_BYTES = 1 << 19

/** Items parsed from a socket, waiting for their reader. The socket is paused while too many bytes wait. */
export class Inflow<T> {
  private items: T[] = []
  private taken: number
  private ending?: { error?: unknown }
  private wake?: () => void

  constructor(
    private readonly socket: Readable,
    /** The bytes read from the socket so far. */
    private readonly received: () => number,
  ) {
    this.taken = received()
  }

  get ended(): boolean {
    return this.ending !== undefined
  }

  push(item: T): void {
    // All that the socket holds joins the batch, so that a backlog comes in few large ones.
    if (this.items.push(item) === 1) setImmediate(this.notify)
    if (this.received() - this.taken > MAX_BYTES) this.socket.pause()
  }

  end(error?: unknown): void {
    this.ending ??= { error }
    // Ahead of the socket's own close.
    process.nextTick(this.notify)
  }

  /** Gives all that waits, as soon as there is something; undefined after the end. */
  take(resolve: (items: T[] | undefined) => void, reject: (error: unknown) => void): void {
    if (this.items.length) {
      const { items } = this
      this.items = []
      this.taken = this.received()
      this.socket.resume()
      resolve(items)
    } else if (!this.ending) this.wake = () => this.take(resolve, reject)
    else if (this.ending.error) reject(this.ending.error)
    else resolve(undefined)
  }

  private readonly notify = (): void => {
    const { wake } = this
    this.wake = undefined
    wake?.()
  }
}
