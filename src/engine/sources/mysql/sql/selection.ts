import { MillraceError } from '../../../errors'
import type { Selection } from '../../../model/source'
import { tableLabel } from '../../../model/table'
import { project, type Projection } from './cells'
import { errnoOf } from './errors'
import { quoteName, quoteTable } from './quote'
import { enclose } from './read-only'
import type { StopCondition, Result, Session } from './session'

const UNKNOWN_COLUMN = 1054

export function projectionOf({ table, columns }: Selection, more: readonly string[] = []): Projection {
  return project(table.columns, columns && new Set([...table.key, ...columns, ...more]))
}

export function filterOf({ where }: Selection): string[] {
  return where ? [enclose(where, 'filter')] : []
}

/** A filter may name other tables and functions of its table's database without that database. */
async function enterDatabase(session: Session, { table, where }: Selection): Promise<void> {
  if (!where || session.database === table.database) return
  await session.query(`USE ${quoteName(table.database)}`)
  session.database = table.database
}

export async function readSelection(
  session: Session,
  selection: Selection,
  sql: string,
  enough?: StopCondition,
): Promise<Result> {
  await enterDatabase(session, selection)
  try {
    return await session.read(sql, enough)
  } catch (error) {
    if (!selection.where || errnoOf(error) !== UNKNOWN_COLUMN) throw error
    // If the table still has its columns, the filter is at fault, and a new plan would not help.
    await session.query(`SELECT ${projectionOf(selection).list} FROM ${quoteTable(selection.table)} LIMIT 0`)
    const message = `The filter of ${tableLabel(selection.table)} failed. ${(error as Error).message}`
    throw new MillraceError('query-failed', message)
  }
}
