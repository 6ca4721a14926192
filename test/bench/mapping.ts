import type { Bench } from './bench'
import { shapedTables } from './tables'
import { BenchTask } from './timed'

/** What the leaner mapping gains. */
export default async function (bench: Bench) {
  for await (const { shape, table } of shapedTables(bench.mysql, bench.rows)) {
    const rate = (lean: boolean) => () =>
      new BenchTask(bench, [{ from: table.from, settings: { lean } }]).loadRate(table.rows)
    const { lean, usual } = await bench.alternate({ usual: rate(false), lean: rate(true) })
    const against = { name: 'default mapping', value: usual }
    bench.record({ name: `Load with the leaner mapping, ${shape}`, value: lean, unit: 'rows/s', against })
  }
}
