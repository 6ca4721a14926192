import { isAscii } from 'node:buffer'
import iconv from 'iconv-lite'
import type { Pool } from '../sql/pool'
import { quoteName } from '../sql/quote'

export type Decoder = (buffer: Buffer, start: number, end: number) => string

const utf8: Decoder = (buffer, start, end) => buffer.toString('utf8', start, end)
const wide =
  (encoding: string): Decoder =>
  (buffer, start, end) =>
    iconv.decode(buffer.subarray(start, end), encoding, { stripBOM: false })

const UNICODE: Record<string, Decoder> = {
  utf8,
  utf8mb3: utf8,
  utf8mb4: utf8,
  ucs2: wide('utf16-be'),
  utf16: wide('utf16-be'),
  utf16le: wide('utf16-le'),
  utf32: wide('utf32-be'),
}

type Width = (first: number, second: number) => number
const doubleByte: Width = (first) => (first > 0x80 ? 2 : 1)
const shiftJis: Width = (first) => ((first > 0x80 && first < 0xa0) || first >= 0xe0 ? 2 : 1)
const eucJp: Width = (first) => (first === 0x8f ? 3 : first > 0x80 ? 2 : 1)

/** The bytes in a character, for the charsets that have more than one. */
const WIDTHS: Record<string, Width> = {
  big5: doubleByte,
  euckr: doubleByte,
  gb2312: doubleByte,
  gbk: doubleByte,
  gb18030: (first, second) => (first <= 0x80 ? 1 : second >= 0x30 && second <= 0x39 ? 4 : 2),
  sjis: shiftJis,
  cp932: shiftJis,
  ujis: eucJp,
  eucjpms: eucJp,
}

/** Their bytes below 128 are not all ASCII. */
const NOT_ASCII = new Set(['swe7', 'sjis'])
const CHARACTERS_A_QUERY = 1000

/**
 * Turns logged bytes into the text that a query gives. Servers have their own tables for the charsets that are not
 * Unicode, which differ from every library's, so each such character is asked of the server when it is first met.
 */
export class Charsets {
  private readonly known = new Map<string, Map<number, string>>()
  private readonly unknown = new Map<string, Set<number>>()
  private collations?: Map<number, string>

  constructor(private readonly pool: Pick<Pool, 'query'>) {}

  /** Some text since the last `learn` was wrong, and must be decoded again after it. */
  get mustLearn(): boolean {
    return this.unknown.size > 0
  }

  decoder(charset = 'utf8mb4'): Decoder {
    if (charset in UNICODE) return UNICODE[charset]!
    const characters = this.known.get(charset) ?? new Map<number, string>()
    this.known.set(charset, characters)
    const widthOf = WIDTHS[charset]
    const extendsAscii = !NOT_ASCII.has(charset)
    return (buffer, start, end) => {
      if (extendsAscii && isAscii(buffer.subarray(start, end))) return buffer.toString('latin1', start, end)
      const parts: string[] = []
      for (let at = start, width = 1; at < end; at += width) {
        if (widthOf) width = Math.min(widthOf(buffer[at]!, buffer[at + 1] ?? 0), end - at)
        const code = buffer.readUIntBE(at, width)
        const character = extendsAscii && code < 0x80 ? String.fromCharCode(code) : characters.get(code)
        if (character !== undefined) parts.push(character)
        else this.unknown.set(charset, (this.unknown.get(charset) ?? new Set<number>()).add(code))
      }
      return parts.join('')
    }
  }

  async learn(): Promise<void> {
    for (const [charset, wanted] of this.unknown) {
      const codes = charset in WIDTHS ? [...wanted] : Array.from({ length: 256 }, (_, byte) => byte)
      for (let i = 0; i < codes.length; i += CHARACTERS_A_QUERY) {
        const batch = codes.slice(i, i + CHARACTERS_A_QUERY)
        const list = batch.map(
          (code) => `CONVERT(CONVERT(0x${code.toString(16)} USING ${quoteName(charset)}) USING utf8mb4)`,
        )
        const [row] = await this.pool.query(`SELECT ${list.join(', ')}`)
        batch.forEach((code, n) => this.known.get(charset)!.set(code, String(row![n] || '?')))
      }
    }
    this.unknown.clear()
  }

  /** A statement, which is logged in its client's charset. */
  async statement(text: Buffer, collationId?: number): Promise<string> {
    if (collationId === undefined || isAscii(text)) return text.toString()
    this.collations ??= new Map(
      (await this.pool.query('SELECT ID, CHARACTER_SET_NAME FROM information_schema.COLLATIONS')) as [number, string][],
    )
    const charset = this.collations.get(collationId)
    const decode = this.decoder(charset === 'binary' ? undefined : charset)
    const first = decode(text, 0, text.length)
    if (!this.mustLearn) return first
    await this.learn()
    return decode(text, 0, text.length)
  }
}
