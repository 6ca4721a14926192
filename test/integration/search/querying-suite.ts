import { expect, it } from 'vitest'
import type { SearchRequest, SearchResult } from '../../../src/engine/api'
import type { Rule } from '../../../src/engine/model/task'
import type { SearchServer, SqlServer } from '../../rig'
import { Shop } from '../service/shop'

export const DOORS = `
  ALTER TABLE items ADD city VARCHAR(40), ADD code VARCHAR(40), ADD memo VARCHAR(40), ADD big BIGINT;
  UPDATE items SET city = 'Lyon', big = 9007199254740992;
  UPDATE items SET name = 'Red <b>Door</b>', city = 'Osaka', code = 'Left Wing', memo = 'fragile', big = 9007199254740993 WHERE id = 7;
  UPDATE items SET name = 'Blue door' WHERE id = 8`
export const FIELDS = { code: { type: 'keyword' }, memo: { index: false } }

/** Loads the shop's table, and leaves the task stopped. */
export async function loaded(shop: Shop, rule: Partial<Rule> = {}) {
  const service = await shop.service()
  const { calls, context } = service
  const task = { ...shop.task, tables: [{ from: `${shop.name}.items`, ...rule }] }
  await calls.saveTask(task, { replace: false })
  await calls.startTask(shop.name)
  await context.runOf(shop.name)!.caughtUp()
  await calls.stopTask(shop.name)
  const ask = (query: string, more?: Partial<SearchRequest>) => calls.search(shop.name, shop.index, { query, ...more })
  return { task, calls, context, ask, ids: async (query: string) => idsOf(await ask(query)).sort() }
}

export const idsOf = ({ hits }: SearchResult): string[] => hits.map(({ id }) => id)

export function queryingSuite(mysql: SqlServer, search: SearchServer): void {
  it('finds, highlights and pages on a stopped task, and says why a query finds nothing', async () => {
    const shop = await Shop.open(mysql, search, 30)
    await shop.sql(DOORS)
    const { calls, ask, ids } = await loaded(shop, { fields: FIELDS })
    await search.count(shop.index)
    expect(await calls.listIndices(shop.name)).toEqual([shop.index])

    expect(await ids('DOOR')).toEqual(['7', '8'])
    expect(await ids('door osaka')).toEqual(['7'])
    expect(await ids('Left Wing')).toEqual(['7'])
    expect(await ids('name:do* -city:osaka')).toEqual(['8'])
    expect(await ids('{"term": {"big": 9007199254740993}}')).toEqual(['7'])
    const [hit] = (await ask('name:red name:door', { whole: true })).hits
    const red = [{ text: 'Red', matched: true }, { text: ' <b>' }, { text: 'Door', matched: true }]
    expect(hit!.matches).toMatchObject([{ path: 'name', passages: [[...red, {}]] }])
    expect(hit!.fields).toContainEqual({ name: 'big', value: '9007199254740993' })
    expect(hit!.body).toContain('"big":9007199254740993')
    expect((await ask('{"match": {"name": "blue"}}')).hits[0]!.matches).toMatchObject([{ path: 'name' }])

    await search.request('PUT', `${shop.index}/_settings`, { 'index.max_result_window': 25 })
    const last = await ask('{"sort": [{"id": "desc"}]}', { offset: 22 })
    expect([last.total, last.reachable, idsOf(last)]).toEqual([30, 25, ['8', '7', '6']])
    await expect(ask('', { offset: 25 })).rejects.toThrow('only the first 25 hits')

    const why = async (query: string) => (await ask(query)).words
    const sample = { id: '8', text: 'Blue door', tokens: ['blue', 'door'] }
    expect(await why('osaka Blues')).toMatchObject([
      { word: 'osaka', documents: 1, fields: [] },
      {
        word: 'Blues',
        documents: 0,
        fields: [
          { path: 'name', analyzer: 'standard', tokens: ['blues'], sample },
          { path: 'memo', searchable: false },
        ],
      },
    ])
    expect(await why('wing')).toMatchObject([
      { fields: [{ path: 'code', note: expect.stringContaining('whole value'), sample: { tokens: ['Left Wing'] } }] },
    ])
    expect(await why('fragile')).toMatchObject([
      { fields: [{ path: 'memo', searchable: false, sample: { id: '7', text: 'fragile' } }] },
    ])
    expect(await why('memo:other')).toMatchObject([{ fields: [{ path: 'memo', searchable: false }] }])
    expect(await why('{"bool": {"filter": [{"term": {"name": "Blue"}}]}}')).toMatchObject([
      { fields: [{ tokens: ['Blue'], sample, note: expect.stringContaining('name.keyword') }] },
    ])
    expect(await why('Name:door')).toMatchObject([
      { fields: [{ note: expect.stringContaining('Did you mean name?') }] },
    ])

    const refusals = {
      'name:(door': /refused the query: .*name:\(door.*column 10/,
      '{"match": {"memo": "fragile"}}': /refused the query: .*memo.*not indexed/,
      '{"mach": {"name": "door"}}': /refused the query: .*mach/,
      '{"match": ': /not valid JSON/,
      '{"query": {"match_all": {}}, "aggs": {}}': /only "query" and "sort"/,
    }
    for (const [query, message] of Object.entries(refusals))
      await expect(ask(query)).rejects.toMatchObject({ code: 'bad-request', message: expect.stringMatching(message) })
  })
}
