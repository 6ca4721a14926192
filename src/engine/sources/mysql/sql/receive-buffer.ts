import type { Readable } from 'node:stream'

const MAX_BYTES = 1 << 19

/** Bytes from a socket, waiting for their reader. The socket is paused while too many wait. */
export class ReceiveBuffer {
  private chunks: Buffer[] = []
  private bytes = 0
  private wake?: () => void

  constructor(private readonly socket: Readable) {}

  get empty(): boolean {
    return this.chunks.length === 0
  }

  readonly push = (chunk: Buffer): void => {
    // All that the socket holds joins the batch, so that a backlog comes in few large ones.
    if (this.chunks.push(chunk) === 1) setImmediate(() => this.wake?.())
    if ((this.bytes += chunk.length) > MAX_BYTES) this.socket.pause()
  }

  /** Calls `ready` as soon as something waits. */
  wait(ready: () => void): void {
    this.wake = this.empty ? ready : undefined
    if (!this.empty) ready()
  }

  take(): Buffer[] {
    this.bytes = 0
    this.socket.resume()
    return this.chunks.splice(0)
  }
}
