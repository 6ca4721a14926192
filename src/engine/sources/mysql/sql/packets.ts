import { releasable } from '../../../util/garbage'

const HEADER = 4
/** A packet of this length goes on in the next. */
const LONGEST = 0xffffff
/** Enough of a packet to tell what it is. */
export const HEAD_BYTES = 64

/** Cuts a connection's bytes into packets. Unlike the driver's parser, it can pass over one without holding it. */
export class Packets {
  private readonly header = Buffer.alloc(HEADER)
  private headerBytes = 0
  /** A packet has begun and not ended. */
  private open = false
  private left = 0
  private continued = false
  private parts: Buffer[] = []
  private length = 0
  private whole?: Buffer
  private skipping = false

  /** `onPacket` gets each payload, or only the head of one that was skipped. */
  constructor(private readonly onPacket: (bytes: Buffer, start: number, end: number, skipped: boolean) => void) {}

  /** The start of the unfinished packet, once it has arrived and until `skip` or `expect` is called. */
  get head(): Buffer | undefined {
    return this.length >= HEAD_BYTES && !this.skipping && !this.whole
      ? Buffer.concat(this.parts, HEAD_BYTES)
      : undefined
  }

  /** Drops all but the head of the unfinished packet. */
  skip(): void {
    const { head } = this
    if (!head) return
    this.parts = [head]
    this.skipping = true
  }

  /** Gathers the unfinished packet in one piece of memory, of its known length, which its reader may release. */
  expect(length: number): void {
    this.whole = releasable(length)
    this.length = 0
    for (const part of this.parts.splice(0)) this.gather(part)
  }

  take(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      if (!this.open && this.headerBytes === 0 && at + HEADER <= chunk.length) {
        const length = chunk.readUIntLE(at, 3)
        if (length < LONGEST && at + HEADER + length <= chunk.length) {
          this.onPacket(chunk, at + HEADER, (at += HEADER + length), false)
          continue
        }
      }
      if (this.left === 0) {
        const copied = chunk.copy(this.header, this.headerBytes, at)
        at += copied
        if ((this.headerBytes += copied) < HEADER) return
        this.headerBytes = 0
        this.left = this.header.readUIntLE(0, 3)
        this.continued = this.left === LONGEST
        this.open = true
      }
      const part = chunk.subarray(at, at + this.left)
      at += part.length
      this.left -= part.length
      if (!this.skipping) this.gather(part)
      if (this.left === 0 && !this.continued) this.finish()
    }
  }

  private gather(part: Buffer): void {
    if (this.whole) this.whole.set(part, this.length)
    else this.parts.push(part)
    this.length += part.length
  }

  private finish(): void {
    const bytes = this.whole?.subarray(0, this.length) ?? Buffer.concat(this.parts)
    const { skipping } = this
    this.parts = []
    this.length = 0
    this.whole = undefined
    this.open = this.skipping = false
    this.onPacket(bytes, 0, bytes.length, skipping)
  }
}

/** Gives a function that takes the answer to a query as it arrives, and says whether it has ended. */
export function endOfResult(): (chunk: Buffer) => boolean {
  // One mark follows the columns, and one the rows. An error ends the answer wherever it comes.
  let marks = 0
  const packets = new Packets((bytes, start, end) => {
    if (bytes[start] === 0xff) marks = 2
    else if (bytes[start] === 0xfe && end - start < 9) marks++
  })
  return (chunk) => {
    packets.take(chunk)
    packets.skip()
    return marks >= 2
  }
}
