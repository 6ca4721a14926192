import { built } from '../rig/builds'
import { spawnMillrace } from '../rig/cli'
import type { Bench } from './bench'
import { numbers } from './tables'
import { BenchTask, peakMegabytes } from './timed'

const ROWS = 2000

/** A verification that has to look again at many large documents, all of which differ. */
export default async function (bench: Bench) {
  const { mysql } = bench
  const database = await mysql.createDatabase('bench')
  await mysql.query(`USE ${database}; SET sql_log_bin = 0; CREATE TABLE t (id INT PRIMARY KEY, v INT, body MEDIUMBLOB);
    INSERT INTO t SELECT n, 0, REPEAT('x', 150000) FROM ${numbers(ROWS)}`)
  const task = new BenchTask(bench, [{ from: `${database}.t` }], { mode: 'load' })
  await task.catchUp()
  await mysql.query(`SET sql_log_bin = 0; UPDATE ${database}.t SET v = 1`)
  await built('cli')
  const cli = await spawnMillrace(['verify', task.file, '--state', task.state])
  let value = 0
  const watch = setInterval(() => (value = Math.max(value, peakMegabytes(cli.process.pid))), 50)
  const { stdout, stderr } = await cli.exited.finally(() => clearInterval(watch))
  await Promise.all([task.remove(), mysql.dropDatabase(database)])
  if (!stdout.includes('2,000 different')) throw new Error(stdout + stderr)
  bench.record({ name: 'Peak memory, 2,000 differences of 200 kB', value, unit: 'MB', goal: { atMost: 300 } })
}
