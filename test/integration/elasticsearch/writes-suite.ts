import { expect, it } from 'vitest'
import type { SearchServer } from '../../rig'
import { contents, field, indexSpec, put, workbench } from './fixtures'

export function writesSuite(search: SearchServer): void {
  const bench = workbench(search)

  it('fences a late write, after a delete too, and places each failure', async () => {
    const target = bench.open({ compress: true })
    const one = await target.prepare(indexSpec(bench.name()))
    const two = await target.prepare(indexSpec(bench.name()))
    await target.write(
      [
        { destination: one, id: 'kept', body: '{"n":2}' },
        { destination: two, id: 'gone', body: null },
      ],
      20,
    )
    const failures = await target.write(
      [
        { destination: one, id: 'fine', body: '{"n":1}' },
        { destination: one, id: '', body: '{"n":1}' },
        { destination: one, id: 'kept', body: '{"n":1}' },
        { destination: two, id: 'never', body: null },
        { destination: two, id: 'gone', body: '{"n":1}' },
        { destination: one, id: 'bad', body: '{"n":"x"}' },
      ],
      10,
    )
    expect(failures.map(({ at, code }) => `${at} ${code}`)).toEqual([
      '1 document-refused',
      '2 version-conflict',
      '4 version-conflict',
      '5 document-refused',
    ])
    expect(failures[3]!.message).toContain('[n]')
    expect(await contents(one)).toEqual({ kept: '{"n":2}', fine: '{"n":1}' })
    expect(await contents(two)).toEqual({})
  })

  it('writes and deletes a document under its routing', async () => {
    const target = bench.open()
    const destination = await target.prepare(indexSpec(bench.name()))
    const routings = async () => {
      await destination.refresh()
      type Found = { hits: { hits: { _routing: string }[] } }
      return (await search.request<Found>('GET', `${destination.name}/_search`)).hits.hits.map((hit) => hit._routing)
    }
    const address = { destination, id: 'a', routing: 'tenant "7"' }
    expect(await target.write([{ ...address, body: '{"n":1}' }], 1)).toEqual([])
    expect(await routings()).toEqual([address.routing])
    expect(await target.write([{ ...address, body: null }], 2)).toEqual([])
    expect(await routings()).toEqual([])
  })

  it('reports a write block and a closed index as something to wait out', async () => {
    const target = bench.open()
    const name = bench.name()
    const index = await target.prepare(indexSpec(name))
    const codes = (): Promise<string[]> =>
      put(target, index, { a: '{}' }).then(
        (failures) => failures.map(({ code }) => code),
        ({ code }) => [code],
      )
    for (const block of ['index.blocks.write', 'index.blocks.read_only_allow_delete']) {
      await search.request('PUT', `${name}/_settings`, { [block]: true })
      expect(await codes()).toEqual(['target-blocked'])
      await search.request('PUT', `${name}/_settings`, { [block]: null })
    }
    expect(await codes()).toEqual([])
    await search.request('POST', `${name}-000001/_close`)
    expect(await codes()).toEqual(['target-blocked'])
  })

  it.each([
    ['a put behind an alias', {}, undefined, '{"n":1,"s":"x"}'],
    ['a delete behind an alias', {}, undefined, null],
    ['a put into a plain index', { plainIndex: true }, undefined, '{"n":1,"s":"x"}'],
    ['a put into a pinned generation', {}, 1, '{"n":1,"s":"x"}'],
  ])('notices a deleted index on %s, and makes it again with its own types', async (_, options, generation, body) => {
    const target = bench.open(options)
    const spec = indexSpec(bench.name(), undefined, { generation })
    const first = await target.prepare(spec)
    await search.dropIndices(spec.name)
    expect(await put(target, first, { a: body })).toMatchObject([{ at: 0, code: 'index-missing' }])
    await expect(first.refresh()).rejects.toMatchObject({ code: 'index-missing' })
    const second = await target.prepare(spec)
    expect(second).toMatchObject({ owned: true, empty: true })
    expect(second.identity).not.toBe(first.identity)
    expect((await target.inspect([{ name: spec.name }]))[0]!.definition).toMatchObject({
      properties: { n: { type: 'long' } },
    })
    expect(await put(target, second, { a: '{"n":1}' })).toEqual([])
  })

  it("leaves alone another writer's index that took the place of its own", async () => {
    const target = bench.open({ plainIndex: true })
    const spec = indexSpec(bench.name())
    const index = await target.prepare(spec)
    await search.dropIndices(spec.name)
    await bench.plant(spec.name, {}, [{ n: 5 }])
    expect(await put(target, index, { a: '{"n":1}' })).toMatchObject([{ code: 'index-missing' }])
    await expect(target.prepare(spec)).rejects.toMatchObject({ code: 'index-occupied' })
    expect(await search.document(spec.name, 't0')).toEqual({ n: 5 })
  })

  it('makes a generation like a plain index, and gives it the name and the aliases of that', async () => {
    const target = bench.open()
    const generations = target.generations!
    const [name, alias] = [bench.name(), bench.name()]
    const analysis = { analyzer: { mine: { tokenizer: 'standard', filter: ['lowercase'] } } }
    const properties = { n: { type: 'short' }, s: { type: 'text', analyzer: 'mine' } }
    await bench.plant(name, { properties }, [], { number_of_shards: 2, analysis })
    await search.request('PUT', `${name}/_alias/${alias}`, { filter: { term: { n: 1 } }, search_routing: '1' })
    const spec = indexSpec(name, undefined, { settings: {} })
    await target.prepare(spec)
    const before = Object.values(await search.request<object>('GET', `${name}/_alias`))[0].aliases
    expect(await generations.preview({ ...spec, generation: 1 })).toMatchObject({ differences: [], aliases: [alias] })

    await generations.number(name)
    await put(target, await target.prepare({ ...spec, generation: 1 }), { a: '{"n":1}' })
    expect((await generations.list(name)).map(({ live }) => live)).toEqual([true, false])
    await generations.swap(name, 1)
    expect(await search.request('GET', `${name}?flat_settings=true`)).toMatchObject({
      [`${name}-000001`]: { aliases: { ...before, [name]: {} }, settings: { 'index.number_of_shards': '2' } },
    })
    expect((await target.inspect([{ name }]))[0]!.definition).toMatchObject({ properties })
  })

  it('keeps writing to a pinned generation across a swap', async () => {
    const target = bench.open()
    const { generations } = target
    const spec = indexSpec(bench.name())
    const live = await target.prepare(spec)
    const old = await target.prepare({ ...spec, generation: 1 })
    const next = await target.prepare({ ...spec, fields: [field('n', { bits: 64 })], generation: 2 })
    expect(old.identity).toBe(live.identity)
    expect(await generations!.list(spec.name)).toEqual([
      { generation: 1, live: true },
      { generation: 2, live: false },
    ])

    await generations!.swap(spec.name, 2)
    await put(target, old, { old: '{}' })
    await put(target, next, { next: '{}' })
    const swapped = (await target.attach(spec))!
    expect(swapped.identity).toBe(next.identity)
    expect([await contents(old), await contents(swapped)]).toEqual([{ old: '{}' }, { next: '{}' }])
    await expect(generations!.drop(spec.name, 2, 'shop')).rejects.toMatchObject({ code: 'bad-request' })
    await expect(generations!.drop(spec.name, 1, 'other')).rejects.toMatchObject({ code: 'bad-request' })
    await generations!.drop(spec.name, 1, 'shop')
    expect(await generations!.list(spec.name)).toEqual([{ generation: 2, live: true }])
  })

  it('changes a lease only by compare-and-set', async () => {
    const leases = bench.open().leases!
    const task = '_a/../b?c#d é'
    const record = { run: 'a', ceiling: 1_800_000_000_000_001, released: false, holder: 'x'.repeat(40_000) }
    expect(await leases.read(task)).toBeUndefined()
    const firsts = await Promise.all([
      leases.write(task, record, undefined),
      bench.open().leases!.write(task, record, undefined),
    ])
    const stamps = firsts.filter(Boolean)
    expect(stamps).toHaveLength(1)
    expect(await leases.read(task)).toEqual({ record, stamp: stamps[0] })
    const second = await leases.write(task, record, stamps[0])
    expect(await leases.write(task, { ...record, run: 'b' }, stamps[0])).toBeUndefined()
    expect(await leases.read(task)).toEqual({ record, stamp: second })
    expect(await leases.write('absent', record, second)).toBeUndefined()
  })
}
