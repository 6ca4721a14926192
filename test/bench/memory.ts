import type { Bench } from './bench'
import { benchTable } from './tables'
import { BenchTask } from './timed'
import uneven from './uneven'

/** Uneven data, and then ten times the rows of the load's benchmark. */
export default async function (bench: Bench) {
  await uneven(bench)
  if (process.env.CASES) return
  const table = await benchTable(bench.mysql, 'narrow', bench.rows * 10)
  const { load, verify } = await new BenchTask(bench, [{ from: table.from }]).load()
  const size = `${table.rows.toLocaleString('en')} rows`
  bench.record({ name: `Peak memory, load of ${size}`, value: load.megabytes, unit: 'MB', goal: { atMost: 300 } })
  bench.record({
    name: `Peak memory, verification of ${size}`,
    value: verify.megabytes,
    unit: 'MB',
    goal: { atMost: 300 },
  })
  const against = { name: 'load', value: table.rows / load.seconds }
  bench.record({
    name: `Full verification, ${size}`,
    value: table.rows / verify.seconds,
    unit: 'rows/s',
    against,
    goal: { atLeast: 1.5 },
  })
}
