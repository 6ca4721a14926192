import { readFile, stat } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { MillraceError } from '../../errors'
import type { TableRef } from '../../model/table'
import { isSystemError } from '../../net'
import { parseEvent } from './canal'
import { notHeld, type TidbPosition, timeOf, type Tso } from './position'
import type { Relay } from './relay'
import type { Sink } from './sink'
import { linesOf, list, schemaFiles, seek, seriesOf } from './storage-layout'

const POLL_MS = 250
/** A version's or a day's folder is no longer listed once it has had a successor for this long. */
const SETTLE_MS = 15 * 60_000

interface TableProgress {
  /** The next file of each series. */
  next: Map<string, number>
  /** When each folder was first seen to have a successor. */
  superseded: Map<string, number>
}

/** The folder of a storage sink. Its `metadata` file is the watermark: every commit below it is in the files. */
export class StorageSink implements Sink {
  readonly label: string
  readonly uri: string
  private readonly root: string

  constructor(directory: string) {
    this.root = resolve(directory)
    this.label = `the folder ${this.root}`
    this.uri = pathToFileURL(this.root).href
  }

  read(from: TidbPosition, relay: Relay, promised: boolean, signal: AbortSignal): Promise<void> {
    return this.explained(async () => {
      const tables = new Map<string, TableProgress>()
      const announced = new Set<string>()
      let proven = promised || (await this.checkpoint()) !== undefined
      if (!promised && (await this.bornAfter(from.tso))) throw this.lost(from.tso)
      for (let last: Tso | undefined; !signal.aborted; await sleep(POLL_MS, undefined, { signal })) {
        // Read before the listing, so that the listing has all that it promises.
        const checkpoint = await this.checkpoint()
        if (checkpoint !== undefined && checkpoint !== last) {
          if (!proven && checkpoint > from.tso) throw this.lost(from.tso)
          proven = true
          for (const table of await this.tables()) await this.relayTable(table, tables, announced, relay, signal)
          if (signal.aborted) return
          last = checkpoint
          relay.heard()
        }
        relay.requireProgress(this.label)
        if (proven) await relay.commit(checkpoint)
      }
    })
  }

  holds(tso: Tso, promised: boolean): Promise<boolean> {
    return this.explained(async () => {
      if (!promised && ((await this.checkpoint()) === undefined || (await this.bornAfter(tso)))) return false
      for (const { database, name } of await this.tables()) {
        for (const series of name ? await seriesOf(join(this.root, database, name), () => false) : []) {
          if ((await seek(series, tso)) === undefined) return false
        }
      }
      return true
    })
  }

  examine(): ReturnType<Sink['examine']> {
    return this.explained(async () => {
      if (!(await stat(this.root).catch(() => undefined))?.isDirectory()) return 'absent'
      return (await this.checkpoint()) === undefined ? 'empty' : 'ready'
    })
  }

  /** A database comes as a table without a name, for its own DDL. */
  private async tables(): Promise<TableRef[]> {
    const tables: TableRef[] = []
    for (const database of (await list(this.root)).folders) {
      for (const name of ['', ...(await list(join(this.root, database))).folders]) tables.push({ database, name })
    }
    return tables
  }

  private async relayTable(
    table: TableRef,
    tables: Map<string, TableProgress>,
    announced: Set<string>,
    relay: Relay,
    signal: AbortSignal,
  ): Promise<void> {
    const folder = join(this.root, table.database, table.name)
    for (const { version, path } of await schemaFiles(folder)) {
      if (version <= relay.tso || announced.has(path) || signal.aborted) continue
      const { Query: sql } = JSON.parse(await readFile(path, 'utf8')) as { Query?: string }
      announced.add(path)
      // TiCDC also writes one, without a statement, whenever it takes a table on.
      if (sql) await relay.schemaChanged(table, sql)
    }
    if (!table.name || !relay.wants(table)) return void tables.delete(folder)

    const { next, superseded }: TableProgress = tables.get(folder) ?? { next: new Map(), superseded: new Map() }
    tables.set(folder, { next, superseded })
    const now = performance.now()
    const settled = (folder: string): boolean => {
      const since = superseded.get(folder) ?? now
      if (since === -Infinity) return true
      // It is listed one last time, since this reader may have been held up meanwhile.
      superseded.set(folder, now - since > SETTLE_MS ? -Infinity : since)
      return false
    }
    for (const series of await seriesOf(folder, settled)) {
      let expected = next.get(series.key) ?? (await seek(series, relay.tso))
      for (const { number, path } of series.files) {
        if (expected !== undefined && number < expected) continue
        if (number !== expected) throw this.lost(relay.tso)
        for await (const line of linesOf(path)) {
          if (signal.aborted) return
          const { message, tso, watermark } = parseEvent(line, `The file ${path}`)
          const pause = watermark ? undefined : relay.take(message, tso, series.stream, line.length)
          if (pause) await pause
        }
        next.set(series.key, (expected = number + 1))
      }
    }
  }

  private async checkpoint(): Promise<Tso | undefined> {
    const text = await readFile(join(this.root, 'metadata'), 'utf8').catch((error: NodeJS.ErrnoException) =>
      error.code === 'ENOENT' ? '' : Promise.reject(error),
    )
    const [, digits] = /"checkpoint-ts"\s*:\s*(\d+)\s*[,}]/.exec(text) ?? []
    return digits ? BigInt(digits) : undefined
  }

  /** A file system that keeps no time of birth gives 0, or the time of the last change. */
  private async bornAfter(tso: Tso): Promise<boolean> {
    const { birthtimeMs, ctimeMs } = await stat(this.root)
    return birthtimeMs !== ctimeMs && birthtimeMs > timeOf(tso) + 1
  }

  private lost(tso: Tso): MillraceError {
    return notHeld(`The folder ${this.root}`, tso)
  }

  private async explained<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work()
    } catch (cause) {
      // A file that is still being written may not parse yet.
      if (!isSystemError(cause) && !(cause instanceof SyntaxError)) throw cause
      const remedy = 'Check that the folder is mounted here, and that this user may read it.'
      throw new MillraceError('source-failed', `Reading ${this.label} failed: ${(cause as Error).message}`, {
        cause,
        remedy,
      })
    }
  }
}
