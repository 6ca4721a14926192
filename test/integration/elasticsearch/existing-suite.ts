import { expect, it } from 'vitest'
import type { SearchServer } from '../../rig'
import { contents, field, indexSpec, put, workbench } from './fixtures'

const THEIRS = { _meta: { team: 'search' }, properties: { n: { type: 'short' } } }

export function existingSuite(search: SearchServer): void {
  const bench = workbench(search)

  it("refuses another writer's index, whose documents need not be refreshed", async () => {
    const spec = indexSpec(bench.name(), [field('n'), field('more')])
    await bench.plant(spec.name, THEIRS, [{ n: 1 }], { refresh_interval: -1 })
    const target = bench.open()
    await expect(target.prepare(spec)).rejects.toMatchObject({ code: 'index-occupied' })
    const [existing, absent] = await target.inspect([spec, { name: bench.name() }])
    expect([existing!.empty, existing!.claims, existing!.definition, absent]).toEqual([false, [], THEIRS, undefined])
    expect(await target.attach(spec)).toMatchObject({ owned: false, empty: false })
  })

  it.each([
    ['keep', ['mine', 't0'], false, 'short'],
    ['empty', ['mine'], true, 'short'],
    ['recreate', ['mine'], true, 'long'],
  ] as const)('applies existing: %s once', async (existing, ids, owned, type) => {
    const spec = indexSpec(bench.name(), [field('n'), field('more')])
    await bench.plant(spec.name, THEIRS, [{ n: 1 }])
    const target = bench.open({ existing })
    const first = await target.prepare(spec)
    expect(first).toMatchObject({ owned, empty: owned })
    expect(await put(target, first, { mine: '{"n":2}' })).toEqual([])
    for (const again of [bench.open({ existing }), bench.open()]) {
      const index = await again.prepare(spec)
      expect(index).toMatchObject({ identity: first.identity, owned, empty: false })
      expect(Object.keys(await contents(index)).sort()).toEqual(ids)
    }
    expect((await target.inspect([spec]))[0]).toMatchObject({
      claims: [{ name: 'shop' }],
      definition: {
        properties: { n: { type }, more: { type: 'long' } },
        _meta: type === 'short' ? THEIRS._meta : {},
      },
    })
    await expect(bench.open({}, 'other').prepare(spec)).rejects.toMatchObject({ code: 'index-occupied' })
  })

  it('tells only an index of its own of a load, and undoes that after a crash', async ({ skip }) => {
    const idleAfter = async (name: string) =>
      JSON.stringify(await search.request('GET', `${name}/_settings/index.search.idle.after`))
    const [ours, chosen, theirs] = [1, 2, 3].map(() => indexSpec(bench.name(), [field('n')]))
    const target = bench.open({ existing: 'keep' })
    const index = await target.prepare(ours!)
    if (!index.loading) skip('This server has no idle shards.')
    await index.loading!(true)
    expect(await idleAfter(ours!.name)).toContain('1001ms')
    await put(target, index, { a: '{"n":1}' })
    await expect.poll(() => index.count(), { timeout: 30_000 }).toBe(1)
    expect((await bench.open().prepare(ours!)).loading).toBeDefined()
    expect(await idleAfter(ours!.name)).not.toContain('1001ms')

    await bench.plant(theirs!.name, THEIRS, [{ n: 1 }])
    for (const spec of [theirs!, { ...chosen!, settings: { refreshInterval: '5s' } }])
      expect((await target.prepare(spec)).loading).toBeUndefined()
  })

  it('opens an index of its own without a search, and sees that it was emptied before any refresh', async () => {
    const spec = indexSpec(bench.name(), [field('n')], { settings: { shards: 1, refreshInterval: '1h' } })
    const target = bench.open()
    const index = await target.prepare(spec)
    await put(target, index, { a: '{"n":1}' })
    expect((await bench.open().prepare(spec)).empty).toBe(false)
    const stats = await search.request('GET', `${spec.name}/_stats/search`)
    expect(stats).toMatchObject({ _all: { total: { search: { query_total: 0 } } } })
    await put(target, index, { a: null })
    expect((await bench.open().prepare(spec)).empty).toBe(true)
  })

  it('keeps the old index if the one to replace it is refused', async () => {
    const spec = indexSpec(bench.name(), [field('n', { kind: 'text' }, { options: { analyzer: 'nope' } })])
    await bench.plant(spec.name, THEIRS, [{ n: 1 }])
    await expect(bench.open({ existing: 'recreate' }).prepare(spec)).rejects.toMatchObject({
      code: 'mapping-conflict',
      message: expect.stringMatching(/nope/),
    })
    expect(await search.count(spec.name)).toBe(1)
  })

  it('extends its own mapping, embedded fields too, and names a column of another kind, which keeps its field', async () => {
    const target = bench.open()
    const name = bench.name()
    const lines = (...children: string[]): ReturnType<typeof field> =>
      field('lines', { kind: 'object' }, { nested: true, children: children.map((child) => field(child)) })
    await target.prepare(indexSpec(name, [field('n'), lines('a')]))
    expect(
      (await target.prepare(indexSpec(name, [field('n', { bits: 8 }), lines('a', 'b'), field('constructor')]))).owned,
    ).toBe(true)
    const [extended] = await target.inspect([{ name }])
    expect(extended!.definition).toMatchObject({
      properties: {
        n: { type: 'long' },
        constructor: { type: 'long' },
        lines: { type: 'nested', properties: { b: {} } },
      },
    })
    const retyped = indexSpec(name, [field('n', { kind: 'text', sqlType: 'varchar' }), field('late')])
    expect((await target.prepare(retyped)).conflict).toMatchObject({
      code: 'mapping-conflict',
      message: expect.stringMatching(/n: long .* varchar/),
    })
    expect((await target.inspect([{ name }]))[0]!.definition).toMatchObject({
      properties: { n: { type: 'long' }, late: { type: 'long' } },
    })
    await target.prepare(indexSpec(name, undefined, { open: true }))
    expect((await target.inspect([{ name }]))[0]).toMatchObject({
      claims: [{ name: 'shop' }],
      definition: { dynamic: 'true' },
    })
  })

  it("writes into a user's empty index in its date formats, and warns of what it finds, and owns it", async () => {
    const spec = indexSpec(bench.name(), [
      field('n'),
      field('at', { kind: 'datetime' }),
      field('iso', { kind: 'date' }),
    ])
    const properties = {
      n: { type: 'byte' },
      at: { type: 'date', format: 'yyyy-MM-dd HH:mm:ss||epoch_millis' },
      iso: { type: 'date' },
    }
    await bench.plant(spec.name, { _source: { enabled: false }, properties }, [], { 'translog.durability': 'async' })
    const target = bench.open()
    expect((await target.inspect([spec]))[0]!.dateFormats).toEqual({ at: 'yyyy-MM-dd HH:mm:ss' })
    const findings = (await target.check([spec], 1000)).filter(({ subject }) => subject === spec.name)
    expect(findings.map(({ id, level }) => `${level} ${id}`).sort()).toEqual([
      'error source-off',
      'error translog-async',
      'info gc-deletes',
      'warning mapping-lossy',
    ])
    const index = await target.prepare(spec)
    expect(index).toMatchObject({ owned: true, empty: true })
    await expect(index.get(['a'])).rejects.toMatchObject({ code: 'unsupported' })
    expect((await target.check([spec], 0)).map(({ id }) => id)).not.toContain('gc-deletes')
  })

  it('refuses an alias of several indices', async () => {
    const [alias, ...names] = [bench.name(), bench.name(), bench.name()]
    for (const name of names) await bench.plant(name, {})
    await search.request('POST', '_aliases', { actions: names.map((index) => ({ add: { index, alias } })) })
    await expect(bench.open({ existing: 'recreate' }).prepare(indexSpec(alias))).rejects.toMatchObject({
      code: 'index-occupied',
    })
  })

  it('finds a template that conflicts, and too little disk, and creates nothing', async () => {
    const spec = indexSpec(bench.name())
    const mapping = { _source: { enabled: false }, properties: { n: { type: 'keyword' } } }
    const patterns = [`${spec.name}-*`]
    const old = { es5: { template: patterns[0] }, es6: { index_patterns: patterns } }[search.name]
    const path = `${old ? '_template' : '_index_template'}/${spec.name}`
    await search.request(
      'PUT',
      path,
      old ? { ...old, mappings: { doc: mapping } } : { index_patterns: patterns, template: { mappings: mapping } },
    )
    const target = bench.open()
    const findings = await target
      .check([spec, indexSpec(bench.name())], 1e15)
      .finally(() => search.request('DELETE', path))
    const faults = findings.filter(({ id, level }) => ['error', 'warning'].includes(level) && id !== 'target-health')
    expect(faults.map(({ id, subject }) => `${id} ${subject}`)).toEqual([
      'target-disk target',
      `source-off ${spec.name}`,
      `index-template ${spec.name}`,
    ])
    expect(await target.inspect([spec])).toEqual([undefined])
  })

  it('inspects a thousand names in the order asked', async () => {
    const target = bench.open()
    const specs = Array.from({ length: 1000 }, () => indexSpec(`${bench.name()}é%`))
    await target.prepare(specs[777]!)
    expect((await target.inspect(specs)).flatMap((found, at) => (found ? [[at, found.empty]] : []))).toEqual([
      [777, true],
    ])
  })
}
