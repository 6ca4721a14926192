import { MillraceError } from '../../../errors'
import type { LogConsumer } from '../../../model/source'
import { tableId, tableLabel, type TableRef, type TableSchema } from '../../../model/table'
import { LARGE_BYTES, release } from '../../../util/garbage'
import type { Pool } from '../sql/pool'
import { atLeast, type Server } from '../sql/server'
import type { CellFormat } from './cell-readers'
import { Charsets } from './charsets'
import {
  commitTimeOf,
  EVENT,
  HEADER,
  isGtidEvent,
  isQuery,
  payloadEvents,
  readQuery,
  ROWS_LAYOUTS,
  typeOf,
} from './events'
import type { BinlogPosition } from './position'
import { Programs, type AffectedTables } from './programs'
import type { Progress } from './progress'
import { RowDecoder } from './rows'
import { readStatement } from './statement'
import { ReplacedTables } from './table-ids'
import { mappedColumns, mappedTable, tableNumberOf } from './table-map'
import { TransactionBuffer } from './transaction-buffer'

/** Most events are handled at once; a promise means that the next must wait. */
type EventResult = Promise<void> | undefined

interface MappedTable {
  event: Buffer
  table: TableRef
  /** The delivery after which the consumer was last asked for `schema`. */
  askedAt: number
  schema?: TableSchema
  decoder?: RowDecoder
  /** The transaction in which its rows were given up for a rescan. */
  skippedIn?: number
}

export interface ReaderOptions {
  pool: Pool
  server: Server
  consumer: LogConsumer
  progress: Progress
  prepared: BinlogPosition['prepared']
  /** Present if the server filters its log. */
  stamps: BinlogPosition['stamps']
  signal: AbortSignal
  /** Called as a transaction is first seen, before anything of it is delivered. */
  onTransaction(): void
  onXaCommit(xid: string): void
}

const MARIADB_FLAGS = { standalone: 1, preparedXa: 64 }
const MAX_MAPPED_TABLES = 20_000
const PULSE_MS = 1000
const AS_STATEMENT = 'A write was logged as a statement, without its rows.'
const SINCE_DROPPED = 'A write was logged as a statement, and what it ran has since been changed.'
/** The server writes these itself, in this spelling. */
const XA = /^XA (START|END|COMMIT|ROLLBACK) X'([\da-f]*)',X'([\da-f]*)',(-?\d+)/i

/** Turns the events of one dump into the consumer's changes. */
export class BinlogReader {
  /** Counts the transactions that have begun. */
  transactions = 0
  private readonly buffer: TransactionBuffer
  private readonly programs: Programs
  private readonly dialect: CellFormat
  private readonly replaced?: ReplacedTables
  private lookedAt = -Infinity
  private readonly mapped = new Map<number, MappedTable>()
  /** The open group is one statement, with no BEGIN or COMMIT. */
  private standalone = true
  private xid = ''
  /** Deliver at the next end of a transaction. */
  private due = false

  constructor(private readonly following: ReaderOptions) {
    const { pool, server, consumer, progress, prepared, stamps } = following
    this.buffer = new TransactionBuffer(consumer, progress, prepared)
    this.buffer.stamps = stamps
    this.replaced = stamps && new ReplacedTables(pool, stamps)
    this.programs = new Programs(pool)
    this.dialect = { charsets: new Charsets(pool), pointZero: atLeast(server, '8.0.4') }
  }

  async take(events: readonly Buffer[]): Promise<void> {
    const { progress, signal } = this.following
    for (const event of events) {
      progress.pass(event)
      const step = this.handle(event) ?? this.relieve()
      if (step) await step
      if (signal.aborted) return
    }
    // Between transactions, a commit without a time would say that the log is idle, though an event is arriving.
    if (progress.born === undefined || (events.length === 0 && !progress.open)) return
    if (this.replaced && performance.now() - this.lookedAt >= PULSE_MS / 2) await this.noticeReplaced(this.replaced)
    // The rest of an open transaction is already in the log, and follows at once unless it is huge.
    if (progress.open && performance.now() - this.buffer.deliveredAt < PULSE_MS) this.due = true
    else await this.buffer.flush()
  }

  /** Whether an event of rows that comes next would be decoded. */
  readonly wantsRows = (head: Buffer): boolean => {
    const mapped = this.mapped.get(tableNumberOf(head))
    return !mapped || this.following.consumer.schemaOf(mapped.table) !== undefined
  }

  private async noticeReplaced(tables: ReplacedTables): Promise<void> {
    this.lookedAt = performance.now()
    const found = await tables.look(this.following.consumer.tables())
    if (!found) return
    if (found.replaced.length > 0) {
      // The log has not moved, so only work that is owed at once keeps the task from passing for caught up.
      this.buffer.rescan(found.replaced, 'It was emptied or replaced, and the server may leave that out of its log.')
      await this.buffer.flush({ kind: 'schema', tables: found.replaced, databases: [] })
    }
    this.buffer.stamps = found.stamps
  }

  private relieve(): EventResult {
    if (!this.buffer.full && !(this.due && !this.following.progress.open)) return undefined
    this.due = false
    return this.buffer.flush()
  }

  private handle(event: Buffer): EventResult {
    const type = typeOf(event)
    if (ROWS_LAYOUTS[type]) return this.rows(event)
    if (isGtidEvent(type)) {
      const flags = type === EVENT.mariadbGtid ? event[HEADER + 12]! : MARIADB_FLAGS.standalone
      this.begin((flags & MARIADB_FLAGS.standalone) !== 0)
      this.buffer.time = commitTimeOf(event)
      if (flags & MARIADB_FLAGS.preparedXa) this.buffer.startBranch()
    } else if (type === EVENT.tableMap) this.map(event)
    else if (type === EVENT.xid) this.buffer.commit()
    else if (type === EVENT.query && isQuery(event, 'BEGIN')) this.begin(false)
    else if (type === EVENT.query || type === EVENT.compressedQuery || type === EVENT.loadQuery)
      return this.query(event)
    else if (type === EVENT.payload) return this.payload(event)
    else if (type === EVENT.xaPrepare) {
      this.buffer.prepareBranch(this.xid)
      const onePhase = event[HEADER] !== 0
      if (onePhase) this.buffer.endBranch(this.xid, true)
      this.buffer.commit()
    } else if (type === EVENT.incident) {
      this.begin(true)
      this.buffer.rescan(undefined, 'The server reports that changes are missing from its log.')
      this.buffer.commit()
    }
    return undefined
  }

  private begin(standalone: boolean): void {
    this.standalone = standalone
    this.following.progress.open = true
    this.transactions++
    this.following.onTransaction()
    if (this.mapped.size > MAX_MAPPED_TABLES) this.mapped.clear()
  }

  private async payload(event: Buffer): Promise<void> {
    for (const inner of payloadEvents(event, this.wantsRows)) {
      const step = this.handle(inner) ?? this.relieve()
      if (step) await step
      if (this.following.signal.aborted) return
    }
  }

  private map(event: Buffer): void {
    const number = tableNumberOf(event)
    let mapped = this.mapped.get(number)
    if (mapped?.event.compare(event, HEADER, event.length, HEADER) !== 0) {
      // A copy, so that it does not keep the socket's whole chunk alive.
      mapped = { event: Buffer.from(event), table: this.spelt(mappedTable(event)), askedAt: -1 }
      this.mapped.set(number, mapped)
    }
    this.buffer.touch(mapped!.table)
  }

  private rows(event: Buffer): EventResult {
    const mapped = this.mapped.get(tableNumberOf(event))
    if (!mapped) {
      if (event.length < HEADER + 16) return undefined
      throw new MillraceError('position-lost', 'The saved position lies inside a transaction.')
    }
    if (mapped.askedAt !== this.buffer.deliveries) {
      mapped.askedAt = this.buffer.deliveries
      const schema = this.following.consumer.schemaOf(mapped.table)
      if (schema !== mapped.schema)
        mapped.decoder = schema && RowDecoder.of(schema, mappedColumns(mapped.event), this.dialect)
      mapped.schema = schema
    }
    if (!mapped.schema || mapped.skippedIn === this.transactions) return undefined
    if (!mapped.decoder) {
      mapped.skippedIn = this.transactions
      return this.buffer.flush({ kind: 'schema', tables: [mapped.table], databases: [] })
    }
    let decoded: ReturnType<RowDecoder['decode']>
    try {
      decoded = mapped.decoder.decode(event)
    } catch {
      mapped.skippedIn = this.transactions
      return void this.buffer.rescan(
        [mapped.table],
        `A logged row of ${tableLabel(mapped.table)} could not be decoded.`,
      )
    }
    const { charsets } = this.dialect
    if (charsets.mustLearn) return charsets.learn().then(() => this.rows(event))
    if (event.length > LARGE_BYTES) release(event)
    return void this.buffer.add(decoded.changes, decoded.bytes)
  }

  private async query(event: Buffer): Promise<void> {
    const { buffer } = this
    const { database, text, collationId, mode, accessed } = readQuery(event)
    const sql = await this.dialect.charsets.statement(text, collationId)
    const xa = XA.exec(sql)
    if (xa) return this.xa(xa[1]!.toUpperCase(), xa.slice(2).join(',').toLowerCase())
    if (sql.startsWith('ROLLBACK')) buffer.undo()
    if (sql === 'COMMIT' || sql === 'ROLLBACK') return buffer.commit()
    if (!this.following.progress.open) this.begin(true)

    const { consumer, progress } = this.following
    const statement = readStatement(sql, { database, mode, known: (table) => consumer.schemaOf(this.spelt(table)) })
    if (statement.kind === 'write')
      this.rescan(await this.programs.reachOf(progress, statement, accessed), AS_STATEMENT)
    else if (statement.kind === 'program') {
      if (this.programs.misjudgedPrograms(progress, statement.removed)) buffer.rescan(undefined, SINCE_DROPPED)
    } else if (statement.kind === 'schema') {
      this.rescan({ tables: [], databases: this.programs.misjudged(progress, statement) }, SINCE_DROPPED)
      const tables = statement.tables.map((table) => this.spelt(table))
      await buffer.flush({
        kind: 'schema',
        tables,
        databases: statement.databases.map((name) => this.speltDatabase(name)),
      })
    }
    // MySQL 8 logs CREATE TABLE … SELECT as a definition that opens a transaction.
    if (statement.kind === 'schema' && sql.endsWith(' START TRANSACTION')) this.standalone = false
    if (this.standalone) buffer.commit()
  }

  private xa(verb: string, xid: string): void {
    this.xid = xid
    if (verb === 'START') {
      this.begin(false)
      this.buffer.startBranch()
    } else if (verb !== 'END') {
      if (verb === 'COMMIT') this.following.onXaCommit(xid)
      this.buffer.endBranch(xid, verb === 'COMMIT')
      this.buffer.commit()
    }
  }

  private rescan({ tables, databases }: AffectedTables, reason: string): void {
    const whole = new Set(databases.map((name) => this.speltDatabase(name)))
    const inWhole = whole.size ? this.following.consumer.tables().filter(({ database }) => whole.has(database)) : []
    const all = [...tables.map((table) => this.spelt(table)), ...inWhole]
    this.buffer.rescan([...new Map(all.map((table) => [tableId(table), table])).values()], reason)
  }

  /** A name as the catalog spells it. With `lower_case_table_names`, 1 stores names in lower case; 2 only compares so. */
  private spelt(table: TableRef): TableRef {
    const folding = this.following.server.variables.lower_case_table_names ?? '0'
    if (folding === '0') return table
    const lower = { database: table.database.toLowerCase(), name: table.name.toLowerCase() }
    if (folding === '1') return lower
    const id = tableId(lower)
    const { database, name } =
      this.following.consumer.tables().find((known) => tableId(known).toLowerCase() === id) ?? table
    return { database, name }
  }

  private speltDatabase(database: string): string {
    if ((this.following.server.variables.lower_case_table_names ?? '0') === '0') return database
    const same = this.following.consumer
      .tables()
      .find((known) => known.database.toLowerCase() === database.toLowerCase())
    return same?.database ?? this.spelt({ database, name: '' }).database
  }
}
