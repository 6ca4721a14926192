import { setTimeout as sleep } from 'node:timers/promises'
import { bareFollow } from './bare'
import type { Bench } from './bench'
import { createIndex, readyMade, sendBulks } from './ceiling'
import { type Backlog, backlogSize, makeBacklog } from './changes'
import { debezium } from './debezium/peer'
import { benchTable } from './tables'
import { BenchTask } from './timed'

const REFRESH_MS = 1500

type Drain = (backlog: Backlog) => Promise<number>

/** A task and an index that both hold the narrow table, ready to be timed on backlogs. */
export async function loadedForBacklogs(bench: Bench) {
  const { mysql, search } = bench
  const table = await benchTable(mysql, 'narrow', bench.rows)
  const count = backlogSize(table)
  const task = new BenchTask(bench, [{ from: table.from }])
  await task.catchUp()
  const index = await createIndex(search, table.properties)
  await sendBulks(search, index, await readyMade(mysql, table))
  const updates = await readyMade(mysql, table, `id <= ${count}`)
  return {
    table,
    ours: async () => count / (await task.catchUp()).seconds,
    ceiling: () => sendBulks(search, index, updates),
    /** With refreshes on the way, as Millrace asks for them. */
    async refreshed() {
      let sending = true
      const [rate] = await Promise.all([
        sendBulks(search, index, updates).finally(() => (sending = false)),
        (async () => {
          while (await sleep(REFRESH_MS).then(() => sending)) await search.request('POST', `${index}/_refresh`)
        })(),
      ])
      return rate
    },
    bare: (backlog: Backlog) => bareFollow(mysql, search, index, backlog),
    /** Every contender drains the same backlog, which whoever comes first in a round has made. */
    race(hot: boolean, contenders: Record<string, Drain>) {
      const names = Object.keys(contenders)
      let backlog: Backlog
      let turns = 0
      const inTurn = (name: string) => async () => {
        if (turns++ % names.length === 0) backlog = await makeBacklog(mysql, table, count, hot)
        return contenders[name]!(backlog)
      }
      return bench.alternate(Object.fromEntries(names.map((name) => [name, inTurn(name)])))
    },
    async finish() {
      await task.verify()
      await Promise.all([task.remove(), search.dropIndices(index)])
    },
  }
}

/** Updates that were made while the task was stopped, from the start of the process to searchable. */
export default async function (bench: Bench) {
  const { table, ours, ceiling, refreshed, bare, race, finish } = await loadedForBacklogs(bench)
  const peer = (await debezium(bench, table)).find(({ tuned }) => tuned)
  const follower = await peer?.loaded()

  for (const hot of [false, true]) {
    const rates = await race(hot, {
      ours,
      ...(!hot && { ceiling, refreshed, bare }),
      ...(follower && { peer: async (backlog: Backlog) => backlog.changes / (await follower.drain(backlog)) }),
    })
    const result = {
      name: hot ? 'Backlog, 1,000 hot rows' : 'Backlog, distinct rows',
      value: rates.ours!,
      unit: 'changes/s',
    }
    if (!hot) {
      const best = Math.max(rates.ceiling!, rates.refreshed!)
      bench.record({ ...result, against: { name: 'ceiling', value: best }, goal: { atLeast: 0.75 } })
      bench.record({ ...result, against: { name: 'bare follower', value: rates.bare! } })
    }
    if (peer)
      bench.record({ ...result, against: { name: peer.name, value: rates.peer! }, goal: { atLeast: hot ? 5 : 2 } })
    else if (hot) bench.record(result)
  }
  await Promise.all([finish(), follower?.remove()])
}
