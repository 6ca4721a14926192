import { GtidSet } from 'zongji'
import { ByteReader } from './byte-reader'
import { EVENT, HEADER, typeOf } from './events'

/** The GTIDs of the transactions that have passed. */
export interface Gtids {
  /** Takes a transaction's GTID event. */
  add(event: Buffer): void
  toString(): string
}

export function gtidsFrom(text: string, mariadb: boolean): Gtids {
  return mariadb ? new MariadbGtids(text) : new MysqlGtids(text)
}

/** Whether `gtids` holds every transaction of `others`. MySQL's sets keep their holes. */
export function covers(gtids: string, others: string): boolean {
  if (!gtids || !others) return !others
  if (isMysqlSet(gtids) !== isMysqlSet(others)) return false
  if (isMysqlSet(gtids)) return normalSet(`${gtids},${others}`) === normalSet(gtids)
  const last = domainsOf(gtids)
  const sequenceOf = (gtid = '--'): bigint => BigInt(gtid.split('-')[2]!)
  return [...domainsOf(others)].every(([domain, gtid]) => sequenceOf(last.get(domain)) >= sequenceOf(gtid))
}

export function isMysqlSet(gtids: string): boolean {
  return gtids.includes(':')
}

/** Throws if the text is not one of MySQL's GTID sets. */
export function normalSet(text: string): string {
  return GtidSet.parse(text).toString()
}

function domainsOf(text: string): Map<number, string> {
  return new Map(text.match(/\d+-\d+-\d+/g)?.map((gtid) => [parseInt(gtid), gtid]))
}

export function formatUuid(bytes: Buffer): string {
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

/** The last GTID of each replication domain. */
class MariadbGtids implements Gtids {
  private readonly domains: Map<number, string | Buffer>

  constructor(text: string) {
    this.domains = domainsOf(text)
  }

  add(event: Buffer): void {
    this.domains.set(event.readUInt32LE(HEADER + 8), event)
  }

  toString(): string {
    for (const [domain, last] of this.domains) {
      if (typeof last === 'string') continue
      this.domains.set(domain, `${domain}-${last.readUInt32LE(5)}-${last.readBigUInt64LE(HEADER)}`)
    }
    return [...this.domains.values()].join(',')
  }
}

/** Consecutive transactions of one server are counted as a run, and join the set only when its text is needed. */
class MysqlGtids implements Gtids {
  private run?: { uuid: Buffer; first: bigint; last: bigint }

  constructor(private text: string) {}

  add(event: Buffer): void {
    if (typeOf(event) === EVENT.taggedGtid) return this.join(taggedGtidOf(event))
    if (typeOf(event) !== EVENT.gtid) return
    const number = event.readBigUInt64LE(HEADER + 17)
    if (this.run?.last === number - 1n && this.run.uuid.compare(event, HEADER + 1, HEADER + 17) === 0) {
      this.run.last = number
    } else {
      this.endRun()
      this.run = { uuid: Buffer.from(event.subarray(HEADER + 1, HEADER + 17)), first: number, last: number }
    }
  }

  toString(): string {
    this.endRun()
    return this.text
  }

  private endRun(): void {
    if (this.run) this.join(`${formatUuid(this.run.uuid)}:${this.run.first}-${this.run.last}`)
    this.run = undefined
  }

  private join(gtids: string): void {
    this.text = normalSet(this.text ? `${this.text},${gtids}` : gtids)
  }
}

/** MySQL 8.3's `uuid:tag:number`. The body is three integers, then fields that each follow their id. */
function taggedGtidOf(event: Buffer): string {
  const cursor = new ByteReader(event, HEADER)
  // The low one bits of the first byte count the bytes that follow it.
  const varint = (): bigint => {
    const first = event[cursor.at]!
    const more = 31 - Math.clz32(~first & (first + 1))
    const value = cursor.bytes(1 + more).reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n)
    return value >> BigInt(Math.min(more + 1, 8))
  }
  const field = <T>(read: () => T): T => (varint(), read())
  for (let i = 0; i < 3; i++) varint()
  field(varint)
  const uuid = field(() => Buffer.from(Array.from({ length: 16 }, () => Number(varint()))))
  const number = field(varint) >> 1n
  return `${formatUuid(uuid)}:${field(() => cursor.text(Number(varint())))}:${number}`
}
