import { execFileSync } from 'node:child_process'
import { availableParallelism } from 'node:os'
import { startedByRig } from '../rig/lifecycle'
import { loadedForBacklogs } from './backlog'
import type { Bench } from './bench'
import { ceiling, readyMade } from './ceiling'
import { shapedTables } from './tables'
import { BenchTask } from './timed'

const pin = (pid: number, first: number, last: number) =>
  execFileSync('taskset', ['--all-tasks', '--cpu-list', '--pid', `${first}-${last}`, String(pid)])

/** Loads and a backlog with the index on half of the cores and all else on the other half, as if it had a machine of its own. */
export default async function (bench: Bench) {
  const [index, source] = [startedByRig('opensearch'), startedByRig('mysql8')]
  const cores = availableParallelism()
  if (!index || !source || cores < 2) return console.log('Skipped "apart": it needs two cores and the rig\'s servers.')
  const half = Math.floor(cores / 2)
  const record = (path: string, unit: string, atLeast: number, rates: Record<string, number>) =>
    bench.record({
      name: `${path}, the index on its own cores`,
      value: rates.ours!,
      unit,
      against: { name: 'ceiling', value: rates.ceiling! },
      goal: { atLeast },
    })
  const pinned = <T>(work: () => Promise<T>) => {
    pin(index.pid, 0, half - 1)
    for (const pid of [source.pid, process.pid]) pin(pid, half, cores - 1)
    return work().finally(() => [index.pid, source.pid, process.pid].forEach((pid) => pin(pid, 0, cores - 1)))
  }

  for await (const { shape, table } of shapedTables(bench.mysql, bench.rows)) {
    const bulks = await readyMade(bench.mysql, table)
    const contenders = {
      ceiling: () => ceiling(bench.search, table.properties, bulks),
      ours: () => new BenchTask(bench, [{ from: table.from }]).loadRate(table.rows),
    }
    record(`Load, ${shape}`, 'rows/s', 0.85, await pinned(() => bench.alternate(contenders)))
  }
  const loaded = await loadedForBacklogs(bench)
  const rates = await pinned(() => loaded.race(false, { ours: loaded.ours, ceiling: loaded.ceiling }))
  record('Backlog, distinct rows', 'changes/s', 0.75, rates)
  await loaded.finish()
}
