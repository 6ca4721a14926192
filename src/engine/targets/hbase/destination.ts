import { isUtf8 } from 'node:buffer'
import pMap from 'p-map'
import { problem, type Problem } from '../../errors'
import { escapeBytes, unescapeBytes } from '../../gateways/hbase/byte-text'
import {
  familyOf,
  rowEncoder,
  type HbaseCell,
  type CellRow,
  type NewCell,
  type NewRow,
} from '../../gateways/hbase/cell-set'
import type { TableRows } from '../../gateways/hbase/table-rows'
import type { IndexSpec, ScanOptions, Stored, WriteFailure } from '../../model/target'
import type { MetadataStore } from '../tabular/records'
import { encodeEach, RefusedDocument, sendIsolating, storedOrSame, type NumberedWrite } from '../tabular/refusals'
import type { Access, TableDestination } from '../tabular/tabular-target'
import { Layout } from './layout'
import type { WriteHistory } from './write-history'

/** A write, encoded at once: its cells would otherwise be kept for as long as the request takes. */
interface Mutation extends Omit<NumberedWrite, 'destination'> {
  /** Absent for a delete. */
  row?: Uint8Array
  /** The row holds cells that the put does not replace, or a request that would add some may still land. */
  erase: boolean
}

/** Starts the id of another writer's row whose key is not text. No document's id holds a lone surrogate. */
const FOREIGN = '\udc00'
const idOf = (key: Buffer): string => (isUtf8(key) ? key.toString() : FOREIGN + escapeBytes(key))
const keyOf = (id: string): Buffer => (id.startsWith(FOREIGN) ? unescapeBytes(id.slice(1)) : Buffer.from(id))

export const DELETES_AT_ONCE = 8

export const UNADDRESSABLE = problem(
  'document-refused',
  'This gateway is too old to delete cells of this row: it would read the key as a command or a pattern.',
  'Upgrade the gateway to HBase 2.4.18, 2.5.7, 2.6 or later, or choose another row key.',
)

/**
 * A table of documents. Versions are cell timestamps, so an older write never replaces a newer one.
 *
 * A put only adds cells, and the gateway deletes one row a request. So rows are read first, in bulk, and only those
 * with a leftover cell get a delete, stamped just below the put. A load into an empty table skips the read too.
 */
export class HbaseDestination implements TableDestination {
  readonly name: string
  readonly identity: string
  readonly owned: boolean
  private readonly families: string[]
  private readonly columns: Buffer[]
  private readonly layout: Layout

  constructor(
    private readonly index: IndexSpec,
    private readonly rows: TableRows,
    access: Access,
    readonly empty: boolean,
    private readonly past: { history: WriteHistory; metadata: MetadataStore },
  ) {
    this.name = index.name
    this.identity = access.identity
    this.owned = access.owned
    this.families = access.parts
    this.columns = access.parts.map((family) => Buffer.from(family))
    this.layout = new Layout(index, access.parts)
  }

  async refresh(): Promise<void> {}

  count(): Promise<number> {
    return this.rows.count({ columns: this.columns })
  }

  scan({ idsOnly, reduce = String }: ScanOptions = {}): AsyncIterable<Stored[]> {
    return this.rows.pages({ columns: this.columns, only: idsOnly ? 'keys' : undefined }, ({ key, cells }) => ({
      id: idOf(key),
      body: idsOnly ? '' : reduce(this.layout.bodyOf(cells)),
    }))
  }

  async get(ids: readonly string[]): Promise<(string | undefined)[]> {
    return (await this.rows.get(ids.map(keyOf))).map((row) => {
      const cells = this.ownCells(row)
      return cells.length > 0 ? this.layout.bodyOf(cells) : undefined
    })
  }

  asStored(body: string): string {
    return storedOrSame(body, () => this.layout.storedAs(body))
  }

  async write(writes: readonly NumberedWrite[], version: number): Promise<WriteFailure[]> {
    const failures: WriteFailure[] = []
    const encode = rowEncoder(version)
    const wanted = encodeEach(writes, failures, (write) => this.mutationOf(write, encode))
    const overtaken = await this.compare(wanted, version)
    failures.push(...overtaken)

    const unfailed = (): Mutation[] => {
      const failed = new Set(failures.map(({ at }) => at))
      return failed.size === 0 ? wanted : wanted.filter(({ at }) => !failed.has(at))
    }
    const puts = unfailed().filter(({ row }) => row)
    try {
      failures.push(...(await sendIsolating(puts, (some) => this.put(some))))
    } catch (error) {
      const ids = puts.map(({ id }) => id)
      this.past.history.noteUnanswered(this.rows.table, ids, this.index.lateWriteSeconds)
      throw error
    }
    const erasures = unfailed().filter(({ erase }) => erase)
    await pMap(
      erasures,
      async ({ id, row, at }) => {
        const sent = await this.rows.delete(keyOf(id), this.families, row ? version - 1 : version)
        if (!sent) failures.push({ ...UNADDRESSABLE, at })
      },
      { concurrency: DELETES_AT_ONCE },
    )
    return failures
  }

  private mutationOf({ id, body, at }: NumberedWrite, encode: (row: NewRow) => Uint8Array): Mutation {
    if (id === '') throw new RefusedDocument('A row key cannot be empty.')
    if (body === null) return { at, id, body, row: undefined, erase: true }
    const cells = this.layout.cellsOf(body)
    const complete = !this.index.open && cells.length === this.index.fields.length && cells.length > 1
    const erase = !complete && (this.past.metadata.expectsLateWrites || this.past.history.inDoubt(this.rows.table, id))
    return { at, id, body, row: encode({ key: keyOf(id), cells }), erase }
  }

  /** Marks the rows that hold leftover cells, and gives the writes that a later timestamp would hide. */
  private async compare(mutations: readonly Mutation[], version: number): Promise<WriteFailure[]> {
    const { history, metadata } = this.past
    const fresh = this.empty && metadata.exclusive && !metadata.expectsLateWrites
    const known = mutations.filter(({ id }) => history.noteSent(this.rows.table, id) || !fresh)
    const keys = known.map(({ id }) => keyOf(id))
    const rows = await this.rows.get(keys, 'names')
    const overtaken: WriteFailure[] = []
    known.forEach((mutation, i) => {
      const held = this.ownCells(rows[i])
      if (held.length === 0) return
      const newer = held.find(({ timestamp }) => timestamp > version)
      if (newer) overtaken.push({ ...this.versionConflict(mutation.id, newer), at: mutation.at })
      const written = new Set(this.cellsOf(mutation).map(({ column }) => column.toString()))
      mutation.erase ||= held.some(({ column }) => !written.has(column.toString()))
    })
    return overtaken
  }

  private versionConflict(id: string, cell: HbaseCell): Problem {
    return problem(
      'version-conflict',
      `The row ${id} of ${this.name} has a cell with a later timestamp (${cell.timestamp}) than this write.`,
      "Stop the other program that writes this column family, and check this machine's clock against HBase's.",
    )
  }

  private async put(mutations: readonly Mutation[]): Promise<Problem | undefined> {
    if (await this.rows.put(mutations.map(({ row }) => row!))) return undefined
    const largest = this.cellsOf(mutations[0]!).reduce((a, b) => (b.value.length > a.value.length ? b : a))
    const size = Buffer.byteLength(largest.value)
    if (size < 2 ** 16) return problem('document-refused', `HBase refused this row of ${this.name}.`)
    return problem(
      'too-large',
      `HBase refused the cell ${largest.column.toString()}, which holds ${size} bytes.`,
      'Exclude the column, or raise hbase.client.keyvalue.maxsize and hbase.server.keyvalue.maxsize.',
    )
  }

  private cellsOf({ body }: Mutation): NewCell[] {
    return body === null ? [] : this.layout.cellsOf(body)
  }

  private ownCells(row: CellRow | undefined): HbaseCell[] {
    return row?.cells.filter((cell) => this.families.includes(familyOf(cell))) ?? []
  }
}
