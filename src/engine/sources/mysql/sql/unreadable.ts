import { inParallel } from '../../../pipeline/parallel'
import type { TableRef } from '../../table'
import { errnoOf } from './errors'
import type { Pool } from './pool'
import { quoteTable } from './quote'

const ASKED_AT_ONCE = 4
/** The server says this only to a user who could read the table if it were there. */
const DOES_NOT_EXIST = [1049, 1146]

/** The catalog leaves out a table without a grant just as it does a dropped one. Reading it tells them apart. */
export async function unreadableTables(pool: Pool, tables: readonly TableRef[]): Promise<TableRef[]> {
  const found = await inParallel(tables, ASKED_AT_ONCE, (table) =>
    pool.query(`SELECT 1 FROM ${quoteTable(table)} WHERE 0`).then(
      // It has come back since it was looked for, so it is not gone either.
      () => [table],
      (error: unknown) => {
        const errno = errnoOf(error)
        if (errno === undefined) throw error
        return DOES_NOT_EXIST.includes(errno) ? [] : [table]
      },
    ),
  )
  return found.flat()
}
