import { execFileSync } from 'node:child_process'
import { availableParallelism } from 'node:os'
import { startedByRig } from '../rig/lifecycle'
import type { Bench } from './bench'
import { ceiling, readyMade } from './ceiling'
import { benchTable } from './tables'
import { BenchTask } from './timed'

const pin = (pid: number, first: number, last: number) =>
  execFileSync('taskset', ['--all-tasks', '--cpu-list', '--pid', `${first}-${last}`, String(pid)])

/** The load with the index on half of the cores and all else on the other half, as if it had a machine of its own. */
export default async function (bench: Bench) {
  const [index, source] = [startedByRig('opensearch'), startedByRig('mysql8')]
  const cores = availableParallelism()
  if (!index || !source || cores < 2) return console.log('Skipped "apart": it needs two cores and the rig\'s servers.')
  const table = await benchTable(bench.mysql, 'narrow', bench.rows)
  const bulks = await readyMade(bench.mysql, table)
  const half = Math.floor(cores / 2)
  try {
    pin(index.pid, 0, half - 1)
    for (const pid of [source.pid, process.pid]) pin(pid, half, cores - 1)
    const rates = await bench.alternate({
      ceiling: () => ceiling(bench.search, table.properties, bulks),
      ours: async () => table.rows / (await new BenchTask(bench, [{ from: table.from }]).load('--counts')).load.seconds,
    })
    bench.record({
      name: 'Load, narrow, the index on its own cores',
      value: rates.ours,
      unit: 'rows/s',
      against: { name: 'ceiling', value: rates.ceiling },
      goal: { atLeast: 0.85 },
    })
  } finally {
    for (const pid of [index.pid, source.pid, process.pid]) pin(pid, 0, cores - 1)
  }
}
