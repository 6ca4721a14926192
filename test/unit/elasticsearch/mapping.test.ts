import { expect, it } from 'vitest'
import type { Column } from '../../../src/engine/model/table'
import type { FieldSpec, ProposedField } from '../../../src/engine/model/target'
import type { Holding } from '../../../src/engine/model/task'
import { dateFormatsOf } from '../../../src/engine/targets/elasticsearch/date-formats'
import { dialectOf } from '../../../src/engine/targets/elasticsearch/dialect'
import { analysisDigest, compare, definitionOf } from '../../../src/engine/targets/elasticsearch/mapping'
import type { Property } from '../../../src/engine/targets/elasticsearch/property'
import { field, indexSpec } from '../../integration/elasticsearch/fixtures'

type Shape = [Partial<Column>, Partial<FieldSpec>?]

const es = (version: string): ReturnType<typeof dialectOf> => dialectOf({ product: 'Elasticsearch', version })
const spec = ([column, rest]: Shape): ReturnType<typeof indexSpec> => indexSpec('i', [field('c', column, rest)])
const holding = (holds: Holding): Partial<FieldSpec> => ({ sample: { holds } })

function proposed(shape: Shape, dialect = es('9.1'), lean?: boolean): string {
  const { type, traits } = compare({ ...spec(shape), settings: { lean } }, dialect).fields[0]!
  return [type, ...traits].join(', ')
}

it.each<[Shape, string]>([
  [[{ bits: 8 }], 'long'],
  [[{ unsigned: true }], 'long'],
  [[{ bits: 64, unsigned: true }], 'unsigned_long'],
  [[{ kind: 'bit', bits: 1 }], 'boolean'],
  [[{ kind: 'bit', bits: 8 }], 'long'],
  [[{ kind: 'float' }], 'double'],
  [[{ kind: 'decimal', precision: 15, scale: 2 }], 'double'],
  [[{ kind: 'decimal', precision: 16, scale: 2 }], 'double, keyword sub-field'],
  [[{ kind: 'decimal', precision: 18, scale: 0 }], 'long'],
  [[{ kind: 'decimal', precision: 19, scale: 0 }], 'keyword, keyword sub-field'],
  [[{ kind: 'text', length: 2 }], 'text, keyword sub-field'],
  [[{ kind: 'text', length: 65_535 }], 'text, keyword sub-field'],
  [[{ kind: 'enum' }], 'text, keyword sub-field'],
  [[{ kind: 'text', length: 20 }, { options: { analyzer: 'simple', keyword: false } }], 'text, simple analyzer'],
  [[{ kind: 'binary', length: 16 }], 'keyword, keyword sub-field'],
  [[{ kind: 'json' }], 'automatic'],
  [[{ kind: 'json' }, holding('objects')], 'flattened'],
  [[{ kind: 'json' }, holding('text')], 'text, keyword sub-field'],
  [[{ kind: 'json' }, holding('mixed')], 'object, stored only'],
  [[{ kind: 'json' }, { ...holding('objects'), options: { holds: 'numbers' } }], 'double, keyword sub-field'],
  [[{ kind: 'json' }, { options: { index: true } }], 'flattened'],
  [[{ kind: 'json' }, { options: { index: false } }], 'object, stored only'],
  [[{ kind: 'geometry', sqlType: 'point', srid: 4326 }], 'geo_point'],
  [[{ kind: 'geometry', sqlType: 'point', srid: 0 }], 'geo_point'],
  [[{ kind: 'geometry', sqlType: 'point', srid: 0 }, holding('planar')], 'object'],
  [[{ kind: 'geometry', sqlType: 'point', srid: 3857 }], 'object'],
])('maps %j as %s', (shape, expected) => {
  expect(proposed(shape)).toBe(expected)
})

it.each<[Shape, string]>([
  [[{ kind: 'text', length: 20 }], 'text'],
  [[{ kind: 'text', length: 20 }, { keyed: true }], 'text, keyword sub-field'],
  [[{ kind: 'text', length: 20 }, { options: { keyword: true } }], 'text, keyword sub-field'],
  [[{ kind: 'enum' }], 'keyword'],
  [[{ kind: 'binary', length: 16 }], 'keyword'],
  [[{ kind: 'binary', length: 65_535 }], 'binary'],
  [[{ kind: 'json' }, holding('objects')], 'object, stored only'],
  [[{ kind: 'json' }, { options: { index: true } }], 'flattened'],
])('maps %j leanly as %s', (shape, expected) => {
  expect(proposed(shape, es('9.1'), true)).toBe(expected)
})

it('falls back where the server lacks a type', () => {
  const unsigned: Shape = [{ bits: 64, unsigned: true }]
  const minimal = es('9.1')
  minimal.lacks('unsigned_long')
  expect([es('6.8'), es('7.9'), minimal].map((dialect) => proposed(unsigned, dialect).split(',')[0])).toEqual([
    'keyword',
    'long',
    'long',
  ])
  expect(
    proposed([{ kind: 'json' }, { options: { index: true } }], dialectOf({ product: 'OpenSearch', version: '2.7.0' })),
  ).toBe('flat_object')
  expect(['5.6', '6.1', '6.8', '7.0'].map((version) => es(version).typeName)).toEqual(['doc', 'doc', '_doc', undefined])
  expect(() => es('2.4')).toThrow(/too old/)
})

function after(before: Shape, now: Shape): ProposedField {
  const { mappings } = definitionOf(spec(before), es('9.1'))
  return compare(spec(now), es('9.1'), {
    ...mappings,
    _meta: { ...mappings._meta, millrace: { mapped: analysisDigest({}) } },
  }).fields[0]!
}

const price = (precision: number, scale: number): Shape => [{ kind: 'decimal', precision, scale }]

it.each<[Shape, Shape, boolean]>([
  [[{}], [{ bits: 64 }], false],
  [[{}], [{ bits: 64, unsigned: true }], false],
  [[{}], [{ kind: 'text' }], true],
  [[{}], price(5, 2), false],
  [price(5, 2), price(5, 3), false],
  [price(5, 2), price(30, 2), false],
  [[{ kind: 'float' }], [{ kind: 'double' }], false],
  [[{ kind: 'text' }], [{ kind: 'json' }], true],
  [[{ kind: 'text' }], [{ kind: 'text' }, { options: { analyzer: 'simple' } }], true],
  [[{ kind: 'text' }, { options: { keyword: false } }], [{ kind: 'text' }, { options: { keyword: true } }], true],
  [[{}, { options: { index: false } }], [{}], true],
  [[{ kind: 'json' }, { options: { index: false } }], [{ kind: 'json' }, { options: { index: true } }], true],
  [[{ kind: 'json' }, holding('text')], [{ kind: 'json' }], false],
  [[{ kind: 'json' }, holding('objects')], [{ kind: 'text' }], true],
  [[{ kind: 'date' }], [{ kind: 'date' }, { options: { format: 'dd.MM.yyyy' } }], true],
  [[{ kind: 'text', length: 9 }], [{ kind: 'binary' }], false],
  [[{ bits: 64 }], [{}], false],
  [price(5, 2), price(9, 1), false],
  [[{ kind: 'date' }], [{ kind: 'datetime' }], false],
  [[{ kind: 'text', length: 9 }], [{ kind: 'text', length: 1e6 }], false],
  [[{ kind: 'json' }], [{ kind: 'json' }], false],
  [[{ kind: 'text' }, { options: { type: 'long' } }], [{ kind: 'text' }, { options: { type: 'long' } }], false],
])('needs a rebuild from %j to %j: %s', (before, now, rebuild) => {
  expect(after(before, now).conflict !== undefined).toBe(rebuild)
})

it("lives with a user's narrow type, but not with one that takes no value", () => {
  const against = (shape: Shape, c: Property): ProposedField =>
    compare(spec(shape), es('9.1'), { properties: { c } }).fields[0]!
  expect(against([{ bits: 64 }], { type: 'integer' })).toMatchObject({
    type: 'integer',
    conflict: undefined,
    lossy: expect.any(String),
  })
  expect(against([{ kind: 'text' }], { type: 'date' }).conflict).toBe('date cannot take text values.')
  expect(compare(spec([{}]), es('9.1'), { dynamic: 'false' }).additions).toEqual({})
  expect(compare(spec([{}]), es('9.1'), { dynamic: 'strict' }).additions).toEqual({ c: { type: 'long' } })
})

it('gives date formats as java.time patterns', () => {
  const formats = {
    a: "yyyy'ZZ'ZZ||date",
    b: 'strict_date_optional_time||epoch_millis',
    c: 'basic_date',
    d: 'epoch_second',
  }
  const properties = Object.fromEntries(
    Object.entries(formats).map(([name, format]) => [name, { type: 'date', format }]),
  )
  expect(dateFormatsOf({ properties: { o: { properties } } }, es('6.8'))).toEqual({
    'o.a': "yyyy'ZZ'XXX",
    'o.c': 'yyyyMMdd',
    'o.d': 'epoch_second',
  })
})
