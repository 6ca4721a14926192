import type { Rule } from '../../src/engine/model/task'
import { NUMBERS } from '../cases/scene'
import type { Bench } from './bench'
import { BenchTask } from './timed'

const MB = 2 ** 20
const text = (bytes: number) => `REPEAT(CONCAT(MD5(RAND()), '""\\n', SPACE(29)), ${Math.floor(bytes / 64)})`
const numbers = (most: number) =>
  `(SELECT i + 10000 * k AS i FROM ${NUMBERS}, (SELECT 0 k UNION SELECT 1 UNION SELECT 2 UNION SELECT 3) ks HAVING i <= ${most}) AS n`
const BODIES = 'CREATE TABLE t(id INT PRIMARY KEY, v INT, body LONGTEXT)'
/** The text is stored and not indexed, so that the search server's work does not decide how long a case takes. */
const plain: Partial<Rule> = { fields: { body: { type: 'keyword', index: false } } }

interface Case {
  name: string
  largestMb: number
  setup: string
  rule?: Partial<Rule>
  /** Made while the task is stopped. With it, the catching up is measured in place of the load and the verification. */
  change?: string
}

const CASES: Case[] = [
  {
    name: '40,000 parents, the last 3,000 with 100 children of 1 KB',
    largestMb: 0.1,
    setup: `CREATE TABLE t(id INT PRIMARY KEY); CREATE TABLE c(id INT PRIMARY KEY AUTO_INCREMENT, t INT, body TEXT, KEY(t));
      INSERT INTO t SELECT i FROM ${numbers(40_000)};
      INSERT INTO c(t, body) SELECT id, ${text(1024)} FROM t, ${numbers(100)} WHERE id > 37000 ORDER BY id`,
    rule: { embed: [{ as: 'c', from: 'c', match: { t: 'id' }, many: true, ...plain }] },
  },
  {
    name: '3,000 small rows, then 1,500 that embed the same row of 200 KB',
    largestMb: 0.2,
    setup: `CREATE TABLE t(id INT PRIMARY KEY, c INT); CREATE TABLE c(id INT PRIMARY KEY, body LONGTEXT);
      INSERT INTO c VALUES (0, ''), (1, ${text(200_000)}); INSERT INTO t SELECT i, i > 3000 FROM ${numbers(4500)}`,
    rule: { embed: [{ as: 'big', from: 'c', match: { id: 'c' }, ...plain }] },
  },
  {
    name: 'NOBLOB, one update of 20,000 small rows and 1,500 of 200 KB',
    largestMb: 0.2,
    setup: `${BODIES}; INSERT INTO t SELECT i, 0, IF(i > 20000, ${text(200_000)}, 'x') FROM ${numbers(21_500)}`,
    rule: plain,
    change: "SET binlog_row_image = 'NOBLOB'; UPDATE t SET v = 1",
  },
  ...[20, 60].map((size) => ({
    name: `four rows of ${size} MB`,
    largestMb: size,
    setup: `${BODIES}; INSERT INTO t SELECT i, 0, ${text(size * MB)} FROM ${numbers(4)}`,
    rule: plain,
  })),
  {
    name: 'four rows of 60 MB without a key',
    largestMb: 60,
    setup: `CREATE TABLE t(v INT, body LONGTEXT); INSERT INTO t SELECT i, ${text(60 * MB)} FROM ${numbers(4)}`,
    rule: plain,
  },
  {
    name: 'four rows of 60 MB, inserted and updated',
    largestMb: 60,
    setup: BODIES,
    rule: plain,
    change: `INSERT INTO t SELECT i, 0, ${text(60 * MB)} FROM ${numbers(4)}; UPDATE t SET body = REVERSE(body)`,
  },
  {
    name: 'two rows of 60 MB in a table outside the task',
    largestMb: 0,
    setup: `${BODIES}; CREATE TABLE other LIKE t`,
    change: `INSERT INTO other SELECT i, 0, ${text(60 * MB)} FROM ${numbers(2)}; INSERT INTO t VALUES (1, 1, 'x')`,
  },
]

/** Peak memory on data whose first rows say nothing of its last. CASES is a pattern that picks some by name. */
export default async function (bench: Bench) {
  for (const { name, largestMb, setup, rule, change } of CASES) {
    if (!new RegExp(process.env.CASES ?? '').test(name)) continue
    const database = await bench.mysql.createDatabase('uneven')
    const task = new BenchTask(bench, [{ from: `${database}.t`, ...rule }])
    const record = (step: string, { megabytes }: { megabytes: number }) =>
      bench.record({
        name: `Peak memory, ${step}: ${name}`,
        value: megabytes,
        unit: 'MB',
        goal: { atMost: Math.floor(300 + 4 * largestMb) },
      })
    try {
      await bench.mysql.query(`USE ${database}; ${setup}`)
      const load = await task.catchUp()
      if (change) await bench.mysql.query(`USE ${database}; ${change}`)
      record(change ? 'following' : 'load', change ? await task.catchUp() : load)
      const verification = await task.verify()
      if (!change) record('verification', verification)
    } finally {
      await Promise.all([task.remove(), bench.mysql.dropDatabase(database)])
    }
  }
}
