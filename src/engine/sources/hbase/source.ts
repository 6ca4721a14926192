import pMap from 'p-map'
import { MillraceError, toProblem } from '../../errors'
import type { Finding } from '../../errors/finding'
import { nameBytes, nameText } from '../../gateways/hbase/byte-text'
import { sizeOf } from '../../gateways/hbase/cell-set'
import { familiesOf, HbaseClient } from '../../gateways/hbase/client'
import { TableRows, type HbaseScan } from '../../gateways/hbase/table-rows'
import type { KeyRange, Selection, ServerInfo, Source, SourceCheck } from '../../model/source'
import {
  tableId,
  tableLabel,
  type Key,
  type Row,
  type TableRef,
  type TableSchema,
  type TableSummary,
} from '../../model/table'
import type { Rule, SourceSpecOf } from '../../model/task'
import { CellDecoder, columnsOf } from './families'
import { DEFAULT_POLL_SECONDS, DEFAULT_RECONCILE_SECONDS, PollingLog, type PolledTables } from './polling-log'
import { hbaseName, refOf } from './table-names'

const SAMPLE_KEYS = 1000
/** What a cell takes in a store file besides its row key, name and value. */
const CELL_OVERHEAD = 8

const keyBytes = (key: Key | undefined): Buffer | undefined => key && nameBytes(String(key[0]))

export class HbaseSource implements Source, PolledTables {
  readonly log: PollingLog
  readonly described = new Map<string, { table: TableRef; families?: readonly string[] }>()
  listed?: readonly string[]
  scannedAt = 0
  private readonly client: HbaseClient
  private readonly tables = new Map<string, TableRows>()
  private readonly decoders = new WeakMap<TableSchema, CellDecoder>()

  constructor(private readonly spec: SourceSpecOf<'hbase'>) {
    this.client = new HbaseClient(spec, 'source')
    this.log = new PollingLog(this.client, this, spec)
  }

  info(): Promise<ServerInfo> {
    return this.client.info()
  }

  async check({ name, follow, selections }: SourceCheck): Promise<Finding[]> {
    const { product, version } = await this.info()
    const findings: Finding[] = [{ id: 'source-version', level: 'pass', subject: name, title: `${product} ${version}` }]
    if (follow) {
      const { pollSeconds = DEFAULT_POLL_SECONDS, reconcileSeconds = DEFAULT_RECONCILE_SECONDS } = this.spec
      findings.push({
        id: 'polling-delay',
        level: 'info',
        subject: name,
        title: 'HBase is polled, so changes arrive with a delay.',
        found: `Puts are looked for every ${pollSeconds} s, and deletes and back-dated puts every ${reconcileSeconds} s.`,
      })
    }
    const readable = await pMap(
      selections,
      async (selection): Promise<Finding> => {
        const about = { id: 'table-readable', subject: tableLabel(selection.table) }
        try {
          await this.page(selection, {}, 1)
          return { ...about, level: 'pass', title: 'The table can be read.' }
        } catch (error) {
          const { message, remedy } = toProblem(error)
          return { ...about, level: 'error', title: message, remedy }
        }
      },
      { concurrency: 4 },
    )
    return [...findings, ...readable]
  }

  /** Rows are guessed from sizes alone, so that no table is read for being listed. */
  async listTables(): Promise<TableSummary[]> {
    const [names, sizes] = await Promise.all([this.client.tables(), this.client.sizes()])
    this.listed = names
    return names
      .filter((name) => !/^(hbase:|SYSTEM[.:]|millrace_runs$|MILLRACE_LEDGER$)/.test(name))
      .map((name) => ({ ...refOf(name), bytes: sizes.get(name) ?? 0, rows: (sizes.get(name) ?? 0) / 1024 }))
  }

  async describe(tables: readonly (TableRef & Pick<Rule, 'cells'>)[]): Promise<TableSchema[]> {
    const sizes = await this.client.sizes()
    const schemas = await pMap(
      tables,
      async ({ database, name, cells }): Promise<TableSchema[]> => {
        const table = { database, name }
        const descriptor = await this.client.descriptor(hbaseName(table))
        this.described.set(tableId(table), { table, families: descriptor && familiesOf(descriptor) })
        if (!descriptor) return []
        const columns = columnsOf(tableLabel(table), familiesOf(descriptor), cells)
        const size = await this.estimate(table, sizes.get(hbaseName(table)) ?? 0)
        return [{ ...table, ...size, columns, key: [columns[0]!.name], indexes: [], foreignKeys: [] }]
      },
      { concurrency: 4 },
    )
    return schemas.flat()
  }

  async split(table: TableSchema, parts: number): Promise<Key[]> {
    const starts = await this.client.regionStarts(hbaseName(table))
    const ranges = Math.min(parts, starts.length + 1)
    const cut = (i: number): Buffer => starts[Math.floor(((i + 1) * (starts.length + 1)) / ranges) - 1]!
    return Array.from({ length: Math.max(0, ranges - 1) }, (_, i) => [nameText(cut(i))])
  }

  async page(selection: Selection, range: KeyRange, limit: number): Promise<{ rows: Row[]; done: boolean }> {
    const scan = this.scanOf(selection, range)
    const table = this.rows(selection.table)
    const page = await table.page(scan, limit)
    this.scannedAt = Date.now()
    const after = page.at(-1)?.key
    const done = !after || (page.length < limit && (await table.page({ ...scan, after, only: 'keys' }, 1)).length === 0)
    const decoder = this.decoder(selection)
    return { rows: page.map((row) => decoder.rowOf(row)).filter((row) => row !== undefined), done }
  }

  async lookup(selection: Selection, columns: readonly string[], probes: readonly Key[]): Promise<Row[][]> {
    const { table } = selection
    if (columns.length !== 1 || columns[0] !== table.key[0]) {
      const remedy = `Match on ${table.key[0]}.`
      throw new MillraceError('query-failed', `${tableLabel(table)} can only be searched by its row key.`, { remedy })
    }
    const decoder = this.decoder(selection)
    const found = await this.rows(table).get(probes.map(([key]) => nameBytes(String(key ?? ''))))
    return found.map((cells) => {
      const row = cells && decoder.rowOf(cells)
      return row ? [row] : []
    })
  }

  async *stream(selection: Selection): AsyncIterable<Row[]> {
    const decoder = this.decoder(selection)
    for await (const page of this.rows(selection.table).pages(this.scanOf(selection, {}), (row) =>
      decoder.rowOf(row),
    )) {
      yield page.filter((row) => row !== undefined)
    }
  }

  async count(selection: Selection, range: KeyRange = {}): Promise<number> {
    return this.rows(selection.table).count(this.scanOf(selection, range))
  }

  async close(): Promise<void> {
    this.client.close()
  }

  rows(table: TableRef): TableRows {
    const name = hbaseName(table)
    return this.tables.get(name) ?? this.tables.set(name, new TableRows(this.client, name)).get(name)!
  }

  private decoder({ table }: Selection): CellDecoder {
    return this.decoders.get(table) ?? this.decoders.set(table, new CellDecoder(table)).get(table)!
  }

  private scanOf(selection: Selection, { after, upTo }: KeyRange): HbaseScan {
    return { after: keyBytes(after), upTo: keyBytes(upTo), columns: this.decoder(selection).columns }
  }

  /** HBase keeps no count. A small table is counted; a larger one is judged by its size and its first rows. */
  private async estimate(table: TableRef, stored: number): Promise<Pick<TableSummary, 'rows' | 'bytes'>> {
    const keys = await this.rows(table).page({ only: 'keys' }, SAMPLE_KEYS)
    const sample = keys.length > 0 ? await this.rows(table).page({}, 16) : []
    const sizes = sample.map((row) => sizeOf(row) + row.cells.length * (row.key.length + CELL_OVERHEAD))
    const each = sizes.reduce((sum, size) => sum + size, 0) / Math.max(1, sizes.length)
    const rows = keys.length < SAMPLE_KEYS ? keys.length : Math.max(SAMPLE_KEYS, Math.round(stored / each))
    return { rows, bytes: Math.round(rows * each) }
  }
}
