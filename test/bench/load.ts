import { type Bench, median } from './bench'
import { bareCopy } from './bare'
import { ceiling, readyMade } from './ceiling'
import { debezium } from './debezium/peer'
import { shapedTables } from './tables'
import { BenchTask } from './timed'

/** The load with default settings, from the start of the process to searchable, and then the full verification. */
export default async function (bench: Bench) {
  for await (const { shape, table } of shapedTables(bench.mysql, bench.rows)) {
    const bulks = await readyMade(bench.mysql, table)
    const runs: Awaited<ReturnType<BenchTask['load']>>[] = []
    const peers = shape === 'narrow' ? await debezium(bench, table) : []
    const rates = await bench.alternate({
      ceiling: () => ceiling(bench.search, table.properties, bulks),
      async ours() {
        runs.push(await new BenchTask(bench, [{ from: table.from }]).load())
        return table.rows / runs.at(-1)!.load.seconds
      },
      bare: () => bareCopy(bench.mysql, bench.search, table, bulks),
      ...(shape === 'narrow' && {
        unrefreshed: () => ceiling(bench.search, table.properties, bulks, { 'index.refresh_interval': -1 }),
      }),
      ...Object.fromEntries(peers.map((peer) => [peer.name, () => peer.timeLoad()])),
    } as Record<string, () => Promise<number>>)

    const load = { name: `Load, ${shape}`, value: rates.ours!, unit: 'rows/s' }
    bench.record({ ...load, against: { name: 'ceiling', value: rates.ceiling! }, goal: { atLeast: 0.85 } })
    if (rates.unrefreshed)
      bench.record({ ...load, against: { name: 'ceiling, refresh off', value: rates.unrefreshed } })
    bench.record({ ...load, against: { name: 'bare copy', value: rates.bare! } })
    for (const { name, tuned } of peers)
      bench.record({ ...load, against: { name, value: rates[name]! }, goal: { atLeast: tuned ? 1 : 2 } })
    bench.record({
      name: `Full verification, ${shape}`,
      value: table.rows / median(runs.map((run) => run.verify.seconds)),
      unit: 'rows/s',
      against: { name: 'load', value: load.value },
      goal: { atLeast: 1.5 },
    })
    const peak = Math.max(...runs.flatMap((run) => [run.load.megabytes, run.verify.megabytes]))
    bench.record({ name: `Peak memory, ${shape}`, value: peak, unit: 'MB', goal: { atMost: 300 } })
  }
}
