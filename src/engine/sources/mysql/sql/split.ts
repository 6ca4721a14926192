import type { KeyRange } from '../../../model/source'
import type { Key } from '../../../model/table'
import { project } from './cells'
import type { SqlTable } from './columns'
import { alongKey, keyColumns, keyOrder, rangeConditions, whereClause } from './keys'
import type { Pool } from './pool'
import { quoteName, quoteTable } from './quote'

/** Above this many rows the estimate is good enough, and a count would hold up the first row. */
export const TRUSTED_ESTIMATE = 100_000

/** Cuts by arithmetic where integer keys are dense, and otherwise by stepping through the index. */
export async function splitTable(pool: Pool, table: SqlTable, parts: number): Promise<Key[]> {
  if (parts < 2 || !table.key.length) return []
  const dense = await splitDense(pool, table, parts)
  if (dense) return dense
  const rows =
    table.rows > TRUSTED_ESTIMATE
      ? table.rows
      : Number((await pool.query(`SELECT COUNT(*) FROM ${quoteTable(table)}`))[0]![0])
  const step = Math.ceil(rows / parts)
  const cuts: Key[] = []
  while (cuts.length < parts - 1 && (cuts.length + 1) * step < rows) {
    const cut = await keyAhead(pool, table, { after: cuts.at(-1) }, step)
    if (!cut) break
    cuts.push(cut)
  }
  return cuts
}

async function splitDense(pool: Pool, table: SqlTable, parts: number): Promise<Key[] | undefined> {
  const [column, ...others] = keyColumns(table)
  if (others.length || column!.kind !== 'integer') return undefined
  const name = quoteName(column!.name)
  const [min, max] = (await pool.query(`SELECT MIN(${name}), MAX(${name}) FROM ${quoteTable(table)}`))[0]!
  if (min === null) return []
  if (typeof min !== 'number' || typeof max !== 'number' || max - min > 1.5 * table.rows) return undefined
  const step = Math.ceil((max - min + 1) / parts)
  return Array.from({ length: parts - 1 }, (_, i) => [min - 1 + (i + 1) * step]).filter(([cut]) => cut! < max)
}

/**
 * The key of the range's `rows`-th row. An index on prefixes cannot sort, and is read in its own order: the answer
 * is then some key of the range, about that far in.
 */
export async function keyAhead(pool: Pool, table: SqlTable, range: KeyRange, rows: number): Promise<Key | undefined> {
  const { list, finish } = project(keyColumns(table))
  const order = table.keyIndex?.unordered ? '' : ` ORDER BY ${keyOrder(table)}`
  const where = whereClause(rangeConditions(table, range))
  const found = await pool.query(`SELECT ${list} FROM ${alongKey(table)}${where}${order} LIMIT 1 OFFSET ${rows - 1}`)
  return finish(found)[0] as Key | undefined
}
