import { expect, it } from 'vitest'
import type { Unsearchable } from '../../../src/engine/model/target'
import { readDocuments, parseExactly } from '../../cases/documents'
import type { SearchServer, SqlServer } from '../../rig'
import { openSite, type Shaping, verified } from '../documents/site'

type Site = Awaited<ReturnType<typeof openSite>>

/** The ids that a query finds, in order. */
export async function found(search: SearchServer, index: string, query: object): Promise<string> {
  const { hits } = await search.request<{ hits: { hits: { _id: string }[] } }>('POST', `${index}/_search`, {
    query,
    size: 500,
  })
  return hits.hits
    .map(({ _id }) => Number(_id))
    .sort((a, b) => a - b)
    .join()
}

export function unsearchable(site: Site, shaping: Shaping): Promise<Unsearchable[]> {
  return site.planned(shaping, async ({ indices }, { target }) =>
    (await target.attach(indices[0]!.spec))!.unsearchable!(),
  )
}

const counts = (fields: Unsearchable[]) => Object.fromEntries(fields.map(({ path, documents }) => [path, documents]))

export function findableSuite(sql: SqlServer, search: SearchServer): void {
  const openSearch = search.name.startsWith('opensearch')
  const listsSkipped = search.name !== 'es5'
  const hasFlatType = !['es5', 'es6'].includes(search.name)

  it.runIf(hasFlatType).each([
    ['from its rows', true],
    ['by its first value, in an empty table', false],
  ])('searches JSON that is mapped %s, and refuses no shape', async (_, filled) => {
    const rows = `INSERT INTO t VALUES (1, '{"colour":"red","size":{"w":2}}', '["Sale","new arrival"]', '[9, 10.5]')`
    const site = await openSite(
      sql,
      search,
      `CREATE TABLE t (id INT PRIMARY KEY, j JSON, tags JSON, n JSON); ${filled ? rows : 'DO 0'}`,
    )
    const { db, run } = site
    const shaping = { tables: [{ from: `${db}.t`, to: db }] }
    const replication = site.replicate(shaping)
    await replication.start()
    if (!filled) await run(rows)
    await replication.clean()

    const odd = [
      '[1, "x", [{}], null]',
      '"text"',
      '7',
      'true',
      '{}',
      '[]',
      '{"":1,".":{"a..b":2},"n":1.10}',
      '{"a\\\\u0000b": 1}',
    ]
    await run(`INSERT INTO t VALUES ${odd.map((json, at) => `(${at + 2}, '${json}', '${json}', '${json}')`).join()};
      INSERT INTO t (id, j) VALUES (20, JSON_OBJECT('colour', 'blue', 'long', REPEAT('x', 40000))), (21, NULL);
      INSERT INTO t (id, j) SELECT seq, JSON_OBJECT(CONCAT('key', seq), 'v') FROM seq_100_to_1300`)
    await verified(replication)

    const queries = [
      { match: { 'j.colour': 'red' } },
      { term: { 'j.size.w': 2 } },
      { term: { 'j.key1300': 'v' } },
      { term: { 'j.colour': 'blue' } },
      { match: { tags: 'arrival' } },
      { term: { 'tags.keyword': 'Sale' } },
      { range: { n: { gt: 10.2 } } },
    ]
    expect(await Promise.all(queries.map((query) => found(search, db, query)))).toEqual([
      '1',
      '1',
      '1300',
      '20',
      '1',
      '1',
      '1',
    ])
    expect(JSON.stringify(await search.request('GET', `${db}/_mapping`))).not.toContain('key1300')

    const documents = (await readDocuments(search, db)) as Record<string, Record<string, unknown>>
    for (const [at, json] of odd.entries()) {
      const { _millrace: aside, ...document } = documents[at + 2]!
      const value = parseExactly(json.replace('\\\\', '\\'))
      // Only Elasticsearch needs a stand-in for these, and it keeps the value beside it.
      expect(
        openSearch ? document : { ...document, ...(aside as { original?: object })?.original },
        json,
      ).toMatchObject({ j: value, tags: value, n: value })
    }
    expect(counts(await unsearchable(site, shaping))).toEqual(
      // Rows 2 to 5 are no objects, 8 and 9 are, and 20 is too long. Elasticsearch refuses the key of row 9.
      openSearch ? { j: 5, tags: 2, n: 4 } : { j: 1, n: 6 },
    )
  })

  it('searches what expressions and code make, whatever comes first', async () => {
    const site = await openSite(
      sql,
      search,
      `CREATE TABLE t (id INT PRIMARY KEY, tags VARCHAR(40), j JSON, total INT, votes INT);
       INSERT INTO t VALUES (1, 'Dark Red,blue', '{"size":9}', 8, 2)`,
    )
    const { db, run } = site
    const code = `(row) => ({ ...row, rating: row.total / row.votes, typed: row.votes, day: row.id < 3 ? '2024-01-0' + row.id : 'soon' })`
    const fields = { tags: { value: '{{ split(tags) }}' }, size: { value: '{{ j.size }}' }, typed: { type: 'short' } }
    const shaping = { tables: [{ from: `${db}.t`, to: db, exclude: ['j'], fields, code }] }
    const replication = site.replicate(shaping)
    await replication.clean()
    await run(`INSERT INTO t VALUES (2, 'blue', '{"size":10.5}', 13, 3), (3, '', '{"size":"XL"}', 1, 1)`)
    await verified(replication)

    const queries = [
      { range: { rating: { gte: 4.2 } } },
      { range: { size: { gt: 10 } } },
      { term: { 'size.keyword': 'XL' } },
      { range: { day: { gt: '2024-01-01||+1h' } } },
      { match: { tags: 'red' } },
    ]
    expect(await Promise.all(queries.map((query) => found(search, db, query)))).toEqual(['2', '2', '3', '2', '1'])
    expect(
      await search.request('POST', `${db}/_search`, { aggs: { tags: { terms: { field: 'tags.keyword' } } } }),
    ).toMatchObject({
      aggregations: { tags: { buckets: [{ key: 'blue', doc_count: 2 }, { key: 'Dark Red' }] } },
    })
    expect(JSON.stringify(await search.request('GET', `${db}/_mapping`))).toContain('"typed":{"type":"short"}')
    if (listsSkipped) expect(counts(await unsearchable(site, shaping))).toEqual({ size: 1, day: 1 })
  })

  it('goes on when a number or a text is widened, and counts what the field cannot index', async () => {
    const site = await openSite(
      sql,
      search,
      `CREATE TABLE t (id INT PRIMARY KEY, n TINYINT, m DECIMAL(5,2), f FLOAT, s CHAR(3), q INT); INSERT INTO t VALUES (1, 1, 1, 1, 'a', 1)`,
    )
    const { db, run } = site
    const shaping = { tables: [{ from: `${db}.t`, to: db }] }
    const replication = site.replicate(shaping)
    await replication.clean()
    await run(`ALTER TABLE t MODIFY n BIGINT, MODIFY m DECIMAL(14,4), MODIFY f DOUBLE, MODIFY s TEXT, MODIFY q DECIMAL(8,2);
      INSERT INTO t VALUES (2, 9007199254740993, 1.0001, 1.000000001, 'the back door', 4.33), (3, 9007199254740992, 0, 0, REPEAT('long ', 2000), 4)`)
    await verified(replication)

    const queries = [
      { term: { n: '9007199254740993' } },
      { range: { m: { gt: 1 } } },
      { range: { f: { gt: 1 } } },
      { match: { s: 'door' } },
      { term: { q: 4 } },
      { range: { 'q.number': { gt: 4.2 } } },
    ]
    expect(await Promise.all(queries.map((query) => found(search, db, query)))).toEqual(['2', '2', '2', '2', '3', '2'])
    if (!listsSkipped) return
    expect(await unsearchable(site, shaping)).toEqual([
      { path: 'q', documents: 1, rebuild: true, reason: expect.stringMatching(/fraction/) },
      { path: 's.keyword', documents: 1, reason: expect.stringMatching(/8,191/) },
    ])
  })

  it.runIf(openSearch)(
    'finds points and shapes, also a ring that repeats a point, and counts invalid ones',
    async () => {
      const shape = (text: string, srid = 0) => `ST_GeomFromText('${text}', ${srid})`
      const site = await openSite(
        sql,
        search,
        `CREATE TABLE t (id INT PRIMARY KEY, p POINT, area POLYGON, plan POINT); INSERT INTO t VALUES
       (1, ${shape('POINT(2.35 48.85)', 4326)}, ${shape('POLYGON((0 0,0 2,0 2,2 2,2 0,0 0))')}, ${shape('POINT(500000 4649776)')}),
       (2, ${shape('POINT(139.7 35.7)', 4326)}, ${shape('POLYGON((0 0,1 1,1 0,0 1,0 0))')}, NULL)`,
      )
      const shaping = { tables: [{ from: `${site.db}.t`, to: site.db }] }
      await verified(site.replicate(shaping))
      const queries = [
        { geo_distance: { distance: '10km', p: [2.3, 48.8] } },
        { geo_shape: { area: { shape: { type: 'point', coordinates: [1.5, 1.5] } } } },
        { range: { 'plan.coordinates': { gt: 4e6 } } },
      ]
      expect(await Promise.all(queries.map((query) => found(search, site.db, query)))).toEqual(['1', '1', '1'])
      expect(counts(await unsearchable(site, shaping))).toEqual({ area: 1 })
    },
  )

  it.runIf(hasFlatType)('takes any JSON in embedded rows and in a column that is added later', async () => {
    const site = await openSite(
      sql,
      search,
      `CREATE TABLE t (id INT PRIMARY KEY); CREATE TABLE line (id INT PRIMARY KEY, t INT, KEY (t)); INSERT INTO t VALUES (1), (2)`,
    )
    const { db, run } = site
    const embed = [{ as: 'lines', from: 'line', match: { t: 'id' }, many: true, nested: true }]
    const replication = site.replicate({ tables: [{ from: `${db}.t`, to: db, embed }] })
    await replication.clean()
    await run(`ALTER TABLE t ADD tags JSON, ADD at TIME; ALTER TABLE line ADD j JSON`)
    await replication.clean()
    await run(
      `UPDATE t SET tags = '["red"]', at = '10:00:00' WHERE id = 1; INSERT INTO line VALUES (1, 1, '{"a":"b"}')`,
    )
    await replication.clean()
    await run(
      `UPDATE t SET tags = '{"odd":"one"}' WHERE id = 2; INSERT INTO line VALUES (2, 2, '{"a":"c"}'), (3, 2, '[7]')`,
    )
    await verified(replication)
    const queries = [
      { match: { tags: 'red' } },
      { nested: { path: 'lines', query: { term: { 'lines.j.a': 'c' } } } },
      { term: { at: '10:00:00' } },
    ]
    expect(await Promise.all(queries.map((query) => found(search, db, query)))).toEqual(['1', '2', '1'])
  })
}
