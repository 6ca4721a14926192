import type { Zone } from '../../documents/zones'
import { MillraceError } from '../../errors'
import type { Change, LogConsumer } from '../../model/source'
import { type Row, tableId, type TableRef, type TableSchema } from '../../model/table'
import { readStatement } from '../mysql/log/statement'
import type { SqlTable } from '../mysql/sql/columns'
import type { CanalMessage, Cells } from './canal'
import { type TopicOffsets, type TidbPosition, positionOf, timeOf, type Tso } from './position'
import { type CanalCellReader, readerOf } from './values'

/** Characters of canal-json in one delivery. */
const BATCH_TEXT = 1 << 20
const HEARTBEAT_MS = 1000
/** TiCDC reports progress every second or two, even when nothing changes. */
export const SILENCE_SECONDS = 120

interface RowLayout {
  readers: CanalCellReader[]
  /** Each column's type without its parameters, as `mysqlType` starts. */
  types: string[]
}

const baseType = (type: string): string => /^\w*/.exec(type)![0].toLowerCase()

/**
 * Hands a changefeed's events to the pipeline as they are read, so that nothing is held back to be sorted. Only the
 * position waits for the watermark.
 *
 * A stream is a stream that TiCDC keeps in commit order: a Kafka partition, or the files of one table partition.
 * Between streams there is no order. So once a table has shown up in two, its rows only say which keys to read again.
 */
export class Relay {
  /** Every commit up to here has been delivered. Whatever comes again from before it is a repeat. */
  tso: Tso
  private bookmark?: TopicOffsets
  private changes: Change[] = []
  private size = 0
  private beatAt = 0
  private progressAt = performance.now()
  private readonly streams = new Map<string, string | undefined>()
  private readonly layouts = new WeakMap<TableSchema, RowLayout>()

  constructor(
    from: TidbPosition,
    private readonly consumer: LogConsumer,
    private readonly zone: Zone | undefined,
    private readonly silenceSeconds = SILENCE_SECONDS,
  ) {
    this.tso = from.tso
    this.bookmark = from.bookmark
  }

  wants(table: TableRef): boolean {
    return this.consumer.schemaOf(table) !== undefined
  }

  /** Takes a message of `size` characters. Await the result, if there is one, before the next. */
  take(message: CanalMessage, tso: Tso, stream: string, size: number): Promise<void> | undefined {
    if (tso <= this.tso) return undefined
    if (message.isDdl) return this.schemaChanged({ database: message.database, name: message.table }, message.sql)
    const table = this.consumer.schemaOf({ database: message.database, name: message.table })
    if (!table) return undefined
    this.addRows(table, message, stream)
    return (this.size += size) >= BATCH_TEXT ? this.flush() : undefined
  }

  /** `subject` is what TiCDC says the statement is about. The text adds the old names of renamed tables. */
  schemaChanged(subject: TableRef, sql: string): Promise<void> | undefined {
    const statement = readStatement(sql, { database: subject.database })
    const { tables = [], databases = [] } = statement?.kind === 'schema' ? statement : {}
    const named = new Map([...tables, ...(subject.name ? [subject] : [])].map((table) => [tableId(table), table]))
    const whole = new Set([...databases, ...(subject.name || !subject.database ? [] : [subject.database])])
    this.changes.push({ kind: 'schema', tables: [...named.values()], databases: [...whole] })
    return this.flush()
  }

  /** Says that the feed is alive, though what is being read may not move the position. */
  heard(): void {
    this.progressAt = performance.now()
  }

  /** Delivers what has been taken, then the position. `watermark` is a time below which every commit has been taken. */
  async commit(watermark: Tso | undefined, bookmark?: (tso: Tso) => TopicOffsets | undefined): Promise<void> {
    const moved = watermark !== undefined && watermark - 1n > this.tso
    if (moved) this.tso = watermark - 1n
    if (moved || performance.now() - this.beatAt >= HEARTBEAT_MS) {
      this.beatAt = performance.now()
      this.bookmark = bookmark?.(this.tso)
      // TiCDC is behind by as much as its watermark, whether or not rows arrive.
      this.changes.push({ kind: 'commit', position: positionOf(this.place), time: timeOf(this.tso) })
    }
    await this.flush()
    if (moved) this.heard()
  }

  /** A stopped changefeed looks like an idle one, but for its watermarks. */
  requireProgress(where: string): void {
    if (performance.now() - this.progressAt < this.silenceSeconds * 1000) return
    throw new MillraceError(
      'source-failed',
      `TiCDC has reported no progress in ${where} for ${this.silenceSeconds} s.`,
      {
        remedy: 'Check that the changefeed is running, and that its sink URI has enable-tidb-extension=true.',
      },
    )
  }

  private get place(): TidbPosition {
    return { tso: this.tso, bookmark: this.bookmark }
  }

  private flush(): Promise<void> | undefined {
    const { changes } = this
    this.changes = []
    this.size = 0
    const began = performance.now()
    // Time spent waiting for the pipeline is not TiCDC's silence.
    return (changes.length ? this.consumer.deliver(changes) : undefined)?.then(() => {
      this.progressAt += performance.now() - began
    })
  }

  private addRows(table: SqlTable, message: CanalMessage, stream: string): void {
    const id = tableId(table)
    if (!this.streams.has(id)) this.streams.set(id, stream)
    else if (this.streams.get(id) !== stream) this.streams.set(id, undefined)
    const { readers, types } = this.layoutOf(table)
    const { type, data, old, mysqlType } = message
    // The row may have been written under another definition of the table than today's.
    const redefined = table.columns.some(
      ({ name }, at) => mysqlType && Object.hasOwn(mysqlType, name) && baseType(mysqlType[name]!) !== types[at],
    )
    const doubt = redefined || this.streams.get(id) === undefined ? { doubtful: true } : undefined
    const rowOf = (cells: Cells): Row =>
      table.columns.map(({ name, virtual }, at) => {
        const text = virtual || !Object.hasOwn(cells, name) ? undefined : cells[name]
        return typeof text === 'string' ? readers[at]!(text) : text
      })

    if (!data?.length || !['INSERT', 'UPDATE', 'DELETE'].includes(type)) {
      this.changes.push({ kind: 'rescan', tables: [table], reason: `TiCDC sent a ${type} without a row.` })
      return
    }
    for (const [at, cells] of data.entries()) {
      // `old` may hold the changed columns only.
      const before = type === 'INSERT' ? undefined : rowOf(type === 'UPDATE' ? { ...cells, ...old?.[at] } : cells)
      this.changes.push({ kind: 'row', table, before, after: type === 'DELETE' ? undefined : rowOf(cells), ...doubt })
    }
  }

  private layoutOf(table: SqlTable): RowLayout {
    let layout = this.layouts.get(table)
    if (!layout) {
      const { columns } = table
      layout = {
        readers: columns.map((column) => readerOf(column, this.zone)),
        types: columns.map(({ sqlType }) => baseType(sqlType)),
      }
      this.layouts.set(table, layout)
    }
    return layout
  }
}
