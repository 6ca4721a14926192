import { quote } from './json-text'

/** Longer text is set aside whole: the built-ins that then handle it are slow to start, but quicker by the character. */
const SHORT = 256
/** The units that each printer has. */
const ROOM = 1 << 12
const ZERO = 0x30
const QUOTE = 0x22
const BACKSLASH = 0x5c
/** The units that JSON may escape. That includes half of a pair, if it stands alone. */
const SPECIAL = new Uint8Array(1 << 16).fill(1, 0, 0x20).fill(1, 0xd800, 0xe000)
SPECIAL[QUOTE] = SPECIAL[BACKSLASH] = 1

/** V8 writes faster to one constant array than to one for each printer. */
const units = new Uint16Array(2 * ROOM)
const bytes = Buffer.from(units.buffer)

/** Short text in the form that is quickest to print. */
export function unitsOf(text: string): Uint16Array {
  return Uint16Array.from({ length: text.length }, (_, at) => text.charCodeAt(at))
}

/**
 * Makes one flat string of many small pieces. Every cell of every row goes through it. Joining strings instead is
 * slower, and leaves several times the text as garbage.
 */
class Printer {
  private end = 0
  /** What comes before the units. */
  private parts: string[] | undefined = undefined

  constructor(private readonly start: number) {}

  /** Starts a new text, even if the last one failed half-way. */
  begin(): this {
    this.end = this.start
    this.parts = undefined
    return this
  }

  raw(text: string, start = 0, end = text.length): this {
    if (end - start > SHORT) return this.aside(text.slice(start, end))
    let at = this.room(end - start)
    for (let i = start; i < end; i++) units[at++] = text.charCodeAt(i)
    return this.until(at)
  }

  /** Takes the result of `unitsOf`. */
  fixed(text: Uint16Array): this {
    if (text.length > SHORT) return this.aside(Buffer.from(text.buffer).toString('utf16le'))
    let at = this.room(text.length)
    for (let i = 0; i < text.length; i++) units[at++] = text[i]!
    return this.until(at)
  }

  /** A whole number from 0 to 2³¹ − 1, with zeros in front up to `least` digits. */
  digits(value: number, least = 1): this {
    let count = 1
    for (let power = 10; power <= value; power *= 10) count++
    count = Math.max(count, least)
    const start = this.room(count)
    for (let at = start + count - 1, rest = value | 0; at >= start; at--, rest = (rest / 10) | 0) {
      units[at] = ZERO + (rest % 10)
    }
    return this.until(start + count)
  }

  number(value: number): this {
    if (value >= 0 && (value | 0) === value) return this.digits(value)
    // The same text, but without V8's cache of printed numbers, which keeps each until a full collection.
    return this.raw(Number.isFinite(value) ? JSON.stringify(value) : `${value}`)
  }

  /** The same as `raw(quote(text))`. */
  quoted(text: string): this {
    if (text.length > SHORT) return this.aside(quote(text))
    let at = this.room(text.length * 2 + 2)
    units[at++] = QUOTE
    for (let i = 0, { length } = text; i < length; i++) {
      const code = text.charCodeAt(i)
      if (SPECIAL[code] !== 0) {
        if (code !== QUOTE && code !== BACKSLASH) return this.raw(JSON.stringify(text))
        units[at++] = BACKSLASH
      }
      units[at++] = code
    }
    units[at++] = QUOTE
    return this.until(at)
  }

  /** The same for UTF-8. */
  quotedBytes(source: Buffer, start: number, end: number): this {
    if (end - start > SHORT) return this.quoted(source.toString('utf8', start, end))
    let at = this.room(end - start + 2)
    units[at++] = QUOTE
    for (let i = start; i < end; i++) {
      const byte = source[i]!
      if (byte > 0x7f || SPECIAL[byte] !== 0) return this.quoted(source.toString('utf8', start, end))
      units[at++] = byte
    }
    units[at++] = QUOTE
    return this.until(at)
  }

  /** Ends the text. It takes a byte a character if it can. */
  text(): string {
    const { parts } = this
    const last = this.printed()
    this.begin()
    return parts ? [...parts, last].join('') : last
  }

  private printed(): string {
    return bytes.toString('utf16le', this.start * 2, this.end * 2)
  }

  /** Gives where so many units can go. */
  private room(count: number): number {
    if (this.end + count > this.start + ROOM) this.aside('')
    return this.end
  }

  private until(end: number): this {
    this.end = end
    return this
  }

  private aside(text: string): this {
    ;(this.parts ??= []).push(this.printed(), text)
    return this.until(this.start)
  }
}

/** Writes a value as JSON text. */
export interface Encoder<Value = string | number> {
  (value: Value): string
  /** The same into a document, with no string in between. */
  print?(out: Printer, value: Value): Printer
}

export type { Printer }

/** Two, since a cell may be printed by itself while its document is. */
export const documentPrinter = new Printer(0)
export const cellPrinter = new Printer(ROOM)

/** What prints the same as an encoder. */
export function printOf<Value>(encode: Encoder<Value>): NonNullable<Encoder<Value>['print']> {
  return encode.print ?? ((out, value) => out.raw(encode(value)))
}

/** An encoder, from what prints the same. */
export function printing<Value>(print: (out: Printer, value: Value) => Printer): Encoder<Value> {
  return Object.assign((value: Value) => print(cellPrinter.begin(), value).text(), { print })
}
