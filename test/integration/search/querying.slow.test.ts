import { expect, it } from 'vitest'
import { describeWith, tempDir } from '../../rig'
import { Shop } from '../service/shop'
import { idsOf, loaded } from './querying-suite'

describeWith('unusual searches', ['mariadb', 'opensearch'], (mysql, search) => {
  it('reads the index that readers use during a rebuild', async () => {
    const shop = await Shop.open(mysql, search, 3)
    const { name, index } = shop
    const { task, calls, ask } = await loaded(shop)
    await calls.startTask(name)
    await calls.startRebuild(name, index, { ...task, tables: [{ from: `${name}.items`, exclude: ['stock'] }] })
    await expect.poll(async () => (await calls.listTasks())[0]!.rebuilds[0]!.blockers).toEqual([])
    const shown = async () => (await ask('item2')).hits.flatMap(({ fields }) => fields.map(({ name }) => name))
    expect([await calls.listIndices(name), await shown()]).toEqual([[index], ['id', 'name', 'stock']])
    await calls.swapRebuild(name, index)
    expect([await calls.listIndices(name), await shown()]).toEqual([[index], ['id', 'name']])
    expect((await calls.inspectDocument(name, index, '2')).documents).toMatchObject([{ id: '2', fields: [] }])
  })

  it('needs no source, and tells an empty index from a missing one', async () => {
    const shop = await Shop.open(mysql, search, 3)
    const { task, calls, ask, ids } = await loaded(shop)
    const main = { ...mysql.spec, user: 'nobody', password: '${UNSET}' }
    await calls.saveTask({ ...task, sources: { main } }, { replace: true })
    await search.count(shop.index)
    expect(await ids('item2')).toEqual(['2'])
    await search.request('POST', `${shop.index}/_delete_by_query?refresh=true`, { query: { match_all: {} } })
    expect(await ask('item2')).toMatchObject({ total: 0, words: [], note: 'The index holds no documents.' })
    await search.dropIndices(shop.index)
    await expect(ask('item2')).rejects.toMatchObject({ code: 'index-missing', remedy: 'Run the task first.' })
  })

  it('gives the hits of a text that is too long to highlight, and JSON as the row has it', async () => {
    const shop = await Shop.open(mysql, search, 2)
    await shop.sql(`ALTER TABLE items ADD body LONGTEXT, ADD more JSON;
      UPDATE items SET body = REPEAT('lorem ipsum ', 100000), more = JSON_OBJECT('long', REPEAT('x', 40000)) WHERE id = 1;
      UPDATE items SET more = '{"colour": "Crimson", "n": 0.12345678901234567890}' WHERE id = 2`)
    const { ask, ids } = await loaded(shop, { fields: { more: { holds: 'objects' } } })
    await search.count(shop.index)
    const found = await ask('lorem')
    expect([idsOf(found), found.note]).toEqual([['1'], expect.stringContaining('could not highlight')])
    expect(found.hits[0]!.fields.map(({ name }) => name)).toEqual(['id', 'name', 'stock', 'body', 'more'])
    expect(JSON.stringify(found).length).toBeLessThan(2000)
    expect(await ids('Crimson')).toEqual(['2'])
    expect((await ask('more.colour:Crimson')).hits[0]!.fields.at(-1)!.value).toContain('0.12345678901234567890')
    expect((await ask('more.colour:crimson')).words).toMatchObject([
      { fields: [{ type: 'flat_object', searchable: true, sample: { text: 'Crimson' } }] },
    ])
  })

  it('gives the query for a nested field, and shows a stop word and a search analyzer', async () => {
    const shop = await Shop.open(mysql, search, 2)
    await shop.sql(`UPDATE items SET name = 'The Doors' WHERE id = 1;
      CREATE TABLE tags (id INT PRIMARY KEY, item INT, label VARCHAR(20), KEY (item)); INSERT INTO tags VALUES (1, 2, 'sale')`)
    const { ask, ids } = await loaded(shop, {
      embed: [{ as: 'tags', from: 'tags', match: { item: 'id' }, many: true, nested: true }],
      mapping: { properties: { name: { analyzer: 'standard', search_analyzer: 'english' } } },
    })
    await search.count(shop.index)
    const fieldFor = async (query: string) => (await ask(query)).words[0]!.fields[0]!
    const { note } = await fieldFor('sale')
    expect(await ids(note!.slice(note!.indexOf('{')))).toEqual(['2'])
    expect(await fieldFor('name:doors')).toMatchObject({ tokens: ['door'], sample: { tokens: ['the', 'doors'] } })
    expect(await fieldFor('name:the')).toMatchObject({ tokens: [], note: expect.stringContaining('drops') })
    expect(await fieldFor('stock:77')).toMatchObject({ type: 'long' })
    expect(await fieldFor('memo:x')).toMatchObject({ searchable: false })
  })

  it('says what to do when the words and the fields are too many for one query', async () => {
    const shop = await Shop.open(mysql, search, 1)
    await shop.sql(`ALTER TABLE items ${Array.from({ length: 120 }, (_, at) => `ADD c${at} TEXT`).join()}`)
    const { ask } = await loaded(shop)
    await expect(ask('a b c d e')).rejects.toMatchObject({ remedy: expect.stringContaining('name their field') })
    expect((await ask('name:(a b c d e)')).total).toBe(0)
  })

  it("finds a hit's row whatever its id, also in a teammate's state folder", async () => {
    const shop = await Shop.open(mysql, search, 3)
    const { name, index } = shop
    const { task, calls } = await loaded(shop, { id: '{{ upper(name) }}' })
    const other = (await shop.service(undefined, tempDir())).calls
    await other.saveTask(task, { replace: false })
    expect(await other.listIndices(name)).toEqual([index])
    for (const one of [calls, other]) {
      expect(await one.inspectDocument(name, index, 'ITEM2')).toMatchObject({
        row: { table: `${name}.items`, key: '2' },
        documents: [{ id: 'ITEM2', fields: [] }],
      })
    }
    await search.request('PUT', `${index}/_doc/theirs`, { id: 2, name: 'theirs' })
    expect(await calls.inspectDocument(name, index, 'theirs')).toMatchObject({
      untraced: expect.stringContaining('Neither its id'),
      documents: [{ stored: '{"id":2,"name":"theirs"}' }],
    })
    await expect(calls.inspectDocument(name, index, 'gone')).rejects.toThrow('has no document gone')
  })
})
