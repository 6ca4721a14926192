// With binlog-do-db or binlog-ignore-db, a server logs DDL by the session's default database and not by the table's.
// So a TRUNCATE can be missing from the log. InnoDB gives a table or partition a new id whenever it is emptied or
// replaced, and those ids are compared instead.
import { tableId, type TableRef } from '../../../model/table'
import { errnoOf } from '../sql/errors'
import type { Login, Pool } from '../sql/pool'
import { atLeast } from '../sql/server'

/** The highest id among a table's partitions, and the sum of them all. Ids only grow. */
export type TableVersion = [highest: number, sum: number]

const EVERY_MS = 10_000
/** A server with very many tables is asked less often. */
const REST_FACTOR = 100

/** InnoDB spells other characters by a code of its own. Names that differ only in those are compared as one. */
const plainName = ({ database, name }: TableRef): string =>
  [database, name].map((part) => part.replace(/\W/g, '?')).join('/')
const plainPath = (path: string): string => path.replace(/#p#.*/i, '').replace(/@([\da-f]{4}|..)/g, '?')

/** The ids of each table's partitions. Undefined for a user without the PROCESS right. */
export async function innodbIds({ session, server }: Login): Promise<((table: TableRef) => number[]) | undefined> {
  const view = !server.mariadb && atLeast(server, '8.0') ? 'INNODB_TABLES' : 'INNODB_SYS_TABLES'
  const rows = await session.query(`SELECT NAME, TABLE_ID FROM information_schema.${view}`).catch((error: unknown) => {
    if (errnoOf(error) === undefined) throw error
    return []
  })
  const folds = (server.variables.lower_case_table_names ?? '0') !== '0'
  const folded = (name: string): string => (folds ? name.toLowerCase() : name)
  const ids = new Map<string, number[]>()
  for (const [path, id] of rows) {
    const name = folded(plainPath(String(path)))
    if (!ids.get(name)?.push(Number(id))) ids.set(name, [Number(id)])
  }
  return ids.size > 0 ? (table) => ids.get(folded(plainName(table))) ?? [] : undefined
}

type Ids = Awaited<ReturnType<typeof innodbIds>>

const sumOf = (ids: number[]): number => ids.reduce((sum, id) => sum + id, 0)

/** Finds the tables that were emptied, swapped or dropped since it last looked. */
export class ReplacedTables {
  private dueAt = 0
  private answer?: { ids: Ids }
  private asked = new Set<string>()

  constructor(
    private readonly pool: Pool,
    /** By `tableId`, as the saved position has them. */
    private stamps: Record<string, TableVersion> = {},
  ) {}

  /** Gives nothing between looks. It waits for the server only when a table is new, so that the log keeps flowing. */
  async look(
    tables: readonly TableRef[],
  ): Promise<{ replaced: TableRef[]; stamps: Record<string, TableVersion> } | undefined> {
    if (tables.some((table) => !this.asked.has(tableId(table)))) {
      this.asked = new Set(tables.map(tableId))
      await this.ask()
    } else if (!this.answer && performance.now() >= this.dueAt) {
      // The log meets the same outage, and reports it.
      this.ask().catch(() => undefined)
    }
    const idsOf = this.answer?.ids
    this.answer = undefined
    if (!idsOf) return undefined

    const before = this.stamps
    this.stamps = {}
    const replaced = tables.filter((table) => {
      const ids = idsOf(table)
      if (ids.length > 0) this.stamps[tableId(table)] = [Math.max(...ids), sumOf(ids)]
      const stamp = before[tableId(table)]
      // A partition that was only added has a higher id, and loses no row.
      return stamp && sumOf(ids.filter((id) => id <= stamp[0])) !== stamp[1]
    })
    return { replaced: replaced.map(({ database, name }) => ({ database, name })), stamps: this.stamps }
  }

  private async ask(): Promise<void> {
    const { asked } = this
    let tookMs = 0
    this.dueAt = Infinity
    try {
      const ids = await this.pool.use(async (session, server) => {
        const began = performance.now()
        return innodbIds({ session, server }).finally(() => (tookMs = performance.now() - began))
      })
      if (asked === this.asked) this.answer = { ids }
    } finally {
      this.dueAt = performance.now() + Math.max(EVERY_MS, REST_FACTOR * tookMs)
    }
  }
}
