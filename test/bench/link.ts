import { TcpProxy } from '../faults/tcp-proxy'
import type { Bench } from './bench'
import { benchTable } from './tables'
import { BenchTask } from './timed'

const ROUND_TRIP_MS = 50

/** The load with both servers far away. */
export default async function (bench: Bench) {
  const { mysql, search } = bench
  const table = await benchTable(mysql, 'narrow', bench.rows)
  const { hostname, port } = new URL(search.url)
  const delay = { delayMs: ROUND_TRIP_MS / 2 }
  const source = await TcpProxy.start(mysql, delay)
  const target = await TcpProxy.start({ host: hostname, port: Number(port) }, delay)
  const far = {
    sources: { main: { ...mysql.spec, host: '127.0.0.1', port: source.port } },
    target: { ...search.spec, url: `http://127.0.0.1:${target.port}` },
  }
  const rate = (overrides: object) => () => new BenchTask(bench, [{ from: table.from }], overrides).loadRate(table.rows)
  const rates = await bench.alternate({ near: rate({}), far: rate(far) })
  const against = { name: 'local', value: rates.near }
  bench.record({
    name: 'Load over 50 ms round trips',
    value: rates.far,
    unit: 'rows/s',
    against,
    goal: { atLeast: 0.8 },
  })
  await Promise.all([source.close(), target.close()])
}
