import pMap from 'p-map'
import type { TableRef } from '../../../model/table'
import { errnoOf, isGone } from './errors'
import type { Pool } from './pool'
import { quoteTable } from './quote'

const ASKED_AT_ONCE = 4

/** The catalog leaves out a table without a grant just as it does a dropped one. Reading it tells them apart. */
export async function unreadableTables(pool: Pool, tables: readonly TableRef[]): Promise<TableRef[]> {
  const found = await pMap(
    tables,
    (table) =>
      pool.query(`SELECT 1 FROM ${quoteTable(table)} WHERE 0`).then(
        // It has come back since it was looked for, so it is not gone either.
        () => [table],
        (error: unknown) => {
          if (errnoOf(error) === undefined) throw error
          return isGone(error) ? [] : [table]
        },
      ),
    { concurrency: ASKED_AT_ONCE },
  )
  return found.flat()
}
