import { isUtf8 } from 'node:buffer'
import pMap from 'p-map'
import type { Reply } from '../http'
import { FIRST_PAGE_ROWS, nextPageRows } from '../page-size'
import { decodeRows, PROTOBUF, rowEncoder, sizeOf, type CellRow, type NewCell } from './cell-set'
import { familiesOf, JSON_TYPE, tablePath, type HbaseClient } from './client'

export interface HbaseScan {
  /** Keys above `after`, up to and including `upTo`. */
  after?: Buffer
  upTo?: Buffer
  /** Each is `family` or `family:qualifier`. Default: every family. */
  columns?: readonly Buffer[]
  /** Only cells stamped at or after this time. */
  since?: number
  /** `names` leaves out the values; `keys` also all but the first cell of each row. */
  only?: 'names' | 'keys'
}

const FILTERS = {
  names: { type: 'KeyOnlyFilter' },
  keys: {
    type: 'FilterList',
    op: 'MUST_PASS_ALL',
    filters: [{ type: 'FirstKeyOnlyFilter' }, { type: 'KeyOnlyFilter' }],
  },
}
/** Under what older gateways and proxies allow. */
const MAX_URL = 7000

/** A row segment that the gateway takes for a route, a prefix or a relative path. Deleting `schema` drops the table. */
const UNSAFE_KEY = /^(schema|scanner|regions|exists|\.|\.\.)$|^multiget|\*$|\p{Cc}/u

const successor = (key: Buffer): Buffer => Buffer.concat([key, Buffer.of(0)])
const plainKey = (key: Buffer): string | undefined =>
  isUtf8(key) && !UNSAFE_KEY.test(key.toString()) ? encodeURIComponent(key.toString()) : undefined

/** The rows of one table, by any key. */
export class TableRows {
  private readonly path: string
  private base64?: boolean
  /** Learnt from the last answer, for scans with values and without. */
  private readonly pageRows = { full: FIRST_PAGE_ROWS, bare: 1000 }

  constructor(
    private readonly client: HbaseClient,
    readonly table: string,
  ) {
    this.path = tablePath(table)
  }

  /**
   * The first whole rows: about a megabyte, and at most `limit`. The gateway can report an error as the end of the
   * data, so only an empty page means the end, and each page comes from a scanner of its own.
   */
  async page(scan: HbaseScan, limit = Infinity): Promise<CellRow[]> {
    if (scan.after && scan.upTo && scan.after.compare(scan.upTo) >= 0) return []
    const kind = scan.only ? 'bare' : 'full'
    const asked = Math.min(limit, this.pageRows[kind])
    const rows = await this.scanOnce(scan.after && successor(scan.after), scan, asked)
    if (rows.length === 0) await this.requireColumns(scan.columns)
    else if (rows.length === asked && asked < limit) this.pageRows[kind] = nextPageRows(asked, totalSize(rows))
    else if (totalSize(rows) > 2 ** 21) this.pageRows[kind] = nextPageRows(rows.length, totalSize(rows))
    return rows
  }

  /** Each page is mapped at once, so that its many small objects are collected young. */
  async *pages<T>(scan: HbaseScan, map: (row: CellRow) => T): AsyncGenerator<T[]> {
    let { after } = scan
    const take = (rows: CellRow[]): T[] => {
      after = rows.at(-1)?.key
      return rows.map(map)
    }
    for (;;) {
      const page = await this.page({ ...scan, after }).then(take)
      if (page.length === 0) return
      yield page
    }
  }

  async count(scan: HbaseScan): Promise<number> {
    let count = 0
    for await (const rows of this.pages({ ...scan, only: 'keys' }, () => true)) count += rows.length
    return count
  }

  /** The row of each key. With `only`, a gateway may leave the values out. */
  async get(keys: readonly Buffer[], only?: 'names'): Promise<(CellRow | undefined)[]> {
    if (keys.length === 0) return []
    const base64 = await this.takesBase64()
    const start = `${this.path}/multiget?v=1${base64 ? '&e=b64' : ''}${only ? '&filter=KeyOnlyFilter()' : ''}`
    const reads: (() => Promise<CellRow[]>)[] = []
    let query = ''
    const flush = (url = start + query): void => {
      if (query) reads.push(() => this.multiget(url))
      query = ''
    }
    for (const key of keys.filter(({ length }) => length > 0 && length < 2 ** 15)) {
      // The gateway decodes a plain key twice.
      const text = base64 ? key.toString('base64url') : plainKey(key)?.replaceAll('%', '%25')
      if (text === undefined || text.length > MAX_URL) reads.push(() => this.scanOnce(key, { upTo: key, only }, 1))
      else {
        if (query.length + text.length > MAX_URL) flush()
        query += `&row=${text}`
      }
    }
    flush()
    const rows = (await pMap(reads, (read) => read(), { concurrency: 4 })).flat()
    // Older gateways answer "no such rows" for a table that is missing or disabled. A scanner tells them apart.
    if (rows.length === 0) await this.scanOnce(undefined, { only: 'keys' }, 1)
    const found = new Map(rows.map((row) => [row.key.toString('latin1'), row]))
    return keys.map((key) => found.get(key.toString('latin1')))
  }

  /** False if the gateway refused some row, such as one with a cell over its limit. Others may have been written. */
  async put(rows: readonly Uint8Array[]): Promise<boolean> {
    const reply = await this.sendRows('', Buffer.concat(rows))
    if (reply.status === 400) return false
    if (reply.status !== 200) throw this.writeFailure(reply)
    return true
  }

  /** Puts the cell if it now holds `expected`, where the empty text stands for no cell. */
  async checkAndPut(key: Buffer, cell: NewCell, expected: string): Promise<boolean> {
    const cells = [cell, { column: cell.column, value: expected }]
    const reply = await this.sendRows('?check=put', rowEncoder()({ key, cells }))
    if (reply.status !== 200 && reply.status !== 304) throw this.writeFailure(reply)
    return reply.status === 200
  }

  /**
   * Hides the row's cells in these families that are stamped up to `timestamp`, those yet to arrive too. False, with
   * nothing sent, if this gateway cannot address the key.
   */
  async delete(key: Buffer, families: readonly string[], timestamp: number): Promise<boolean> {
    const base64 = await this.takesBase64()
    // A key's base64 can itself spell the multiget route.
    const row = base64 ? key.toString('base64url').replace(/^m(?=ultiget)/, '%6D') : plainKey(key)
    if (row === undefined) return false
    const columns = families.map((name) =>
      base64 ? Buffer.from(name).toString('base64url') : encodeURIComponent(name),
    )
    const path = `${this.path}/${row}/${columns.join(',')}/${timestamp}${base64 ? '?e=b64' : ''}`
    const reply = await this.client.send('DELETE', path)
    if (reply.status !== 200) throw this.writeFailure(reply)
    return true
  }

  private sendRows(query: string, body: Uint8Array): Promise<Reply> {
    return this.client.send('PUT', `${this.path}/row${query}`, { accept: JSON_TYPE, type: PROTOBUF, body })
  }

  private writeFailure(reply: Reply): Error {
    if (reply.status === 404) return this.client.missing(`table ${this.table}, or lacks one of its column families`)
    return this.client.failure(reply, `write to ${this.table}`)
  }

  private async multiget(url: string): Promise<CellRow[]> {
    const reply = await this.client.send('GET', url, { accept: PROTOBUF })
    if (reply.status === 200) return decodeRows(reply.body)
    if (reply.status === 404) return []
    // The reply names no cause. A scanner throws the right error for a table that is missing or disabled.
    await this.scanOnce(undefined, { only: 'keys' }, 1)
    throw this.client.failure(reply, `read rows of ${this.table}`)
  }

  /**
   * An older gateway ignores `e=b64`, and would delete the row that the base64 spells. One that knows the option
   * fails on an unknown encoding, and only then. It is asked twice, so that a passing fault is not taken for that.
   */
  private async takesBase64(): Promise<boolean> {
    if (this.base64 !== undefined) return this.base64
    const probe = `${this.path}/multiget?row=AAAA&v=1&e=`
    for (let round = 0; round < 2; round++) {
      await this.multiget(`${probe}b64`)
      const { status } = await this.client.send('GET', `${probe}unknown`, { accept: PROTOBUF })
      if (status === 200 || status === 404) return (this.base64 = false)
    }
    return (this.base64 = true)
  }

  private async scanOnce(start: Buffer | undefined, scan: Omit<HbaseScan, 'after'>, limit: number): Promise<CellRow[]> {
    const body = JSON.stringify({
      startRow: start?.toString('base64'),
      endRow: scan.upTo && successor(scan.upTo).toString('base64'),
      column: scan.columns?.map((column) => column.toString('base64')),
      startTime: scan.since,
      filter: scan.only && JSON.stringify(FILTERS[scan.only]),
      maxVersions: 1,
      caching: limit,
      cacheBlocks: false,
    })
    let reply = await this.client.send('POST', `${this.path}/scanner`, { accept: JSON_TYPE, type: JSON_TYPE, body })
    if (reply.status === 201 && reply.location) {
      // Behind a proxy, the host in the location is wrong.
      const scanner = `${this.path}/scanner/${reply.location.split('/').at(-1)}`
      reply = await this.client.send('GET', `${scanner}?n=${limit}`, { accept: PROTOBUF })
      await this.client.send('DELETE', scanner)
      if (reply.status === 200) return decodeRows(reply.body)
      if (reply.status === 204) return []
    }
    await this.requireColumns([])
    throw this.client.failure(reply, `scan ${this.table}`)
  }

  /** A scan of a family that does not exist looks like one of an empty table. */
  private async requireColumns(columns: HbaseScan['columns']): Promise<void> {
    if (!columns) return
    const descriptor = await this.client.descriptor(this.table)
    if (!descriptor) throw this.client.missing(`table ${this.table}`)
    const families = familiesOf(descriptor)
    const absent = columns.map((column) => column.toString().split(':')[0]!).find((name) => !families.includes(name))
    if (absent !== undefined) throw this.client.missing(`column family ${absent} in ${this.table}`)
  }
}

function totalSize(rows: readonly CellRow[]): number {
  return rows.reduce((sum, row) => sum + sizeOf(row), 0)
}
