import { MillraceError } from '../../../errors'
import type { Selection, Source } from '../../../model/source'
import type { Column, Row } from '../../../model/table'
import { project } from './cells'
import { columnOfField } from './columns'
import { errnoOf } from './errors'
import { whereClause } from './keys'
import type { Pool } from './pool'
import { quoteName, quoteTable } from './quote'
import { enclose } from './read-only'
import { filterOf, readSelection } from './selection'
import type { Session } from './session'

type Queries = NonNullable<Source['sql']>

const REMEDIES: Record<number, string> = {
  1046: 'Name each table with its database, as in shop.orders.',
  1060: 'Give each column of the query its own name, with AS.',
}

/** A user's own SELECT, run as a derived table: there the server itself refuses anything else. */
export class UserQueries implements Queries {
  constructor(private readonly pool: Pool) {}

  describe(query: string): Promise<Column[]> {
    return this.alone(query, columnsOf)
  }

  async *stream(query: string): AsyncIterable<Row[]> {
    const from = derived(query)
    const { session } = await this.pool.connect()
    try {
      const { list, finish } = project(await columnsOf(session, from))
      for await (const rows of session.chunks(`SELECT ${list} FROM ${from}`)) yield finish(rows)
    } catch (error) {
      throw queryError(error)
    } finally {
      session.close()
    }
  }

  count(query: string): Promise<number> {
    return this.alone(query, async (session, from) =>
      Number((await session.query(`SELECT COUNT(*) FROM ${from}`))[0]![0]),
    )
  }

  async countDistinct(selections: readonly Selection[], columns: readonly string[]): Promise<number> {
    const list = columns.map(quoteName).join(', ')
    const selects = selections.map(
      (selection) => `SELECT DISTINCT ${list} FROM ${quoteTable(selection.table)}${whereClause(filterOf(selection))}`,
    )
    const sql = `SELECT COUNT(*) FROM (${selects.join(' UNION ')}) AS members`
    const filtered = selections.find((selection) => selection.where) ?? selections[0]!
    return Number((await this.pool.use((session) => readSelection(session, filtered, sql))).rows[0]![0])
  }

  /** On a new connection: a pooled one may have a default database, which would change what the query means. */
  private async alone<T>(query: string, work: (session: Session, from: string) => Promise<T>): Promise<T> {
    const from = derived(query)
    const { session } = await this.pool.connect()
    try {
      return await work(session, from)
    } catch (error) {
      throw queryError(error)
    } finally {
      session.quit()
    }
  }
}

function derived(query: string): string {
  return `${enclose(query, 'query')} AS \`query\``
}

async function columnsOf(session: Session, from: string): Promise<Column[]> {
  return (await session.read(`SELECT * FROM ${from} LIMIT 0`)).fields.map(columnOfField)
}

function queryError(error: unknown): unknown {
  if (!(error instanceof MillraceError) || !['schema-changed', 'query-failed'].includes(error.code)) return error
  return new MillraceError('query-failed', error.message, { cause: error.cause, remedy: REMEDIES[errnoOf(error) ?? 0] })
}
