import { readFileSync, writeFileSync } from 'node:fs'
import { expect, it, onTestFinished } from 'vitest'
import { stringify } from 'yaml'
import { describeWith, writeTask } from '../../rig'
import { Rebuilding } from './rebuilding'
import { Shop } from './shop'

describeWith('a rebuild', ['mariadb', 'opensearch'], (mysql, search) => {
  const double = { stock: { type: 'double' } }

  it('masks the live index with the edit that starts it, also where the mask does not fit that index', async () => {
    const shop = await Shop.open(mysql, search, 20)
    await shop.sql('UPDATE items SET stock = 5550000 + id')
    const task = await Rebuilding.start(shop, search)
    const fields = { name: { value: "{{ hash(name, 'pepper') }}" }, stock: { value: '{{ mask(stock, 1, 0) }}' } }
    await task.rebuild({ fields })
    expect(await task.everything()).not.toMatch(/item7|555000/)
    expect(await search.count(shop.index)).toBe(20)
    await task.finish()
    expect(await task.everything()).not.toMatch(/item7|555000/)
  })

  it('takes a field out of the old generation after the swap, by code too, and while the task is stopped', async () => {
    const shop = await Shop.open(mysql, search, 20)
    const task = await Rebuilding.start(shop, search)
    await task.rebuild({ fields: double })
    await task.swap()
    const { calls } = task.service
    await calls.stopTask(shop.name)
    const code = 'row => { delete row.name; return row }'
    await calls.saveTask(await task.edited({ fields: double, code }), { replace: true })
    await calls.startTask(shop.name)
    await task.swap()
    expect(await task.everything()).not.toContain('item7')
    await task.finish()
    expect((await task.summary()).task.tables).toEqual([{ from: `${shop.name}.items`, code }])
  })

  it.each([{}, { plainIndex: true }])('replaces a plain index under changes, and says so first: %j', async (plain) => {
    const shop = await Shop.open(mysql, search, 200)
    const other = `${shop.name}_other`
    await search.request('PUT', shop.index, {
      settings: { number_of_shards: 2 },
      mappings: { dynamic: false, properties: { id: { type: 'long' }, stock: { type: 'integer' } } },
      aliases: { [other]: { filter: { term: { id: 150 } } } },
    })
    const task = await Rebuilding.start(shop, search, { ...shop.task, target: { ...shop.task.target, ...plain } })
    const { calls } = task.service
    expect((await calls.previewRebuild(shop.name, shop.index)).rollbackLimit).toMatch(/cannot roll back/)
    await task.rebuild({ fields: double })
    await task.finish()
    expect(Object.keys((await task.described()).aliases)).toEqual([other])

    const stopChurn = await shop.churn(100)
    expect(await task.rebuild({ fields: double })).toMatchObject({ final: true, names: { live: shop.index } })
    await task.swap()
    await stopChurn()
    await task.caughtUp()
    expect(await task.summary()).toMatchObject({ rebuilds: [], status: { rejects: 0, concerns: [] } })
    expect([await shop.differences(), await task.hits({ match_all: {} }, other)]).toEqual([[], 1])
    expect(await shop.indices()).toEqual([`${shop.index}-000001`, `${shop.name}_runs`])
    const { mappings, settings } = await task.described()
    expect(mappings).toMatchObject({ dynamic: 'false' })
    expect(mappings.properties).toEqual({ id: { type: 'long' }, ...double })
    expect(settings['index.number_of_shards']).toBe('2')
    expect((await calls.timeline(shop.name)).filter(({ level }) => level === 'error')).toEqual([])
  })

  it("keeps a released index's mapping, and gives it the new one on request, on the command line", async () => {
    const shop = await Shop.open(mysql, search, 20)
    const released = new URL('../../unit/stored-formats/0.1.0/mappings.json', import.meta.url)
    const { _meta } = JSON.parse(readFileSync(released, 'utf8')).plain.mapping
    const name = { type: 'keyword', ignore_above: 8191, fields: { short: { type: 'keyword', ignore_above: 5 } } }
    const properties = { id: { type: 'integer' }, name, stock: { type: 'integer' } }
    await search.request('PUT', `${shop.index}-000001`, {
      mappings: {
        dynamic: false,
        date_detection: false,
        _meta: { millrace: { ..._meta.millrace, owner: shop.name } },
        properties,
      },
      aliases: { [shop.index]: {} },
    })
    const file = writeTask(shop.task)
    await (await shop.spawn(['run', file])).waitFor(/Caught up/)
    const mapped = async (generation: number) => {
      const index = `${shop.index}-00000${generation}`
      type Mappings = Record<string, { mappings: { properties: object } }>
      return (await search.request<Mappings>('GET', `${index}/_mapping`))[index]!.mappings.properties
    }

    const dry = await shop.cli(['rebuild', 'start', file, shop.index, '--dry-run'])
    expect(dry.stdout).toMatch(/Nothing differs[^]*missing values in name\. --new-mapping/)
    expect(await shop.indices()).toHaveLength(2)
    await shop.json(['rebuild', 'start', file, shop.index])
    expect(await mapped(2)).toEqual(properties)
    expect((await shop.cli(['rebuild', 'start', file, shop.index])).stderr).toContain('being rebuilt already')

    const renewed = await shop.cli(['rebuild', 'start', file, shop.index, '--new-mapping'])
    expect(renewed.stdout).toMatch(/name +keyword, ignore_above: 8191 +text, sub-field \.keyword/)
    expect(await shop.indices()).not.toContain(`${shop.index}-000002`)
    expect(await mapped(3)).toMatchObject({ id: { type: 'long' }, name: { type: 'text', fields: name.fields } })

    writeFileSync(file, stringify({ ...shop.task, tables: [{ from: `${shop.name}.items`, exclude: ['name'] }] }))
    await expect.poll(() => search.document(shop.index, 7)).toEqual({ id: 7, stock: 6 })
  })

  it('starts again for a second change of type, but not after the swap', async () => {
    const shop = await Shop.open(mysql, search, 20)
    const task = await Rebuilding.start(shop, search)
    await task.rebuild({ fields: double })
    const both = { fields: { ...double, name: { type: 'keyword' } } }
    expect(await task.rebuild(both)).toMatchObject({ live: 1, standby: 3 })
    expect(await shop.indices()).toEqual([`${shop.index}-000001`, `${shop.index}-000003`, `${shop.name}_runs`])
    await task.swap()
    expect((await task.described()).mappings.properties).toMatchObject(both.fields)
    await expect(task.rebuild({ fields: { stock: { type: 'float' } } })).rejects.toThrow('is not finished')
    await task.swap()
    await task.finish()
    expect((await task.summary()).task.tables).toEqual(shop.task.tables)
  })

  it('deletes nothing once somebody has pointed the alias at a third index', async () => {
    const shop = await Shop.open(mysql, search, 5)
    const task = await Rebuilding.start(shop, search)
    await task.rebuild()
    await search.request('DELETE', `${shop.index}-000001/_alias/${shop.index}`)
    await search.request('PUT', `${shop.name}_third`, { aliases: { [shop.index]: {} } })
    await expect(task.finish()).rejects.toThrow('no part of the rebuild')
    expect(await shop.indices()).toHaveLength(4)
  })

  it('leaves nothing behind when the server refuses the new mapping', async () => {
    const shop = await Shop.open(mysql, search, 5)
    const task = await Rebuilding.start(shop, search)
    await expect(task.rebuild({ fields: { name: { analyzer: 'englsh' } } })).rejects.toThrow('englsh')
    expect([(await task.summary()).rebuilds, (await shop.indices()).length]).toEqual([[], 2])
  })

  it("keeps a template's alias off the standby, and lets the task's settings win", async () => {
    const shop = await Shop.open(mysql, search, 5)
    const all = `${shop.name}_all`
    const template = { aliases: { [all]: {} }, mappings: { properties: { name: { type: 'keyword' } } } }
    await search.request('PUT', `_index_template/${shop.name}`, { index_patterns: [`${shop.index}-*`], template })
    onTestFinished(async () => void (await search.request('DELETE', `_index_template/${shop.name}`)))
    const task = await Rebuilding.start(shop, search)
    await search.request('PUT', `${shop.index}/_settings`, { max_ngram_diff: 4, max_terms_count: 70_000 })
    await task.rebuild({ settings: { shards: 2, index: { codec: 'best_compression', max_ngram_diff: null } } })
    expect(await task.hits({ match_all: {} }, all)).toBe(5)
    await task.swap()
    const { concrete, settings, mappings } = await task.described(all)
    expect([concrete, mappings.properties.name]).toEqual([`${shop.index}-000002`, { type: 'keyword' }])
    expect(settings).toMatchObject({ 'index.number_of_shards': '2', 'index.max_terms_count': '70000' })
    expect([settings['index.codec'], settings['index.max_ngram_diff']]).toEqual(['best_compression', undefined])
  })

  it('is owed by a task of one table, which resumes and writes what fits', async () => {
    const shop = await Shop.open(mysql, search, 5)
    const file = writeTask(shop.task)
    await shop.catchUp(file)
    await shop.sql('ALTER TABLE items MODIFY stock VARCHAR(9), ADD note TEXT')
    await shop.catchUp(file, 3)
    await shop.sql(`UPDATE items SET note = 'back door' WHERE id = 1; UPDATE items SET stock = 'x' WHERE id = 2`)
    expect(await shop.catchUp(file, 3)).toMatchObject({ rejects: 1, concerns: [{ code: 'mapping-conflict' }] })
    const found = await search.request('POST', `${shop.index}/_count`, { query: { match: { note: 'door' } } })
    expect(found).toMatchObject({ count: 1 })
  })

  it('pauses an index that would misread dates, and says beforehand that there is no rollback', async () => {
    const shop = await Shop.open(mysql, search, 5)
    await shop.sql("ALTER TABLE items ADD sold DATETIME DEFAULT '2026-05-01 10:00:00'")
    const task = await Rebuilding.start(shop, search)
    await task.save({ fields: { sold: { format: 'epoch_second' } } })
    expect((await task.summary()).status.tables).toMatchObject([{ phase: 'paused' }])
    const { rollbackLimit } = await task.service.calls.previewRebuild(shop.name, shop.index)
    expect(rollbackLimit).toMatch(/cannot roll back.*misread the dates in sold/)
    await task.rebuild()
    await task.swap()
    expect(await task.hits({ range: { sold: { gte: '2026', format: 'yyyy' } } })).toBe(5)
  })
})
