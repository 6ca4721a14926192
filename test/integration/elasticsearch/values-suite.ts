import { expect, it } from 'vitest'
import type { Column } from '../../../src/engine/model/table'
import type { FieldSpec } from '../../../src/engine/model/target'
import type { SearchServer } from '../../rig'
import { contents, field, indexSpec, put, workbench } from './fixtures'

const point = (x: number, y: number): string => `{"type":"Point","coordinates":[${x},${y}]}`
const polygon = (ring: string): string => `{"type":"Polygon","coordinates":[${ring}]}`

/** The hardest values of each kind of column, as JSON. */
const VALUES: Record<string, [Partial<Column>, string[]]> = {
  tiny: [{ bits: 8 }, ['-128', '127']],
  utiny: [{ bits: 8, unsigned: true }, ['255']],
  uint: [{ unsigned: true }, ['4294967295']],
  big: [{ bits: 64 }, ['-9223372036854775808', '9223372036854775807']],
  ubig: [{ bits: 64, unsigned: true }, ['0', '18446744073709551615']],
  year: [{ kind: 'year' }, ['0', '2155']],
  flag: [{ kind: 'bit', bits: 1 }, ['true', 'false']],
  bits: [{ kind: 'bit', bits: 64 }, ['18446744073709551615']],
  price: [{ kind: 'decimal', precision: 15, scale: 4 }, ['-99999999999.9999', '1.5000']],
  wide: [{ kind: 'decimal', precision: 65, scale: 30 }, [`${'9'.repeat(35)}.${'9'.repeat(30)}`]],
  float: [{ kind: 'float' }, ['3.4028235e+38', '1e-45', '16777.217']],
  double: [{ kind: 'double' }, ['-1.7976931348623157e+308', '5e-324']],
  code: [{ kind: 'text', length: 20 }, ['""', '"\\u0000\\"\\\\ }]😀"']],
  prose: [{ kind: 'text', length: 1e7 }, [`"${'界'.repeat(11_000)}"`, `"${'a'.repeat(70_000)}"`]],
  set: [{ kind: 'set' }, ['[]', '["a","b"]']],
  time: [{ kind: 'time' }, ['"-838:59:59.000000"']],
  date: [{ kind: 'date' }, ['"0000-01-01"', '"0001-01-01"', '"0999-12-31"', '"9999-12-31"']],
  moment: [
    { kind: 'datetime', scale: 6 },
    ['"0100-01-01T00:00:00.000001"', '"9999-12-31T23:59:59.999999"', '"2020-01-01T00:00:00+05:45"'],
  ],
  stamp: [{ kind: 'timestamp' }, ['"1970-01-01T00:00:01Z"']],
  json: [
    { kind: 'json' },
    [
      '{"size":{"w":2}}',
      '{"size":"large"}',
      '[1,"x",[{}],null]',
      '"text"',
      '7',
      'true',
      '{}',
      '[]',
      '{"":1,".":{"a..b":2," ":3},"_id":4}',
      '{"n":123456789012345678901234567890,"f":0.10000000000000000000001,"e":1e400}',
      `${'['.repeat(99)}${']'.repeat(99)}`,
    ],
  ],
  blob: [{ kind: 'binary' }, ['""', '"AP8="']],
  place: [{ kind: 'geometry', sqlType: 'point', srid: 4326 }, [point(180, -90), point(500, 100)]],
  area: [
    { kind: 'geometry', sqlType: 'geometry', srid: 4326 },
    [
      polygon('[[0,0],[1,1],[1,0],[0,1],[0,0]]'),
      polygon('[[0,0],[0,0],[0,0],[0,0]]'),
      point(500, 100),
      '{"type":"GeometryCollection","geometries":[]}',
      '{"type":"LineString","coordinates":[[1,1],[1,1]]}',
    ],
  ],
  plan: [{ kind: 'geometry', sqlType: 'point', srid: 0 }, [point(1e9, 1e9)]],
}

export function valuesSuite(search: SearchServer): void {
  const bench = workbench(search)
  const hits = async (index: string, query: object): Promise<number> =>
    (await search.request<{ count: number }>('POST', `${index}/_count`, { query })).count

  it.each<[string, Partial<FieldSpec>]>([
    ['as proposed', {}],
    ['keyed', { keyed: true }],
    ['holding objects', { sample: { holds: 'objects' } }],
    ['holding numbers', { sample: { holds: 'numbers' } }],
    ['not indexed', { options: { index: false } }],
  ])('takes every value of every column, %s, and gives it back byte for byte', async (_, rest) => {
    const target = bench.open()
    const fields = Object.entries(VALUES).map(([name, [column]]) => field(name, column, rest))
    const index = await target.prepare(indexSpec(bench.name(), fields))
    const bodies = Object.fromEntries(
      Object.entries(VALUES).flatMap(([name, [, values]]) =>
        [...values, 'null'].map((value, at) => [name + at, `{"${name}":${value}}`]),
      ),
    )
    const failures = await put(target, index, bodies)
    expect(failures.map(({ at, message }) => `${Object.keys(bodies)[at]}: ${message}`)).toEqual([])
    expect(await index.get([...Object.keys(bodies), 'absent'])).toEqual([...Object.values(bodies), undefined])
    expect(await contents(index)).toEqual(bodies)
  })

  it('proposes the types that it then creates', async () => {
    const target = bench.open()
    const spec = indexSpec(
      bench.name(),
      Object.entries(VALUES).map(([name, [column]]) => field(name, column)),
    )
    const before = await target.propose(spec, undefined)
    await target.prepare(spec)
    const after = await bench.open().propose(spec, (await target.inspect([spec]))[0])
    expect(after.fields.filter(({ conflict }) => conflict)).toEqual([])
    expect(after.fields.map(({ existingType = 'automatic' }) => existingType)).toEqual(
      before.fields.map(({ type }) => type),
    )
  })

  it('takes more than a thousand fields, at once or later', async () => {
    const target = bench.open()
    const name = bench.name()
    const columns = (count: number): ReturnType<typeof field>[] =>
      Array.from({ length: count }, (_, at) => field(`c${at}`, { kind: 'text', length: 100 }))
    await target.prepare(indexSpec(name, columns(600)))
    const index = await target.prepare(indexSpec(name, columns(1100)))
    expect(await put(target, index, { a: '{"c1099":"last word"}' })).toEqual([])
    await index.refresh()
    expect(await hits(name, { term: { 'c1099.keyword': 'last word' } })).toBe(1)
  })

  it('applies field options and index settings', async () => {
    const target = bench.open()
    const name = bench.name()
    const analysis = { analyzer: { loud: { tokenizer: 'standard' } } }
    const fields = [
      field('title', { kind: 'text' }, { options: { analyzer: 'loud', keyword: true } }),
      field('at', { kind: 'datetime' }, { options: { format: 'yyyy/MM/dd HH:mm:ssXXX' } }),
      field('attrs', { kind: 'json' }, { options: { index: true } }),
      field('lines', { kind: 'object' }, { nested: true, many: true, children: [field('qty')] }),
    ]
    const spec = indexSpec(name, fields, { settings: { shards: 2, replicas: 0, refreshInterval: '30s', analysis } })
    const index = await target.prepare(spec)
    const lines = JSON.stringify(Array.from({ length: 10_050 }, (_, qty) => ({ qty })))
    const body = `{"title":"Big Cat","at":"2020/01/02 08:00:00+08:00","attrs":{"color":"red"},"lines":${lines}}`
    expect(await put(target, index, { a: body })).toEqual([])
    await index.refresh()
    expect(await hits(name, { term: { title: 'Cat' } })).toBe(1)
    expect(await hits(name, { term: { 'title.keyword': 'Big Cat' } })).toBe(1)
    expect(await hits(name, { match: { 'attrs.color': 'red' } })).toBe(1)
    expect(await hits(name, { nested: { path: 'lines', query: { term: { 'lines.qty': 7 } } } })).toBe(1)
    expect(await index.totals!(['at'])).toEqual([{ present: 1, min: Date.UTC(2020, 0, 2), max: Date.UTC(2020, 0, 2) }])
    expect((await target.inspect([spec]))[0]!.dateFormats).toEqual({ at: 'yyyy/MM/dd HH:mm:ssXXX' })
    expect(await target.analyze!('Big Cat', 'loud', spec.settings)).toEqual(['Big', 'Cat'])
    expect(await target.analyze!('Big Cat', 'standard', {})).toEqual(['big', 'cat'])
    await expect(target.analyze!('x', 'nope', {})).rejects.toMatchObject({ code: 'bad-request' })
    expect((await target.prepare(spec)).identity).toBe(index.identity)
  })

  it('scans many pages, by a field, and for ids alone, and sums what it can', async () => {
    const target = bench.open()
    const fields = [
      field('n', { bits: 16 }),
      field('code', { kind: 'text', length: 9 }),
      field('note', { kind: 'text' }),
    ]
    const index = await target.prepare(indexSpec(bench.name(), fields, { settings: { shards: 2, replicas: 0 } }))
    const ids = Array.from({ length: 5200 }, (_, n) => n)
    const bodies = Object.fromEntries(ids.map((n) => [`"é/${n}`, `{"n":${n},"code":${n % 2 ? '""' : null}}`]))
    expect(await put(target, index, bodies)).toEqual([])
    expect(await contents(index)).toEqual(bodies)
    expect(await index.count()).toBe(5200)
    if (search.name !== 'es5') {
      const drawn = (await index.sample!(400)).map((id) => Number(id.slice(3)))
      expect([new Set(drawn).size, drawn.some((n) => n < 1000), drawn.some((n) => n > 4200)]).toEqual([400, true, true])
      expect(await index.sample!(9000)).toHaveLength(5200)
    }
    expect(Object.values(await contents(index, { idsOnly: true }))).toEqual(ids.map(() => ''))
    expect(Object.keys(await contents(index, { where: { field: 'n', values: [7, '9'] } })).sort()).toEqual([
      '"é/7',
      '"é/9',
    ])
    expect(await contents(index, { where: { field: 'n', values: [7, '9223372036854775807'] } })).toHaveProperty([
      '"é/7',
    ])
    expect(await index.totals!(['n', 'code', 'note', 'absent'])).toEqual([
      { present: 5200, sum: (5199 * 5200) / 2, min: 0, max: 5199 },
      { present: 2600 },
      undefined,
      undefined,
    ])
  })
}
