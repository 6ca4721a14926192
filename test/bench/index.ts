/**
 * npm run bench [-- PART...]
 *
 * ROWS and ROUNDS set the size, SHAPES the tables of `load` and `apart`, PEERS=debezium adds that peer, and VERBOSE=1 shows each
 * round. The table and the chart go to test-results/bench.
 */
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { leave } from '../rig/lifecycle'
import { server } from '../rig/servers'
import { CHECKOUT } from '../rig/workspace'
import { Bench, row } from './bench'
import { ceiling, readyMade } from './ceiling'
import { chart } from './chart'
import { benchTable } from './tables'
import { BenchTask } from './timed'

const USUAL = ['load', 'backlog', 'latency', 'engine', 'link', 'shaping']
const LONG = ['mapping', 'apart', 'app', 'many', 'memory', 'recheck', 'ui', 'hadoop']

const asked = process.argv.slice(2).flatMap((name) => (name === 'all' ? [...USUAL, ...LONG] : name))
const unknown = asked.find((name) => ![...USUAL, ...LONG].includes(name))
if (unknown) throw new Error(`There is no part "${unknown}". Choose from: all, ${[...USUAL, ...LONG].join(', ')}.`)

process.env.RIG_HEAP ??= '3g'
const [mysql, search] = await Promise.all([server('mysql8'), server('opensearch')])
const bench = new Bench(mysql, search)
await mysql.query('SET GLOBAL innodb_buffer_pool_size = GREATEST(@@innodb_buffer_pool_size, 2147483648)')
const warmUp = await benchTable(mysql, 'narrow', bench.rows / 5)
const bulks = await readyMade(mysql, warmUp)
// The server compiles its code as it runs, and versioned writes through an alias take other paths than plain ones.
for (let round = 0; round < bench.rounds; round++) {
  await ceiling(search, warmUp.properties, bulks)
  await new BenchTask(bench, [{ from: warmUp.from }]).load('--counts')
}

for (const part of asked.length > 0 ? asked : USUAL) await (await import(`./${part}.ts`)).default(bench)

const folder = join(CHECKOUT, 'test-results/bench')
const head = ['Path', 'Millrace', 'Beside it', 'Ratio', 'Goal', '']
const lines = [head, head.map(() => '---'), ...bench.results.map(row)].map((cells) => `| ${cells.join(' | ')} |\n`)
mkdirSync(folder, { recursive: true })
writeFileSync(join(folder, 'results.md'), lines.join(''))
writeFileSync(join(folder, 'results.json'), JSON.stringify(bench.results, null, 2))
writeFileSync(join(folder, 'chart.svg'), chart(bench.results))
await leave()
process.exit()
