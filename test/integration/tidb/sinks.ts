import { mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { stringify } from 'lossless-json'
import type { Committed } from './stand-in'

const BLANK = {
  id: 0,
  database: '',
  table: '',
  pkNames: null,
  isDdl: false,
  sql: '',
  sqlType: null,
  mysqlType: null,
  data: null,
  old: null,
}

export function canalJson({ tso, database, table, members }: Committed): string {
  return stringify({ ...BLANK, database, table, es: tso >> 18n, ts: Date.now(), ...members, _tidb: { commitTs: tso } })!
}

export function watermarkJson(tso: bigint): string {
  return stringify({ ...BLANK, type: 'TIDB_WATERMARK', es: tso >> 18n, ts: Date.now(), _tidb: { watermarkTs: tso } })!
}

/** Writes events as TiCDC does, then says that every commit below `watermark` has been written. */
export interface SinkWriter {
  write(events: Committed[], watermark: bigint): Promise<void> | void
  close?(): Promise<void>
}

export class StorageWriter implements SinkWriter {
  private readonly versions = new Map<string, bigint>()

  constructor(private readonly root: string) {}

  write(events: Committed[], watermark: bigint): void {
    const files = new Map<string, string[]>()
    for (const event of events) {
      const table = join(event.database, event.table)
      if (event.members.isDdl || !this.versions.has(table)) {
        const version = event.members.isDdl ? event.tso : event.tso - 1n
        this.versions.set(table, version)
        const schema = {
          Table: event.table,
          Schema: event.database,
          Version: 1,
          TableVersion: version,
          Query: event.members.sql ?? '',
        }
        this.put(join(table, 'meta', `schema_${version}_0000000001.json`), stringify(schema)!)
      }
      if (event.members.isDdl) continue
      const folder = join(table, String(this.versions.get(table)), new Date().toISOString().slice(0, 10))
      if (!files.get(folder)?.push(canalJson(event))) files.set(folder, [canalJson(event)])
    }
    for (const [folder, lines] of files) this.append(folder, lines)
    this.checkpoint(watermark)
  }

  /** Adds the next data file of a folder, and gives its path. */
  append(folder: string, lines: string[]): string {
    mkdirSync(join(this.root, folder, 'meta'), { recursive: true })
    const last = readdirSync(join(this.root, folder))
      .filter((name) => name.startsWith('CDC'))
      .sort()
      .at(-1)
    const name = `CDC${String(Number(last?.slice(3, -5) ?? 0) + 1).padStart(20, '0')}.json`
    this.put(join(folder, 'meta', 'CDC.index'), `${name}\n`)
    return this.put(join(folder, name), lines.map((line) => `${line}\r\n`).join(''))
  }

  checkpoint(tso: bigint): void {
    this.put('metadata', `{"checkpoint-ts":${tso}}`)
  }

  put(name: string, text: string): string {
    const path = join(this.root, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(`${path}.tmp`, text)
    renameSync(`${path}.tmp`, path)
    return path
  }
}

/** DDL goes to partition 0, a table's rows to one partition, and watermarks to all. */
export async function kafkaWriter(
  brokers: string[],
  topic: string,
  partitions = 3,
): Promise<
  SinkWriter & {
    send(records: [partition: number, text: string][], time?: number): Promise<void>
    close(): Promise<void>
  }
> {
  const { Admin, Producer } = await import('@platformatic/kafka')
  const options = { clientId: 'ticdc', bootstrapBrokers: brokers, timeout: 60_000, retries: 20, retryDelay: 250 }
  const admin = new Admin(options)
  if (!(await admin.listTopics()).includes(topic))
    await admin.createTopics({ topics: [topic], partitions, replicas: 1 })
  await admin.close()
  const producer = new Producer(options)
  const send = async (records: [number, string][], time = Date.now()): Promise<void> => {
    for (let at = 0; at < records.length; at += 500) {
      const messages = records
        .slice(at, at + 500)
        .map(([partition, text]) => ({ topic, partition, value: Buffer.from(text), timestamp: BigInt(time) }))
      await producer.send({ messages, compression: 'gzip' })
    }
  }
  return {
    send,
    write: (events, watermark) =>
      send([
        ...events.map((event): [number, string] => [
          event.members.isDdl ? 0 : event.table.length % partitions,
          canalJson(event),
        ]),
        ...Array.from({ length: partitions }, (_, partition): [number, string] => [
          partition,
          watermarkJson(watermark),
        ]),
      ]),
    close: () => producer.close(),
  }
}
