import { LARGE_BYTES } from '../../util/garbage'

const QUOTE = 0x22
const BACKSLASH = 0x5c
/** The reply, its `hits`, their array, and one hit. */
const HIT_DEPTH = 4
const BEFORE_SOURCE = /"_source"\s*:\s*$/
/** A page aims at a quarter of this. Up to here it is quicker to gather it whole. */
const WHOLE_BYTES = 8 << 20
/** The most that a search server can hold of one document. */
const LARGEST_SOURCE = 2 ** 31

type Reduce = (source: Buffer) => string

/**
 * Reads a search's reply without holding all of its documents at once: a page has a fixed number of them, however large
 * they turn out. Gives JSON in which each `_source` may be a stand-in, and the function that reduces either.
 */
export async function readReduced(
  body: AsyncIterable<Buffer>,
  reduce: Reduce,
): Promise<{ json: Buffer; reduce: Reduce }> {
  const chunks: Buffer[] = []
  let bytes = 0
  let sieve: SourceReducer | undefined
  for await (const chunk of body) {
    chunks.push(chunk)
    if ((bytes += chunk.length) <= WHOLE_BYTES) continue
    sieve ??= new SourceReducer(reduce)
    for (const one of chunks.splice(0)) sieve.take(one)
  }
  if (!sieve) return { json: Buffer.concat(chunks), reduce }
  const { rest, reduced } = sieve
  return { json: Buffer.from(rest.join(''), 'latin1'), reduce: (standIn) => reduced[Number(String(standIn))]! }
}

/** Reduces each `_source` as soon as it has arrived, and keeps the JSON around them, with a number in its place. */
class SourceReducer {
  readonly reduced: string[] = []
  /** One character for each byte. */
  readonly rest: string[] = []
  /** It grows in place, and gives its memory back at once when it shrinks. */
  private readonly room = new ArrayBuffer(LARGE_BYTES, { maxByteLength: LARGEST_SOURCE })
  /** Of the `_source` that is arriving, if one is. */
  private length?: number
  private depth = 0
  private quoted = false
  private escaped = false

  constructor(private readonly reduce: Reduce) {}

  take(chunk: Buffer): void {
    let { depth, quoted, escaped } = this
    let from = 0
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at]!
      if (escaped) escaped = false
      else if (byte === QUOTE) quoted = !quoted
      else if (quoted) escaped = byte === BACKSLASH
      else if (byte === 0x7b || byte === 0x5b) {
        if (depth++ === HIT_DEPTH) this.open(chunk.subarray(from, (from = at)))
      } else if (byte === 0x7d || byte === 0x5d) {
        if (--depth === HIT_DEPTH && this.length !== undefined) this.close(chunk.subarray(from, (from = at + 1)))
      }
    }
    if (this.length !== undefined) this.append(chunk.subarray(from))
    else this.rest.push(chunk.toString('latin1', from))
    Object.assign(this, { depth, quoted, escaped })
  }

  private open(before: Buffer): void {
    this.rest.push(before.toString('latin1'))
    // The key may have come a byte at a time.
    if (BEFORE_SOURCE.test(this.rest.slice(-16).join('').slice(-32))) this.length = 0
  }

  private append(part: Buffer): void {
    const { room, length = 0 } = this
    this.length = length + part.length
    if (this.length > room.byteLength) room.resize(this.length + LARGE_BYTES)
    new Uint8Array(room).set(part, length)
  }

  private close(last: Buffer): void {
    this.append(last)
    this.rest.push(String(this.reduced.push(this.reduce(Buffer.from(this.room, 0, this.length))) - 1))
    this.length = undefined
    this.room.resize(LARGE_BYTES)
  }
}
