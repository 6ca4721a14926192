import type { RowChange } from '../../../model/source'
import type { Column, Row, Value } from '../../../model/table'
import type { SqlTable } from '../sql/columns'
import { ByteReader } from './byte-reader'
import { cellReader, type CellReader, type CellFormat } from './cell-readers'
import { HEADER, inflate, ROWS_LAYOUTS, typeOf } from './events'
import { mayBeReplace } from './replace'
import { TYPE, type LoggedColumn } from './table-map'

const HIDDEN: Column[] = [
  { name: '', kind: 'integer', sqlType: 'bigint', nullable: true, bits: 64 },
  { name: '', kind: 'timestamp', sqlType: 'timestamp(6)', nullable: true, scale: 6 },
]

const bit = (buffer: Buffer, start: number, index: number): number => buffer[start + (index >> 3)]! & (1 << (index & 7))

/**
 * Decodes one table's row events by the schema that the consumer gave. zongji's decoder cannot serve: it reads old
 * events with today's columns, gives null for a column that was left out, and changes several kinds of value.
 */
export class RowDecoder {
  private readonly jsonColumns: number[]
  private readonly virtualColumns: number[]
  /** Where each cell of the row's before-image lies in the event. */
  private readonly starts: number[]
  private readonly ends: number[]
  private uncertain = false

  private constructor(
    readonly table: SqlTable,
    logged: LoggedColumn[],
    private readonly readers: CellReader[],
  ) {
    this.jsonColumns = logged.flatMap(({ type }, i) => (type === TYPE.json ? [i] : []))
    this.starts = logged.map(() => 0)
    this.ends = logged.map(() => 0)
    this.virtualColumns = table.columns.flatMap(({ virtual }, i) => (virtual ? [i] : []))
  }

  /** Undefined if the logged columns are not the schema's. */
  static of(table: SqlTable, logged: LoggedColumn[], dialect: CellFormat): RowDecoder | undefined {
    const hidden = logged.length - table.columns.length
    if (hidden < 0 || hidden > (table.hiddenColumns ?? 0)) return undefined
    const readers = logged.map((found, i) => {
      const column = table.columns[i]
      if (!column) return HIDDEN.map((guess) => cellReader(found, guess, dialect)).find(Boolean)
      return (found.name ?? column.name) === column.name ? cellReader(found, column, dialect) : undefined
    })
    return readers.includes(undefined) ? undefined : new RowDecoder(table, logged, readers as CellReader[])
  }

  /** Throws if the bytes do not add up. */
  decode(event: Buffer): { changes: RowChange[]; bytes: number } {
    const layout = ROWS_LAYOUTS[typeOf(event)]!
    let cursor = new ByteReader(event, HEADER + 8)
    if (layout.extra) cursor.skip(cursor.uint(2) - 2)
    const count = cursor.packed()
    if (count !== this.readers.length) throw new RangeError('The event has other columns than its table map.')
    const first = this.presentColumns(cursor, count)
    const second = layout.before && layout.after ? this.presentColumns(cursor, count) : first
    if (layout.compressed) cursor = new ByteReader(inflate(event.subarray(cursor.at)), 0)

    const { table } = this
    const omitted = layout.before && layout.after && second.length < count ? this.omittedFrom(second) : undefined
    const replaced = omitted && mayBeReplace(table, omitted)
    const changes: RowChange[] = []
    while (!cursor.done) {
      const start = cursor.at
      this.uncertain = false
      const before = layout.before ? this.readImage(cursor, first) : undefined
      const after = layout.after
        ? this.readImage(cursor, second, before, layout.partial ? this.editedColumns(cursor) : undefined)
        : undefined
      if (cursor.at === start) throw new RangeError('The event has a row without columns.')
      const kept = replaced?.(before!) ? undefined : omitted
      changes.push({ kind: 'row', table, before, after, kept, doubtful: this.uncertain || table.versioned })
    }
    // What the changes take in memory, roughly.
    return { changes, bytes: cursor.buffer.length + changes.length * (128 + 32 * count) }
  }

  private presentColumns(cursor: ByteReader, count: number): number[] {
    const bitmap = cursor.skip((count + 7) >> 3)
    const present: number[] = []
    for (let i = 0; i < count; i++) if (bit(cursor.buffer, bitmap, i)) present.push(i)
    return present
  }

  private omittedFrom(present: number[]): number[] {
    const logged = new Set(present)
    return [...this.table.columns.keys()].filter((i) => !logged.has(i))
  }

  private editedColumns(cursor: ByteReader): number[] | undefined {
    if (!(cursor.packed() & 1)) return undefined
    const bitmap = cursor.skip((this.jsonColumns.length + 7) >> 3)
    return this.jsonColumns.filter((_, i) => bit(cursor.buffer, bitmap, i))
  }

  /** Most cells of an update are as they were `before`, and are not decoded twice. */
  private readImage(cursor: ByteReader, present: number[], before?: Row, edited?: number[]): Row {
    const { starts, ends } = this
    const width = this.table.columns.length
    const row = new Array<Value | undefined>(width)
    if (present.length < this.readers.length) row.fill(undefined)
    const nulls = cursor.skip((present.length + 7) >> 3)
    for (let n = 0; n < present.length; n++) {
      const i = present[n]!
      let value: Value | undefined
      if (bit(cursor.buffer, nulls, n)) value = null
      else if (edited?.includes(i)) cursor.skip(cursor.uint(4))
      else if ((before?.[i] ?? null) !== null && cursor.skipRepeat(starts[i]!, ends[i]!)) value = before![i]
      else {
        starts[i] = cursor.at
        value = this.readers[i]!(cursor)
        ends[i] = cursor.at
      }
      if (value === undefined) this.uncertain = true
      if (i < width) row[i] = value
    }
    for (const i of this.virtualColumns) row[i] = undefined
    return row
  }
}
