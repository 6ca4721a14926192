/** Reads an event from front to back. Reading past the end throws a RangeError. */
export class Cursor {
  constructor(
    readonly buffer: Buffer,
    public at: number,
  ) {}

  /** Moves past `length` bytes, and gives their start. */
  skip(length: number): number {
    const start = this.at
    if ((this.at += length) > this.buffer.length) throw new RangeError('The event ends early.')
    return start
  }

  /** Little-endian, up to six bytes. */
  uint(length: number): number {
    const start = this.skip(length)
    return length === 1 ? this.buffer[start]! : this.buffer.readUIntLE(start, length)
  }

  /** Big-endian, up to six bytes. */
  uintBE(length: number): number {
    return this.buffer.readUIntBE(this.skip(length), length)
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
    return this.at >= this.buffer.length
  }
}
