import { MillraceError } from '../../src/engine/errors'
import type { Change, ChangeLog, Selection, Source } from '../../src/engine/model/source'
import type { Column, Row, TableSchema } from '../../src/engine/model/table'
import { mysqlDialect } from '../../src/engine/sources/mysql/sql/dialect'
import type { Life, World } from './world'

export type Record = { [column: string]: number }
type Event =
  { table: string; before?: Record; after?: Record } | { table: string; ddl: true } | { table: string; blind: true }

export const FILTER = 'v < 7'
const HEARTBEAT_MS = 2000

/** Tables of integers keyed by `id`, and their log. A commit is logged at once and becomes visible later. */
export class Database {
  columns: { [table: string]: string[] } = {}
  /** As writers see it, and as readers do. */
  latest: { [table: string]: Map<number, Record> } = {}
  visible: typeof this.latest = {}
  readonly log: Event[][] = []
  /** The tables whose grant is revoked. The log still holds their changes. */
  readonly revoked = new Set<string>()
  visibleUpTo = 0
  purgedUpTo = 0
  private visibleAt = 0
  private listeners: (() => void)[] = []

  constructor(private readonly world: World) {}

  create(table: string, columns: string[], rows: Record[]) {
    this.columns[table] = columns
    this.latest[table] = new Map(rows.map((row) => [row.id!, row]))
    this.visible[table] = new Map(this.latest[table])
  }

  /** `change` edits the latest rows, and gives what the log says about that. */
  commit(table: string, change: (rows: Map<number, Record>) => Event[]) {
    const events = change(this.latest[table]!)
    const rows = new Map(this.latest[table])
    const position = this.log.push(events)
    const now = this.world.now()
    this.visibleAt = Math.max(this.visibleAt, now + this.world.delay())
    this.world.after(this.visibleAt - now, () => {
      if (position <= this.visibleUpTo) return
      this.visible[table] = rows
      this.visibleUpTo = position
      this.changed()
    })
    this.changed()
  }

  /** DDL waits for the commits before it, and is visible at once. */
  alter(table: string, change: (rows: Map<number, Record>) => void) {
    change(this.latest[table]!)
    this.visibleUpTo = this.log.push([{ table, ddl: true }])
    for (const name of Object.keys(this.latest)) this.visible[name] = new Map(this.latest[name])
    this.changed()
  }

  nextChange(life: Life) {
    return new Promise<void>((resolve) => this.listeners.push(() => life.alive && resolve()))
  }

  private changed() {
    for (const listener of this.listeners.splice(0)) listener()
  }
}

export interface SourceFaults {
  /** Whether connections break. */
  stormy(): boolean
  /** Breaks a rule: reads do not wait for what was consumed to be visible. */
  hasty?: boolean
}

export function connectSource(db: Database, world: World, life: Life, faults: SourceFaults): Source {
  let consumed = 0
  const query = async <T>(answer: () => T) => {
    await life.sleep(world.delay())
    if (faults.stormy() && world.chance(0.03)) throw new MillraceError('disconnected', 'The source went away.')
    const result = answer()
    await life.sleep(world.delay())
    return result
  }
  const schema = (name: string): TableSchema => ({
    database: 'db',
    name,
    rows: 20_000,
    bytes: 1,
    columns: db.columns[name]!.map((column): Column => ({
      name: column,
      kind: 'integer',
      sqlType: 'int',
      bits: 32,
      nullable: column !== 'id',
    })),
    key: ['id'],
    indexes: [{ columns: ['id'], unique: true }],
    foreignKeys: [],
  })
  const select = ({ table, where }: Selection) => {
    if (db.revoked.has(table.name)) throw new MillraceError('table-missing', 'SELECT command denied.')
    if (table.columns.some(({ name }) => !db.columns[table.name]!.includes(name))) {
      throw new MillraceError('schema-changed', 'Unknown column.')
    }
    const among = /`(\w+)` IN \(([\d, ]+)\)/.exec(where ?? '')
    return [...db.visible[table.name]!.values()]
      .filter((row) => !where?.includes(FILTER) || row.v! < 7)
      .filter((row) => !among || among[2]!.split(',').map(Number).includes(row[among[1]!]!))
      .sort((a, b) => a.id! - b.id!)
  }
  const readable = (name: string) => name in db.columns && !db.revoked.has(name)
  const toRow = (table: TableSchema, record: Record): Row => table.columns.map(({ name }) => record[name] ?? null)

  const log: ChangeLog = {
    visible: () => query(() => String(db.visibleUpTo)),
    reached: (position, mark) => Number(position) >= Number(mark),
    async settled() {
      for (const wanted = consumed; !faults.hasty && db.visibleUpTo < wanted;) await db.nextChange(life)
    },
    async follow(from, consumer, signal) {
      let at = Number(from)
      consumed = Math.max(consumed, at)
      await query(() => undefined)
      if (at < db.purgedUpTo) throw new MillraceError('position-lost', 'The log was purged.')
      if (!signal.aborted) await consumer.deliver([{ kind: 'commit', position: from }])
      while (!signal.aborted) {
        while (at === db.log.length && !signal.aborted) {
          await Promise.race([db.nextChange(life), life.sleep(HEARTBEAT_MS)])
          if (at === db.log.length && !signal.aborted)
            await consumer.deliver([{ kind: 'commit', position: String(at) }])
        }
        await query(() => undefined)
        let batch: Change[] = []
        const deliver = async () => {
          if (!signal.aborted) await consumer.deliver(batch)
          batch = []
        }
        // Like the real one, it reports only the last commit of a batch.
        for (const end = Math.min(db.log.length, at + 1 + world.below(3)); at < end && !signal.aborted; at++) {
          consumed = Math.max(consumed, at + 1)
          for (const event of db.log[at]!) {
            const ref = { database: 'db', name: event.table }
            const table = consumer.schemaOf(ref)
            if ('ddl' in event) {
              batch.push(
                { kind: 'commit', position: String(at), time: world.now() },
                { kind: 'schema', tables: [ref], databases: [] },
              )
              await deliver()
            } else if (table && 'blind' in event) {
              batch.push({ kind: 'rescan', tables: [ref], reason: 'a statement' })
            } else if (table && !('blind' in event)) {
              // Images hold their cells by place, so an old one read with today's columns comes out wrong.
              const image = (record?: Record) =>
                record && table.columns.map((_, place) => Object.values(record)[place] ?? null)
              batch.push({
                kind: 'row',
                table,
                before: image(event.before),
                after: image(event.after),
                doubtful: world.chance(0.1),
              })
              if (world.chance(0.1)) await deliver()
            }
          }
        }
        batch.push({ kind: 'commit', position: String(at), time: world.now() })
        await deliver()
      }
    },
    locate: () => Promise.reject(new Error('not modelled')),
    format: String,
    retentionSeconds: async () => undefined,
  }

  return {
    log,
    info: async () => ({ product: 'Model', version: '1' }),
    check: async () => [],
    dialect: mysqlDialect,
    listTables: () => query(() => Object.keys(db.columns).filter(readable).map(schema)),
    describe: (tables) =>
      query(() =>
        tables
          .map(({ name }) => name)
          .filter(readable)
          .map(schema),
      ),
    unreadable: (tables) => query(() => tables.filter(({ name }) => name in db.columns)),
    split: (_table, parts) => query(() => (parts > 1 ? [[3], [8]] : [])),
    page: (selection, { after, upTo }, limit) =>
      query(() => {
        const rows = select(selection).filter(
          ({ id }) => id! > Number(after?.[0] ?? -1) && id! <= Number(upTo?.[0] ?? Infinity),
        )
        const page = rows.slice(0, Math.min(limit, 1 + world.below(3)))
        return { rows: page.map((row) => toRow(selection.table, row)), done: page.length === rows.length }
      }),
    lookup: (selection, columns, probes) =>
      query(() => {
        const rows = select(selection)
        const matching = (probe: Row) => rows.filter((row) => columns.every((name, at) => row[name] === probe[at]))
        return probes.map((probe) => matching(probe).map((row) => toRow(selection.table, row)))
      }),
    async *stream(selection) {
      yield await query(() => select(selection).map((row) => toRow(selection.table, row)))
    },
    count: (selection) => query(() => select(selection).length),
    close: async () => undefined,
  }
}
