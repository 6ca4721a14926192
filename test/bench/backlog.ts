import type { Bench } from './bench'
import { createIndex, readyMade, sendBulks } from './ceiling'
import { backlogSize, makeBacklog } from './changes'
import { debezium } from './debezium/peer'
import { benchTable } from './tables'
import { BenchTask } from './timed'

/** Updates that were made while the task was stopped, from the start of the process to searchable. */
export default async function (bench: Bench) {
  const { mysql, search } = bench
  const table = await benchTable(mysql, 'narrow', bench.rows)
  const count = backlogSize(table)
  const task = new BenchTask(bench, [{ from: table.from }])
  await task.catchUp()
  const index = await createIndex(search, table.properties)
  await sendBulks(search, index, await readyMade(mysql, table))
  const updates = await readyMade(mysql, table, `id <= ${count}`)
  const peer = (await debezium(bench)).find(({ tuned }) => tuned)
  const follower = await peer?.loaded(table)

  for (const hot of [false, true]) {
    // Every contender drains the same backlog, which whoever comes first in a round has made.
    let backlog: Awaited<ReturnType<typeof makeBacklog>>
    let turns = 0
    const contenders: Record<string, () => Promise<number>> = {
      ours: async () => count / (await task.catchUp()).seconds,
      ...(!hot && { ceiling: () => sendBulks(search, index, updates) }),
      ...(follower && { peer: async () => count / (await follower.drain(backlog)) }),
    }
    const names = Object.keys(contenders)
    const inTurn = (name: string) => async () => {
      if (turns++ % names.length === 0) backlog = await makeBacklog(mysql, table, count, hot)
      return contenders[name]!()
    }
    const rates = await bench.alternate(Object.fromEntries(names.map((name) => [name, inTurn(name)])))
    const result = {
      name: hot ? 'Backlog, 1,000 hot rows' : 'Backlog, distinct rows',
      value: rates.ours!,
      unit: 'changes/s',
    }
    if (!hot) bench.record({ ...result, against: { name: 'ceiling', value: rates.ceiling! }, goal: { atLeast: 0.75 } })
    if (peer)
      bench.record({ ...result, against: { name: peer.name, value: rates.peer! }, goal: { atLeast: hot ? 5 : 2 } })
    else if (hot) bench.record(result)
  }
  await task.verify()
  await Promise.all([task.remove(), search.dropIndices(index), follower?.remove()])
}
