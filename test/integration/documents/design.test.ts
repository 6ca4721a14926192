import { expect, it } from 'vitest'
import { checkFilter } from '../../../src/engine/checks/filter'
import type { Probe } from '../../../src/engine/model/plan'
import { describeWith } from '../../rig'
import { openSite } from './site'

describeWith('a plan on a real server', ['mariadb', 'opensearch'], (sql, search) => {
  it('has findings for all that would fail or cost', async () => {
    const { db, check } = await openSite(
      sql,
      search,
      `
      CREATE TABLE s_0 (id INT PRIMARY KEY, v INT); CREATE TABLE s_1 (id INT PRIMARY KEY, v TEXT);
      CREATE TABLE d_0 LIKE s_0; CREATE TABLE d_1 LIKE s_0; CREATE TABLE keyless (v INT);
      CREATE TABLE g (id INT PRIMARY KEY, raw INT, v INT AS (raw + 1) VIRTUAL, KEY (v));
      CREATE TABLE c (id INT PRIMARY KEY, v INT, s INT, FOREIGN KEY (s) REFERENCES s_0 (id) ON DELETE CASCADE);
      INSERT INTO s_0 VALUES (1, 1); INSERT INTO s_1 VALUES (1, 'a'); INSERT INTO d_0 VALUES (1, 1); INSERT INTO d_1 VALUES (2, 1)`,
    )
    const findings = await check({
      tables: [
        { from: `${db}.s_*`, to: 'clash', id: 'id' },
        { from: `${db}.d_*`, to: 'apart', id: 'id' },
        { from: `${db}.keyless`, where: 'v IN (SELECT nope FROM c)' },
        { from: `${db}.c`, exclude: ['s'], embed: [{ as: 'd', from: 'd_0', match: { v: 'id' }, many: true }] },
        { from: `${db}.d_1`, fields: { id: { value: '{{ hash(id) }}' } } },
        { from: `${db}.s_0`, to: 'computed', embed: [{ as: 'g', from: 'g', match: { v: 'id' }, many: true }] },
        { from: `${db}.gone` },
        { from: `${db}.none_*` },
      ],
    })
    expect(findings.map(({ level, id, subject }) => `${level} ${id} ${subject.replace(`${db}.`, '')}`)).toEqual([
      'error table-missing gone',
      'warning no-tables none_*',
      'error shard-schemas clash',
      'error shard-keys clash',
      'pass shard-schemas apart',
      'pass shard-keys apart',
      'warning no-key keyless',
      'error query-failed keyless',
      'warning cascade c',
      'warning join-unindexed d_0',
      'warning id-exposes d_1',
      'warning join-virtual g',
    ])
  })

  it("places the server's objection to a filter", async () => {
    const { db, planned } = await openSite(sql, search, 'CREATE TABLE t (id INT PRIMARY KEY, v INT)')
    const filters = ['v > 1, id IN (1, 2)', 'v > 1 AND w < 2', 'v > 1 AND AND id', 'v = nofunction(1)', 'v > 1 AND']
    const offsets = await planned({ tables: [{ from: `${db}.t` }] }, async ({ indices }, { sources }) => {
      const { table } = indices[0]!.datasets[0]!.roots[0]!
      return Promise.all(filters.map(async (where) => (await checkFilter(sources.get('main')!, table, where))?.offset))
    })
    expect(offsets).toEqual([undefined, 10, 10, 4, 9])
  })

  it("previews real rows with their documents and the code's log", async () => {
    const { db, planned } = await openSite(
      sql,
      search,
      `
      CREATE TABLE t (id INT PRIMARY KEY, title TEXT, secret INT); INSERT INTO t VALUES (1, 'red lamp', 7), (2, 'b', 8)`,
    )
    const log: string[] = []
    const tables = [{ from: `${db}.t`, exclude: ['secret'], code: '(row) => (console.log(row.title), row)' }]
    const [fields, samples] = await planned(
      { tables },
      async ({ indices: [index] }) => [index!.spec.fields, await index!.datasets[0]!.sample(1)],
      { onLog: (line) => log.push(line) },
    )
    expect(fields).toMatchObject([{ keyed: true }, { keyed: false }])
    expect(samples).toMatchObject([
      { docs: [{ id: '1', body: '{"id":1,"title":"red lamp"}' }], rows: [{ row: [1, 'red lamp', 7] }] },
    ])
    expect(log).toEqual(['red lamp'])
  })

  it('resolves a rename that touches 100,000 documents in pages', async () => {
    const { db, planned } = await openSite(
      sql,
      search,
      `SET sql_log_bin = 0;
      CREATE TABLE brand (id INT PRIMARY KEY, name INT); CREATE TABLE t (id INT PRIMARY KEY, brand INT, KEY (brand));
      INSERT INTO t SELECT seq, IF(seq <= 100000, 1, 2 + seq % 2) FROM seq_1_to_100010`,
    )
    const tables = [{ from: `${db}.t`, embed: [{ as: 'b', from: 'brand', match: { id: 'brand' } }] }]
    const pages = await planned({ tables }, async ({ indices }) => {
      const dataset = indices[0]!.datasets[0]!
      const probes: Probe[] = []
      const effects = {
        resolve: (probe: Probe) => probes.push(probe),
        write() {},
        reread() {},
        sweep() {},
        rescan() {},
      }
      for (const id of [1, 2])
        dataset.apply({ kind: 'row', table: dataset.watches[1]!, before: [id, 0], after: [id, 1] }, effects)
      const found: string[][] = []
      for await (const rowKeys of dataset.resolve(probes)) found.push(rowKeys)
      return found
    })
    expect([pages.flat().length, new Set(pages.flat()).size]).toEqual([100_005, 100_005])
    expect(Math.max(...pages.map(({ length }) => length))).toBeLessThanOrEqual(5000)
  })
})
