import type { IndexUnderCheck } from './index-under-check'
import { digestOf } from './spill'

const KEPT_BYTES = 8 << 20
const PART_BYTES = 2 << 20
const PART = { first: 8, most: 500 }

/** What an index held at one look. Past a few megabytes it keeps digests, and reads a document again if need be. */
export class Found {
  private readonly digests = new Map<string, string>()
  private readonly kept = new Map<string, string>()

  private constructor(private readonly subject: IndexUnderCheck) {}

  static async read(subject: IndexUnderCheck, ids: readonly string[]): Promise<Found> {
    const found = new Found(subject)
    let bytes = 0
    for await (const [id, body] of found.fetch(ids)) if ((bytes += body.length) <= KEPT_BYTES) found.kept.set(id, body)
    return found
  }

  /** Undefined where there is no document. */
  digest(id: string): string | undefined {
    return this.digests.get(id)
  }

  /** Of those that exist, in any order. One that has changed since the look gets its new digest. */
  async *bodies(ids: readonly string[]): AsyncIterable<[id: string, body: string]> {
    for (const id of ids) if (this.kept.has(id)) yield [id, this.kept.get(id)!]
    yield* this.fetch(ids.filter((id) => this.digests.has(id) && !this.kept.has(id)))
  }

  private async *fetch(ids: readonly string[]): AsyncIterable<[id: string, body: string]> {
    for (let at = 0, size = PART.first; at < ids.length;) {
      const part = ids.slice(at, (at += size))
      let largest = 1
      for (const [place, body] of (await this.subject.stored(part)).entries()) {
        const id = part[place]!
        if (body === undefined) this.digests.delete(id)
        if (body === undefined) continue
        largest = Math.max(largest, body.length)
        this.digests.set(id, digestOf(body))
        yield [id, body]
      }
      size = Math.max(1, Math.min(PART.most, size * 4, Math.floor(PART_BYTES / largest)))
    }
  }
}
