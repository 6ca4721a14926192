import pMap from 'p-map'
import { TEXT } from '../../src/engine/targets/elasticsearch/field-types'
import { uniqueName } from '../rig/workspace'
import type { Bench } from './bench'
import { createIndex } from './ceiling'
import { DATABASE, numbers, once } from './tables'
import { BenchTask, seconds } from './timed'

const CREATING_AT_ONCE = 8

/** Small tables, each into an index of its own, against only creating those indices. One round: it takes minutes. */
export default async function (bench: Bench) {
  const { mysql, search } = bench
  const most = Math.max(4, Math.round(bench.rows / 1000))
  await search.request('PUT', '_cluster/settings', { transient: { 'cluster.max_shards_per_node': 10_000 } })
  for (const count of [Math.round(most / 4), most]) {
    const names = Array.from({ length: count }, (_, at) => `small_${count}_t${at}`)
    const make = (name: string) =>
      `DROP TABLE IF EXISTS ${name}; CREATE TABLE ${name} (id INT PRIMARY KEY, code VARCHAR(16)); INSERT INTO ${name} SELECT n, n FROM ${numbers(10)}`
    await once(mysql, `small_${count}`, names.map(make).join(';'))

    const prefix = uniqueName('bench')
    const properties = { id: { type: 'long' }, code: TEXT }
    const bare = await seconds(() =>
      pMap(names, (name) => createIndex(search, properties, `${prefix}_${name}`), { concurrency: CREATING_AT_ONCE }),
    )
    await search.request('DELETE', `${prefix}*`)
    const task = new BenchTask(bench, [{ from: `${DATABASE}.small_${count}_*` }], {
      naming: { template: '{task}_{table}' },
    })
    const load = await task.catchUp()
    await task.verify('--counts')
    await search.request('DELETE', `${task.name}*`)
    const against = { name: 'creating the indices', value: bare }
    bench.record({
      name: `${count.toLocaleString('en')} small tables`,
      value: load.seconds,
      unit: 's',
      against,
      goal: { atMost: 1.5 },
    })
  }
  await search.request('PUT', '_cluster/settings', { transient: { 'cluster.max_shards_per_node': null } })
}
