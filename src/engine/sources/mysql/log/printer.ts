const USUAL_BYTES = 1 << 12
const ZERO = 0x30
const QUOTE = 0x22
/** By byte, what stands for it in a JSON string, if it cannot stand for itself. */
const ESCAPES = Array.from({ length: 256 }, (_, byte) => {
  const escape = JSON.stringify(String.fromCharCode(byte)).slice(1, -1)
  return escape.length > 1 ? escape : undefined
})

/** Prints a cell's text as UTF-8, and makes one string of it. Joining small strings leaves ten times the garbage. */
class Printer {
  private buffer = Buffer.allocUnsafeSlow(USUAL_BYTES)
  private length = 0

  /** Drops what a cell that failed has left. */
  begin(): this {
    this.length = 0
    if (this.buffer.length > USUAL_BYTES) this.buffer = Buffer.allocUnsafeSlow(USUAL_BYTES)
    return this
  }

  ascii(text: string): this {
    const start = this.extend(text.length)
    const { buffer } = this
    for (let i = 0; i < text.length; i++) buffer[start + i] = text.charCodeAt(i)
    return this
  }

  /** A whole number from 0 to 2³¹ − 1, with zeros in front up to `least` digits. */
  digits(value: number, least = 1): this {
    let count = 1
    for (let power = 10; power <= value; power *= 10) count++
    const start = this.extend(Math.max(count, least))
    const { buffer } = this
    for (let at = this.length - 1, rest = value | 0; at >= start; at--, rest = (rest / 10) | 0) {
      buffer[at] = ZERO + (rest % 10)
    }
    return this
  }

  /** UTF-8 text as a JSON string. */
  quoted(source: Buffer, start: number, end: number): this {
    let at = this.extend(end - start + 2)
    let { buffer } = this
    buffer[at++] = QUOTE
    for (let i = start; i < end; i++) {
      const byte = source[i]!
      const escape = ESCAPES[byte]
      if (escape === undefined) buffer[at++] = byte
      else {
        this.extend(escape.length - 1)
        buffer = this.buffer
        for (let n = 0; n < escape.length; n++) buffer[at++] = escape.charCodeAt(n)
      }
    }
    buffer[at] = QUOTE
    return this
  }

  text(): string {
    return this.buffer.toString('utf8', 0, this.length)
  }

  /** Makes room for more bytes, and gives their start. */
  private extend(bytes: number): number {
    const start = this.length
    if ((this.length += bytes) > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * this.length)
    return start
  }
}

export type { Printer }

const shared = new Printer()

/** An empty printer. Take its text before asking again. */
export function printer(): Printer {
  return shared.begin()
}
