import { expect, it } from 'vitest'
import { describeWith } from '../../rig'
import { Rebuilding } from './rebuilding'
import { Shop } from './shop'

describeWith('a rebuild', ['mariadb', 'opensearch'], (mysql, search) => {
  it('takes a removed column out of every generation, and neither a rollback nor giving up brings it back', async () => {
    const shop = await Shop.open(mysql, search, 20)
    const task = await Rebuilding.start(shop, search)
    const fields = { stock: { type: 'double' } }
    await task.rebuild({ fields })
    expect(await task.everything()).toContain('item7')

    await task.save({ fields, exclude: ['name'] })
    expect(await task.everything()).not.toContain('item7')
    await task.swap()
    await task.swap()
    await task.finish()
    expect((await task.summary()).task.tables).toEqual([{ from: `${shop.name}.items`, exclude: ['name'] }])
    expect(await search.document(shop.index, 7)).toEqual({ id: 7, stock: 6 })
  })

  it('carries over the mapping, the settings and the aliases of a hand-made index of any name', async () => {
    const shop = await Shop.open(mysql, search, 20)
    const [own, stocked, late] = ['own-000001', 'stocked', 'late'].map((name) => `${shop.name}_${name}`)
    const analysis = {
      filter: { alike: { type: 'synonym', synonyms: ['thing, item7'] } },
      analyzer: { alike: { tokenizer: 'standard', filter: ['lowercase', 'alike'] } },
    }
    const name = { type: 'text', analyzer: 'standard', search_analyzer: 'alike', copy_to: ['all'] }
    await search.request('PUT', own!, {
      settings: { number_of_shards: 3, number_of_replicas: 0, max_result_window: 20_000, analysis },
      mappings: { properties: { id: { type: 'integer' }, name, all: { type: 'text' }, stock: { type: 'short' } } },
      aliases: { [shop.index]: {}, [stocked!]: { filter: { range: { stock: { gt: 0 } } }, search_routing: '1,2,3,4' } },
    })
    const task = await Rebuilding.start(shop, search)
    const before = await task.described()

    const rule = { fields: { stock: { type: 'double' } } }
    expect(await task.service.calls.previewRebuild(shop.name, shop.index, await task.edited(rule))).toEqual({
      index: shop.index,
      names: { live: own, standby: `${shop.index}-000001` },
      differences: [{ kind: 'field', name: 'stock', from: 'short', to: 'double' }],
      aliases: [shop.index, stocked],
      renewable: false,
      outdated: [],
    })
    expect(await task.described()).toEqual(before)

    await task.rebuild(rule)
    await task.swap()
    const after = await task.described(stocked)
    expect([after.concrete, after.aliases]).toEqual([`${shop.index}-000001`, before.aliases])
    expect(after.mappings.properties).toEqual({ ...before.mappings.properties, stock: { type: 'double' } })
    expect(after.settings).toMatchObject({ 'index.number_of_shards': '3', 'index.max_result_window': '20000' })
    expect(await task.hits({ match: { name: 'thing' } })).toBe(1)

    await task.swap()
    expect((await task.described(stocked)).concrete).toBe(own)
    await task.swap()
    await search.request('PUT', `${own}/_alias/${late}`, { filter: { term: { id: 3 } } })
    await task.finish()
    expect(await shop.indices()).toEqual([`${shop.index}-000001`, `${shop.name}_runs`])
    expect(Object.keys((await task.described()).aliases).sort()).toEqual([shop.index, late, stocked])
    expect(await task.hits({ match_all: {} }, late)).toBe(1)
  })

  it('leaves the live index taking every row that fits, and can be rolled back', async () => {
    const shop = await Shop.open(mysql, search, 20)
    const task = await Rebuilding.start(shop, search)
    const { calls } = task.service
    await shop.sql(`ALTER TABLE items MODIFY stock VARCHAR(9); UPDATE items SET name = 'owed' WHERE id = 1`)
    await task.caughtUp()
    expect(await search.document(shop.index, 1)).toMatchObject({ name: 'owed' })
    expect((await task.summary()).status).toMatchObject({
      health: 'attention',
      state: { problem: { code: 'mapping-conflict' } },
    })

    expect((await calls.previewRebuild(shop.name, shop.index)).rollbackLimit).toMatch(/rejects each row whose stock/)
    await task.rebuild()
    await shop.sql(`UPDATE items SET stock = 'many' WHERE id = 2; DELETE FROM items WHERE id = 3`)
    await task.caughtUp()
    expect(await shop.differences()).toEqual([2])
    expect((await calls.listRejects(shop.name, 0, 10)).items).toMatchObject([
      { index: `${shop.index}-000001`, key: '2' },
    ])

    await task.swap()
    expect(await shop.differences()).toEqual([])
    expect(await task.ready()).toMatchObject({ rollbackLoss: expect.stringContaining('rejected 1 row') })
    await shop.sql(`UPDATE items SET stock = '5' WHERE id = 2`)
    await task.caughtUp()
    await expect.poll(async () => (await task.summary()).status.health).toBe('ok')
    await task.swap()
    expect((await task.described()).concrete).toBe(`${shop.index}-000001`)
    expect([await shop.differences(), (await task.summary()).status.health]).toEqual([[], 'attention'])
  })
})
