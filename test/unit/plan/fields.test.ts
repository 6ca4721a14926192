import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import type { Row } from '../../../src/engine/model/table'
import type { Rule } from '../../../src/engine/model/task'
import { dialectOf } from '../../../src/engine/targets/elasticsearch/dialect'
import { compare, definitionOf } from '../../../src/engine/targets/elasticsearch/mapping'
import { flatSettings, mergeMappings } from '../../../src/engine/task/mapping'
import { column, entryOf, datasetOver, planOver, table, taskOf } from './schemas'

const cards = table('db.t', ['id', column('card', 'text'), column('at', 'datetime')])
const ROW: Row = [1, ' Red, ,blue ,', '2024-02-05 15:04:09']
const ruleOf = (rule: Rule): Rule => ({ from: 'db.t', ...rule })
const documentOf = async (rule: Rule) =>
  JSON.parse(entryOf(await datasetOver([cards], ruleOf(rule)), cards, ROW).docs[0]!.body!) as Record<string, unknown>
const fingerprintOf = async (rule: Rule) => (await datasetOver([cards], ruleOf(rule))).fingerprint

describe('a field that is left out', () => {
  it.each<Rule['fields']>([
    { card: { value: '{{ mask(card) }}', omit: true } },
    { card: { value: '{{ mask(gone) }}', omit: true } },
    { hidden: { name: 'card', value: '{{ mask(card) }}', omit: true } },
    { card: { omit: true }, gone: { omit: true } },
  ])('leaves no plain copy of its column: %j', async (fields) => {
    expect(Object.keys(await documentOf({ fields }))).toEqual(['id', 'at'])
  })
})

describe('options without a column', () => {
  it('map a field that code makes, and nothing else', async () => {
    const rule = { code: '(row) => row', fields: { rating: { type: 'double' }, card: { keyword: false } } }
    const { indices } = await planOver([cards], taskOf([ruleOf(rule)]))
    expect(indices[0]!.spec.fields.map(({ name, options }) => `${name} ${options.type}`).slice(2)).toEqual([
      'at undefined',
      'rating double',
    ])
    await expect(documentOf({ fields: rule.fields })).rejects.toThrow('There is no column "rating"')
    await expect(documentOf({ ...rule, fields: { crad: { name: 'x' } } })).rejects.toThrow('There is no column "crad"')
  })

  it('do not stop a table whose pinned column was dropped', async () => {
    expect(await fingerprintOf({ fields: { gone: { holds: 'objects' }, card: { holds: 'text' } } })).toBe(
      await fingerprintOf({}),
    )
  })
})

describe('date formats', () => {
  const written = async (format: string) => (await documentOf({ fields: { at: { format } } })).at

  it.each([
    ['YYYY-MM-DD', /YYYY is the year of the week.*DD is the day of the year/],
    ['yyyy-mm-dd', /mm is minutes/],
    ['dd/mm/yyyy HH:mm', /mm is minutes/],
    ['yyyy-MM-dd HH:MM', /MM is the month/],
    ['yyyy-MM-dd hh:mm', /hh is the hour from 1 to 12/],
    ['yyyy-MM-dd HH:mm:SS', /SS is a fraction/],
  ])('refuses %s, which would write another date', async (format, message) => {
    await expect(written(format)).rejects.toThrow(message)
  })

  it('takes the patterns that mean what they say, and one that the index has already', async () => {
    const formats = ['yyyy-DDD', 'yyyyMMddHHmmssSSS', "d MMM yyyy 'DD' h:mm a", 'date_time_no_millis', 'mm:ss']
    expect(await Promise.all(formats.map(written))).toEqual([
      '2024-036',
      '20240205150409000',
      '5 Feb 2024 DD 3:04 PM',
      '2024-02-05T15:04:09Z',
      '04:09',
    ])
    const task = taskOf([ruleOf({ fields: { at: { format: 'YYYY-MM-dd' } } })])
    expect((await planOver([cards], task, { at: 'YYYY-MM-dd' })).problems).toEqual([])
  })
})

it.each([
  ['items(card)', ['Red', 'blue']],
  ['split(card)', [' Red', ' ', 'blue ', '']],
  ['card | split | trim | lower', ['red', '', 'blue', '']],
  ["replace(items(card), 'e', '3') | upper", ['R3D', 'BLU3']],
  ['lower(card)', ' red, ,blue ,'],
])('gives a list for %s where it is given one', async (expression, expected) => {
  expect((await documentOf({ fields: { card: { value: `{{ ${expression} }}` } } })).card).toEqual(expected)
})

describe("a task's own mapping", () => {
  it('decides how flags and dates are written', async () => {
    const mapping = { properties: { id: { type: 'boolean' }, at: { format: 'dd.MM.yyyy||epoch_millis' } } }
    expect(await documentOf({ mapping })).toMatchObject({ id: true, at: '05.02.2024' })
  })

  it('has the rows written again for a new sub-field, and not for what only a search reads', async () => {
    const [none, searching, indexing] = await Promise.all(
      [undefined, { search_analyzer: 'simple' }, { fields: { raw: { type: 'keyword' } } }].map((card) =>
        fingerprintOf(card ? { mapping: { properties: { card } } } : {}),
      ),
    )
    expect([searching === none, indexing === none]).toEqual([true, false])
  })

  it('is refused with its place if it is not built like one, and never breaks the planner', async () => {
    await expect(documentOf({ mapping: { properties: { card: 'text' } } })).rejects.toThrow(
      'properties.card must be a block',
    )
    const keys = fc.constantFrom(
      'properties',
      'fields',
      'type',
      'format',
      'dynamic_templates',
      '_meta',
      'card',
      'at',
      'a.b',
    )
    const { block } = fc.letrec((tie) => ({
      block: fc.dictionary(keys, tie('value'), { maxKeys: 2 }),
      value: fc.oneof({ maxDepth: 4 }, fc.constantFrom(null, 1, 'text', 'object', []), tie('block'), tie('block')),
    }))
    const dialect = dialectOf({ product: 'OpenSearch', version: '2.19' })
    const existing = { properties: { card: { type: 'text' }, at: { type: 'date' } } }
    for (const properties of await fc.sample(block, { seed: 1, numRuns: 400 })) {
      const mapping = { properties } as Rule['mapping']
      const { indices, problems } = await planOver([cards], taskOf([ruleOf({ mapping })]))
      expect(problems.map(({ code }) => code)).toEqual(indices.length ? [] : ['bad-task'])
      for (const { spec } of indices) {
        expect(
          () => [definitionOf(spec, dialect), compare(spec, dialect, existing)],
          JSON.stringify(mapping),
        ).not.toThrow()
      }
    }
  })

  it('is merged key by key, but replaces a field of another type and removes what is null', () => {
    const text = { type: 'text', fields: { keyword: { type: 'keyword' } } }
    const under = { properties: { a: text, type: text, c: text, o: { type: 'object', properties: { x: text } } } }
    const over = {
      properties: {
        a: { type: 'text', fields: { fr: { type: 'text' } } },
        type: { type: 'ip' },
        c: { fields: null },
        o: { type: 'nested' },
        'o.y': { type: 'long' },
      },
    }
    expect(mergeMappings(under, over).properties).toEqual({
      a: { type: 'text', fields: { ...text.fields, fr: { type: 'text' } } },
      type: { type: 'ip' },
      c: { type: 'text' },
      o: { type: 'nested', properties: { x: text, y: { type: 'long' } } },
    })
  })

  it("takes index settings however they are nested, and a rule's beside the task's", async () => {
    expect(flatSettings({ sort: { field: ['a'] }, 'index.codec': 'x', index: { knn: true } })).toEqual({
      'index.sort.field': ['a'],
      'index.codec': 'x',
      'index.knn': true,
    })
    const task = taskOf([ruleOf({ settings: { index: { a: 1 } } })], { settings: { index: { a: 0, b: 2 } } })
    expect((await planOver([cards], task)).indices[0]!.spec.settings).toEqual({ index: { 'index.a': 1, 'index.b': 2 } })
  })
})
