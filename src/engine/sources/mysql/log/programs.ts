import { tableId, type TableRef } from '../../../model/table'
import { SYSTEM_DATABASES } from '../sql/catalog'
import { groupBy, refOf, type CatalogRow } from '../sql/catalog-rows'
import { Grants } from '../sql/grants'
import type { Login, Pool } from '../sql/pool'
import { quoteText } from '../sql/quote'
import { compareCoordinates, type Coordinates } from './position'
import { logEnd } from './status'
import { termsOf } from './terms'
import { writesOf, type Writes } from './writes'

/** Tables, and whole databases, whose rows a statement may have changed. */
export interface AffectedTables {
  tables: TableRef[]
  databases: string[]
}

interface StoredPrograms {
  /** The user may see all of them. */
  complete: boolean
  /** By the table that fires them. */
  triggers: Map<string, CatalogRow[]>
  views: Map<string, CatalogRow[]>
  routines: Map<string, CatalogRow[]>
}

/** Routine names ignore case, and so may table names. Matching too much only costs a rescan. */
const idOf = (object: TableRef): string => tableId(object).toLowerCase()

/** Follows a write that was logged as a statement through the server's triggers, views and stored routines. */
export class Programs {
  private catalog?: StoredPrograms
  /** The end of the log when the catalog was last read. Statements before it were judged by later definitions. */
  private readAt?: Coordinates
  /** What those statements named. */
  private judged = { tables: new Set<string>(), databases: new Set<string>() }

  constructor(private readonly pool: Pool) {}

  /** `accessed` are the databases that the server says the statement used. */
  async reachOf(at: Coordinates, writes: Writes, accessed: readonly string[]): Promise<AffectedTables> {
    // Cloud providers write their heartbeats as statements.
    if (writes.targets.length && writes.targets.every(({ database }) => SYSTEM_DATABASES.includes(database))) {
      return { tables: writes.targets, databases: [] }
    }
    const { complete, triggers, views, routines } = (this.catalog ??= await this.pool.use((session, server) =>
      this.read({ session, server }),
    ))
    const tables = new Map<string, TableRef>()
    const visited = new Set<string>()
    const bodies = (programs: StoredPrograms['views'], object: TableRef): Writes[] =>
      (programs.get(idOf(object)) ?? []).map(({ BODY = '', MODE = '', TABLE_SCHEMA }) => {
        const mode = { ansiQuotes: MODE.includes('ANSI_QUOTES'), noBackslashEscapes: MODE.includes('NO_BACKSLASH') }
        return writesOf(termsOf(BODY, mode), TABLE_SCHEMA!)
      })
    const pending = [writes]
    for (const { targets, mentions } of pending) {
      for (const target of targets) {
        if (tables.has(tableId(target))) continue
        tables.set(tableId(target), target)
        pending.push(...bodies(triggers, target))
        pending.push(...bodies(views, target).map((view) => ({ targets: view.mentions, mentions: [] })))
      }
      for (const object of mentions) {
        if (visited.has(idOf(object))) continue
        visited.add(idOf(object))
        pending.push(...bodies(routines, object), ...bodies(views, object))
      }
    }
    const named = [...tables.values(), ...(tables.size ? [] : writes.mentions)]
    const databases = [...accessed, ...named.map(({ database }) => database)]
    if (compareCoordinates(at, this.readAt!) > 0) this.judged = { tables: new Set(), databases: new Set() }
    else {
      for (const table of tables.values()) this.judged.tables.add(idOf(table))
      const mentioned = pending.flatMap(({ mentions }) => mentions.map(({ database }) => database))
      for (const database of [...databases, ...mentioned]) this.judged.databases.add(database)
    }
    return { tables: [...tables.values()], databases: complete ? [] : databases }
  }

  /** Takes DDL at `at` that drops or replaces these programs. True if a statement before it may have run one unseen. */
  misjudgedPrograms(at: Coordinates, removed: readonly TableRef[]): boolean {
    const databases = removed.map(({ database }) => database)
    return this.misjudged(at, { tables: [], databases }).length > 0
  }

  /** The same for tables, whose triggers go with them. Gives the databases that such statements used. */
  misjudged(at: Coordinates, changed: AffectedTables): string[] {
    this.catalog = undefined
    const { tables, databases } = this.judged
    const concerned =
      changed.tables.some((table) => tables.has(idOf(table))) || changed.databases.some((name) => databases.has(name))
    return concerned && this.readAt && compareCoordinates(at, this.readAt) <= 0 ? [...databases] : []
  }

  private async read(login: Login): Promise<StoredPrograms> {
    const { session } = login
    const list = async (
      view: string,
      database: string,
      name: string,
      body: string,
    ): Promise<StoredPrograms['views']> => {
      const rows = await session.records(
        `SELECT ${database} AS TABLE_SCHEMA, ${name} AS TABLE_NAME, ${body} FROM information_schema.${view}
         WHERE ${database} NOT IN (${SYSTEM_DATABASES.map(quoteText).join(', ')})`,
      )
      return groupBy(rows, (row) => idOf(refOf(row)))
    }
    const catalog = {
      complete: (await Grants.of(session)).seesPrograms,
      triggers: await list(
        'TRIGGERS',
        'EVENT_OBJECT_SCHEMA',
        'EVENT_OBJECT_TABLE',
        'ACTION_STATEMENT AS BODY, SQL_MODE AS MODE',
      ),
      views: await list('VIEWS', 'TABLE_SCHEMA', 'TABLE_NAME', 'VIEW_DEFINITION AS BODY'),
      routines: await list(
        'ROUTINES',
        'ROUTINE_SCHEMA',
        'ROUTINE_NAME',
        'ROUTINE_DEFINITION AS BODY, SQL_MODE AS MODE',
      ),
    }
    this.readAt = await logEnd(login)
    return catalog
  }
}
