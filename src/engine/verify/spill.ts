import { hash } from 'node:crypto'
import { appendFileSync, mkdirSync, readFileSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { fnv } from '../documents/hash'

const DIGEST_LENGTH = 16
/** Of all buckets together. */
const BUFFERED_BYTES = 1 << 20
const LEAST_BUFFER = 2048
const NEEDS_ESCAPE = /[\t\n\\\ud800-\udfff]/

export function digestOf(body: string | Uint8Array): string {
  return hash('sha1', body, 'base64').slice(0, DIGEST_LENGTH)
}

/** A slice of a string keeps the whole of it in memory, be that a bucket or a document. */
export function detach<Value>(value: Value): Value {
  return structuredClone(value)
}

export function bucketOf(id: string, buckets: number): number {
  return (fnv(id) >>> 8) % buckets
}

export function escape(text: string): string {
  return NEEDS_ESCAPE.test(text) ? `\\${JSON.stringify(text)}` : text
}

export function unescape(text: string): string {
  return text.startsWith('\\') ? (JSON.parse(text.slice(1)) as string) : text
}

/** One side's documents as lines on disk, in buckets by id, so that two sides can be joined a bucket at a time. */
export class Spill {
  private readonly buffers: Buffer[]
  private readonly filled: number[]

  /** `sizes` are the bytes of each bucket to keep from an earlier attempt; it is kept up to date by `flush`. */
  constructor(
    private readonly folder: string,
    readonly sizes: number[],
  ) {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    this.buffers = sizes.map(() =>
      Buffer.allocUnsafe(Math.max(LEAST_BUFFER, Math.floor(BUFFERED_BYTES / sizes.length))),
    )
    this.filled = sizes.map(() => 0)
    sizes.forEach((size, bucket) => {
      appendFileSync(this.file(bucket), '')
      truncateSync(this.file(bucket), size)
    })
  }

  /** `rest` is free of line breaks. */
  add(id: string, rest: string): void {
    const line = `${escape(id)}\t${rest}\n`
    const bucket = bucketOf(id, this.buffers.length)
    const buffer = this.buffers[bucket]!
    const most = line.length * 3
    if (this.filled[bucket]! + most > buffer.length) this.empty(bucket)
    if (most > buffer.length) this.append(bucket, Buffer.from(line))
    else this.filled[bucket]! += buffer.write(line, this.filled[bucket]!)
  }

  flush(): void {
    for (const bucket of this.buffers.keys()) this.empty(bucket)
  }

  /** Calls `visit` with each line's id, still escaped, and the rest. */
  read(bucket: number, visit: (id: string, rest: string) => void): void {
    const text = readFileSync(this.file(bucket), 'utf8')
    for (let start = 0; start < text.length;) {
      const tab = text.indexOf('\t', start)
      const end = text.indexOf('\n', tab)
      visit(text.slice(start, tab), text.slice(tab + 1, end))
      start = end + 1
    }
  }

  private empty(bucket: number): void {
    if (this.filled[bucket]) this.append(bucket, this.buffers[bucket]!.subarray(0, this.filled[bucket]))
    this.filled[bucket] = 0
  }

  private append(bucket: number, bytes: Buffer): void {
    appendFileSync(this.file(bucket), bytes)
    this.sizes[bucket]! += bytes.length
  }

  private file(bucket: number): string {
    return join(this.folder, String(bucket))
  }
}
