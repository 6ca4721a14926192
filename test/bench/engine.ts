import { decode } from './bare'
import type { Bench } from './bench'
import { readAsJson } from './ceiling'
import { backlogSize, makeBacklog } from './changes'
import { benchTable } from './tables'
import { tap } from './tap'
import { BenchTask, seconds } from './timed'

/** The engine into a sink that discards, from the first bulk to the last, against its drivers with nothing around them. */
export default async function (bench: Bench) {
  const { mysql } = bench
  const table = await benchTable(mysql, 'narrow', bench.rows)
  let times: number[] = []
  const sink = await tap(bench.search, true, () => times.push(performance.now()))
  const spanOf = async (task: BenchTask) => {
    times = []
    await task.catchUp()
    return (times.at(-1)! - times[0]!) / 1000
  }
  const newTask = (mode: 'both' | 'follow') => new BenchTask(bench, [{ from: table.from }], { target: sink.spec, mode })

  const load = await bench.alternate({
    bare: async () =>
      table.rows / (await seconds(() => readAsJson(mysql, `SELECT * FROM ${table.from}`, () => undefined))),
    async ours() {
      const task = newTask('both')
      return table.rows / (await spanOf(task).finally(() => task.remove()))
    },
  })
  const against = { name: 'mysql2 and JSON.stringify', value: load.bare }
  bench.record({ name: 'Engine alone, load', value: load.ours, unit: 'rows/s', against, goal: { atLeast: 0.7 } })

  const count = backlogSize(table)
  const tasks = Array.from({ length: bench.rounds }, () => newTask('follow'))
  for (const task of tasks) await task.catchUp()
  const backlog = await makeBacklog(mysql, table, count, false)
  const follow = await bench.alternate({
    bare: async () => count / (await seconds(() => decode(mysql, backlog, () => undefined))),
    async ours() {
      const task = tasks.pop()!
      return count / (await spanOf(task).finally(() => task.remove()))
    },
  })
  const decoder = { name: 'zongji', value: follow.bare }
  bench.record({
    name: 'Engine alone, follow',
    value: follow.ours,
    unit: 'changes/s',
    against: decoder,
    goal: { atLeast: 0.6 },
  })
  await sink.close()
}
