import { setTimeout as sleep } from 'node:timers/promises'
import type { SearchServer, SqlServer } from '../rig'

/** Spoils an index behind the task's back. An altered document gets a `qty` of -1. */
export async function plant(
  search: SearchServer,
  index: string,
  ids: { remove?: string; alter?: string; add?: string },
) {
  const path = (id: string, verb = '_doc') => `${index}/${verb}/${encodeURIComponent(id)}?refresh=true`
  if (ids.remove) await search.request('DELETE', path(ids.remove))
  if (ids.alter) await search.request('POST', path(ids.alter, '_update'), { doc: { qty: -1 } })
  if (ids.add) await search.request('PUT', path(ids.add), { note: 'planted' })
}

/**
 * About 1,000 changes a second to the rows up to `most`: updates, deletes and inserts, and one row that flips between
 * two values. Gives the function that stops them.
 */
export function churn(mysql: SqlServer, table: string, most: number) {
  let going = true
  const done = (async () => {
    const connection = await mysql.connect()
    for (let step = 0, due = performance.now(); going; step++) {
      const id = 2 + ((step * 7919) % (most - 20))
      await connection.query(`UPDATE ${table} SET qty = ${step % 100} WHERE id BETWEEN ${id} AND ${id + 7};
        UPDATE ${table} SET qty = ${step % 2} WHERE id = 1;
        ${step % 2 ? `DELETE FROM ${table} WHERE id = ${id + 9}` : `REPLACE INTO ${table} (id, qty) VALUES (${-step - 1}, 1)`}`)
      await sleep(Math.max(0, (due += 10) - performance.now()))
    }
    await connection.end()
  })()
  return () => ((going = false), done)
}
