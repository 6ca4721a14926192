import type { SqlServer } from '../rig'
import { quiet } from './quiet'
import type { BenchTable } from './tables'

export const HOT_ROWS = 1000
const ROWS_A_COMMIT = 100

let mark = 1e9 + (Date.now() % 1e8)

/** Logs `count` updates: one for each of as many rows, or all on the hot rows. Gives the last value and who holds it. */
export async function makeBacklog(mysql: SqlServer, table: BenchTable, count: number, hot: boolean) {
  const [start] = await mysql.query<{ File: string; Position: number }>('SHOW BINARY LOG STATUS')
  const connection = await mysql.connect()
  const rows = hot ? HOT_ROWS : count
  for (let done = 0; done < count; done += ROWS_A_COMMIT) {
    if (done % rows === 0) mark++
    const after = done % rows
    await connection.query(
      `UPDATE ${table.from} SET customer_id = ${mark} WHERE id > ${after} AND id <= ${after + ROWS_A_COMMIT}`,
    )
  }
  await connection.end()
  await quiet()
  return { start: start!, changes: count, query: { term: { customer_id: mark } }, rows }
}

export type Backlog = Awaited<ReturnType<typeof makeBacklog>>

export function backlogSize(table: BenchTable) {
  return Math.ceil((table.rows * 0.3) / HOT_ROWS) * HOT_ROWS
}
