import { fnv } from '../../documents/hash'

/** A Bloom filter of 8 MB. After ten million ids, one new id in twenty is taken for a known one and costs a read. */
const BITS = 2 ** 26
const PROBES = 3

/** What one target has sent to HBase, across its tables. */
export class WriteHistory {
  private sent?: Uint8Array
  /** When the last unanswered request for a row can no longer land, by table and id. Oldest first. */
  private readonly doubts = new Map<string, number>()

  /** Notes that the id is being sent. False only if it never was before. */
  noteSent(table: string, id: string): boolean {
    const sent = (this.sent ??= new Uint8Array(BITS / 8))
    let hash = fnv(id, fnv(table))
    let known = true
    for (let probe = 0; probe < PROBES; probe++) {
      hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) + 1
      const [at, mask] = [(hash >>> 9) & (BITS / 8 - 1), 1 << ((hash >>> 6) & 7)]
      known &&= (sent[at]! & mask) !== 0
      sent[at] = sent[at]! | mask
    }
    return known
  }

  noteUnanswered(table: string, ids: readonly string[], lateWriteSeconds = 120): void {
    for (const id of ids) {
      this.doubts.delete(`${table} ${id}`)
      this.doubts.set(`${table} ${id}`, performance.now() + lateWriteSeconds * 1000)
    }
  }

  inDoubt(table: string, id: string): boolean {
    if (this.doubts.size === 0) return false
    for (const [row, until] of this.doubts) {
      if (until > performance.now()) break
      this.doubts.delete(row)
    }
    return this.doubts.has(`${table} ${id}`)
  }
}
