/** Up to this length a loop is quicker than a call into Node. */
const SHORT_BYTES = 64

/** Reads an event from front to back. Reading past the end throws a RangeError. */
export class ByteReader {
  constructor(
    readonly buffer: Buffer,
    public at: number,
    private readonly end = buffer.length,
  ) {}

  to(at: number): this {
    this.at = at
    return this
  }

  /** Moves past `length` bytes, and gives their start. */
  skip(length: number): number {
    const start = this.at
    if ((this.at += length) > this.end) throw new RangeError('The event ends early.')
    return start
  }

  /** Moves past the next bytes if they are the same as those from `start` to `end`. */
  skipRepeat(start: number, end: number): boolean {
    const { buffer, at } = this
    const length = end - start
    if (at + length > this.end) return false
    if (length > SHORT_BYTES) {
      if (buffer.compare(buffer, start, end, at, at + length) !== 0) return false
    } else {
      for (let i = 0; i < length; i++) if (buffer[start + i] !== buffer[at + i]) return false
    }
    this.at += length
    return true
  }

  /** Little-endian, up to six bytes. */
  uint(length: number): number {
    const start = this.skip(length)
    let value = 0
    for (let at = start + length - 1; at >= start; at--) value = value * 256 + this.buffer[at]!
    return value
  }

  /** Big-endian, up to six bytes. */
  uintBE(length: number): number {
    let value = 0
    for (let at = this.skip(length); at < this.at; at++) value = value * 256 + this.buffer[at]!
    return value
  }

  /** The protocol's length-encoded integer. */
  packed(): number {
    const first = this.uint(1)
    if (first < 251) return first
    return first === 254 ? Number(this.buffer.readBigUInt64LE(this.skip(8))) : this.uint(first - 250)
  }

  bytes(length: number): Buffer {
    return this.buffer.subarray(this.skip(length), this.at)
  }

  text(length: number): string {
    return this.buffer.toString('utf8', this.skip(length), this.at)
  }

  get done(): boolean {
    return this.at >= this.end
  }
}
