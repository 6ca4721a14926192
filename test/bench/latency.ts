import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import type { RunningCli } from '../rig/cli'
import type { Bench } from './bench'
import { quiet } from './quiet'
import { benchTable } from './tables'
import { tap } from './tap'
import { BenchTask } from './timed'

const MARK = '"customer_id":2000'
const FIRST_MARK = 2_000_000_000
const ROWS_A_COMMIT = 10
const COMMIT_EVERY_MS = 10
const FOLLOW_SECONDS = 20
/** V8 gives memory back once, at some point in the first two minutes of quiet. That counts too. */
const IDLE_SECONDS = 120
const TICKS_A_SECOND = 100

/** The CPU time that the process takes while nothing changes. It is ended afterwards. */
async function idleShare(cli: RunningCli) {
  const ticks = () => {
    const fields = readFileSync(`/proc/${cli.process.pid}/stat`, 'utf8').split(') ')[1]!.split(' ')
    return Number(fields[11]) + Number(fields[12])
  }
  const before = ticks()
  await sleep(IDLE_SECONDS * 1000)
  const share = (100 * (ticks() - before)) / TICKS_A_SECOND / IDLE_SECONDS
  cli.process.kill()
  await cli.exited
  return share
}

/** From a commit's return to the acknowledgement of its write, at 1,000 changes a second; then the cost of doing nothing. */
export default async function (bench: Bench) {
  const { mysql, search } = bench
  const table = await benchTable(mysql, 'narrow', bench.rows)
  await mysql.query(`UPDATE ${table.from} SET customer_id = 1 WHERE customer_id >= ${FIRST_MARK}`)
  const acknowledgedAt = new Map<number, number>()
  let bytes = 0
  const watcher = await tap(search, false, (bulk) => {
    bytes += bulk.length
    for (let at = bulk.indexOf(MARK); at >= 0; at = bulk.indexOf(MARK, at + 1)) {
      const mark = parseInt(bulk.toString('latin1', at + MARK.length - 4, at + MARK.length + 6))
      if (mark >= FIRST_MARK) acknowledgedAt.set(mark, performance.now())
    }
  })
  const task = new BenchTask(bench, [{ from: table.from }], { target: watcher.spec })
  const connection = await mysql.connect()
  let commits = 0
  const measure = async (name: string, atMost: number, going: () => boolean) => {
    const committedAt = new Map<number, number>()
    for (let due = performance.now(); going(); await sleep(Math.max(0, (due += COMMIT_EVERY_MS) - performance.now()))) {
      const [after, mark] = [(commits * ROWS_A_COMMIT) % table.rows, FIRST_MARK + commits++]
      await connection.query(
        `UPDATE ${table.from} SET customer_id = ${mark} WHERE id > ${after} AND id <= ${after + ROWS_A_COMMIT}`,
      )
      committedAt.set(mark, performance.now())
    }
    await sleep(2000)
    const delays = [...committedAt]
      .map(([mark, at]) => (acknowledgedAt.get(mark) ?? Infinity) - at)
      .sort((a, b) => a - b)
    bench.record({ name: `${name}, median`, value: delays[delays.length >> 1]!, unit: 'ms' })
    bench.record({
      name: `${name}, p99`,
      value: delays[Math.floor(delays.length * 0.99)]!,
      unit: 'ms',
      goal: { atMost },
    })
  }

  // Changes go to the first rows, which the load has passed by then and so does not send again.
  const cli = await task.start()
  while (bytes < table.rows * 40) await sleep(20)
  await measure('Commit to acknowledged write, during a load', 250, () => bytes < table.rows * 420)
  await task.verify('--counts')
  // The index goes on merging for a while after a load.
  await sleep(10_000).then(quiet)
  const until = performance.now() + FOLLOW_SECONDS * 1000
  await measure('Commit to acknowledged write', 50, () => performance.now() < until)
  await task.verify()

  bench.record({
    name: 'Idle task, without the self-check',
    value: await idleShare(cli),
    unit: '% of a core',
    goal: { atMost: 1 },
  })

  task.write({ target: watcher.spec, limits: { selfCheckRowsPerSecond: undefined } })
  const checking = await task.start()
  await task.verify('--counts').then(() => sleep(10_000))
  bench.record({
    name: 'Idle task, checking itself',
    value: await idleShare(checking),
    unit: '% of a core',
    goal: { atMost: 3 },
  })
  await Promise.all([task.remove(), connection.end(), watcher.close()])
}
