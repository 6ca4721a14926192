const QUOTE = 0x22
const COMMA = 0x2c
const BACKSLASH = 0x5c
const OPEN_BRACKET = 0x5b
const CLOSE_BRACKET = 0x5d
const OPEN_BRACE = 0x7b
const CLOSE_BRACE = 0x7d
const SPACE = 0x20

/**
 * A cursor over a reply's bytes, to take each `_source` out as it was written. Parsing it would round big numbers
 * and cost most of a verification's time. The reply must be valid JSON.
 */
export class RawJson {
  private at = 0
  private keyStart = 0
  private keyEnd = 0

  constructor(private readonly bytes: Buffer) {}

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
    const end = byte === CLOSE_BRACKET || byte === CLOSE_BRACE
    if (end || byte === COMMA) this.at++
    return !end
  }

  /** Moves to the value of an object's next member, or steps out of it and gives false. */
  nextMember(): boolean {
    if (!this.nextElement()) return false
    this.skipSpace()
    this.keyStart = this.at + 1
    this.skip()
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

  /** The value's own text. */
  text(): string {
    this.skipSpace()
    const start = this.at
    this.skip()
    return this.bytes.toString('utf8', start, this.at)
  }

  value<T>(): T {
    return JSON.parse(this.text()) as T
  }

  skip(): void {
    this.skipSpace()
    const { bytes } = this
    const { length } = bytes
    let at = this.at
    let depth = 0
    while (at < length) {
      const byte = bytes[at++]
      if (byte === QUOTE) {
        for (let inner = bytes[at++]; inner !== QUOTE && at < length; inner = bytes[at++]) if (inner === BACKSLASH) at++
        if (depth === 0) break
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        depth++
      } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET || byte === COMMA) {
        if (depth === 0) {
          at--
          break
        }
        if (byte !== COMMA && --depth === 0) break
      }
    }
    this.at = at
  }

  private skipSpace(): void {
    while (this.bytes[this.at]! <= SPACE) this.at++
  }
}
