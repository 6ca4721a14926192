import type { Rule } from '../../src/engine/model/task'
import type { Bench } from './bench'
import { bulkLine, Bulks, ceiling, propertiesOf } from './ceiling'
import { benchTable, DATABASE, numbers, once } from './tables'
import { BenchTask } from './timed'

const SHARDS = 64
const LINES_AN_ORDER = 3

/** Filters with expressions, shards and joins. */
export default async function (bench: Bench) {
  const { mysql, search } = bench
  const table = await benchTable(mysql, 'narrow', bench.rows / 2)
  const { name, from, rows } = table
  const shards = Array.from({ length: SHARDS }, (_, at) => `shard_${rows}_${at}`)
  const fill = (shard: string, at: number) =>
    `DROP TABLE IF EXISTS ${shard}; CREATE TABLE ${shard} LIKE ${name};
     INSERT INTO ${shard} SELECT * FROM ${name} WHERE id > ${(at * rows) / SHARDS} AND id <= ${((at + 1) * rows) / SHARDS}; ANALYZE TABLE ${shard}`
  await once(mysql, `shard_${rows}`, shards.map(fill).join(';'))

  const rate = (rule: Rule) => () => new BenchTask(bench, [rule]).loadRate(rows)
  const fields = {
    sku: { value: '{{ lower(sku) }}' },
    label: { value: "{{ concat(status, '-', qty) }}" },
    color: { value: "{{ json_key(attrs, 'color') }}" },
  }
  const rates = await bench.alternate({
    plain: rate({ from }),
    shaped: rate({ from, where: "qty >= 0 AND sku <> 'none'", fields }),
    sharded: rate({ from: `${DATABASE}.shard_${rows}_*` }),
  })
  const plain = { unit: 'rows/s', against: { name: 'plain load', value: rates.plain } }
  bench.record({
    ...plain,
    name: 'Load with a filter and three expressions',
    value: rates.shaped,
    goal: { atLeast: 0.85 },
  })
  bench.record({ ...plain, name: `Load of ${SHARDS} shards`, value: rates.sharded, goal: { atLeast: 1 } })

  const [lines, customers] = [`lines_${rows}`, 'customers']
  await once(
    mysql,
    lines,
    `DROP TABLE IF EXISTS ${lines}, ${customers};
     CREATE TABLE ${customers} (id INT PRIMARY KEY, name VARCHAR(60), country CHAR(2));
     INSERT INTO ${customers} SELECT n - 1, CONCAT('Customer ', n), UPPER(LEFT(MD5(n), 2)) FROM ${numbers(100_000)};
     CREATE TABLE ${lines} (id INT PRIMARY KEY, order_id BIGINT UNSIGNED, sku VARCHAR(32), amount DECIMAL(10, 2), KEY (order_id));
     INSERT INTO ${lines} SELECT n, CEIL(n / ${LINES_AN_ORDER}), LEFT(MD5(n % 9000), 10), n % 5000 / 100 FROM ${numbers(rows * LINES_AN_ORDER)};
     ANALYZE TABLE ${lines}, ${customers}`,
  )
  const embed = [
    { as: 'customer', from: `${DATABASE}.${customers}`, match: { id: 'customer_id' } },
    { as: 'lines', from: `${DATABASE}.${lines}`, match: { order_id: 'id' }, many: true },
  ]
  const joined: Rule = { from, embed }

  // The ceiling for these documents: the same ones, read back, into the same mapping.
  const model = new BenchTask(bench, [joined])
  await model.catchUp()
  await model.verify()
  type Page = { _scroll_id: string; hits: { hits: { _id: string; _source: object }[] } }
  const bulks = new Bulks()
  let page = await search.request<Page>('POST', `${model.name}/_search?scroll=1m`, { size: 5000, sort: ['_doc'] })
  for (
    ;
    page.hits.hits.length > 0;
    page = await search.request('POST', '_search/scroll', { scroll: '1m', scroll_id: page._scroll_id })
  ) {
    for (const hit of page.hits.hits) bulks.add(bulkLine(hit._id, JSON.stringify(hit._source)))
  }
  const properties = await propertiesOf(search, model.name)
  await model.remove()
  const join = await bench.alternate({
    ceiling: () => ceiling(search, properties, bulks.close()),
    ours: rate(joined),
  })
  const against = { name: 'ceiling', value: join.ceiling }
  bench.record({ name: 'Load with two joins', value: join.ours, unit: 'rows/s', against, goal: { atLeast: 0.6 } })
}
