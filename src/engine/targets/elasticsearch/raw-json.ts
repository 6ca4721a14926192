import { closes, endOfValue, unquote } from '../../documents/json-spans'

const COMMA = 0x2c
const SPACE = 0x20

/** A cursor over a reply's bytes, to take each `_source` out as it was written. The reply must be valid JSON. */
export class RawJson {
  /** One character for each byte: a string is searched faster than a buffer. */
  private readonly units: string
  private at = 0
  private keyStart = 0
  private keyEnd = 0

  constructor(private readonly bytes: Buffer) {
    this.units = bytes.toString('latin1')
  }

  /** Steps into the object or array at the cursor. */
  enter(): void {
    this.skipSpace()
    this.at++
  }

  /** Moves to the next element of an array, or steps out of it and gives false. */
  nextElement(): boolean {
    this.skipSpace()
    const byte = this.bytes[this.at]
    if (byte === undefined) throw new SyntaxError('The reply ends early.')
    const end = closes(byte)
    if (end || byte === COMMA) this.at++
    return !end
  }

  /** Moves to the value of an object's next member, or steps out of it and gives false. */
  nextMember(): boolean {
    if (!this.nextElement()) return false
    this.keyStart = this.skip() + 1
    this.keyEnd = this.at - 1
    this.enter()
    return true
  }

  key(): string {
    return this.bytes.toString('utf8', this.keyStart, this.keyEnd)
  }

  /** Compares with an ASCII name, without making a string. */
  keyIs(name: string): boolean {
    if (this.keyEnd - this.keyStart !== name.length) return false
    for (let i = 0; i < name.length; i++) if (this.bytes[this.keyStart + i] !== name.charCodeAt(i)) return false
    return true
  }

  /** The value's own bytes. */
  raw(): Buffer {
    return this.bytes.subarray(this.skip(), this.at)
  }

  string(): string {
    return unquote(this.text())
  }

  value<T>(): T {
    return JSON.parse(this.text()) as T
  }

  /** Moves past the value, and gives its start. */
  skip(): number {
    this.skipSpace()
    const start = this.at
    this.at = endOfValue(this.units, start)
    return start
  }

  private text(): string {
    return this.bytes.toString('utf8', this.skip(), this.at)
  }

  private skipSpace(): void {
    while (this.bytes[this.at]! <= SPACE) this.at++
  }
}
