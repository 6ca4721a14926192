import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import type { Rule } from '../../../src/engine/model/task'
import { column, effectsOf, entryOf, datasetOver, planOver, table, taskOf } from './schemas'

const pair = table('db.t', [column('a', 'text'), column('b', 'text'), 'v'], { key: ['a', 'b'] })
const plain = table('db.t', ['id', column('sku', 'text', { nullable: true })])
const awkward = fc.string({ unit: fc.constantFrom('x', '_', '\\', '-', '$', '%', ':', '🌲'), maxLength: 4 })

describe('ids', () => {
  it('are distinct for distinct keys, and lead back to their slot, with any separator', async () => {
    for (const separator of ['_', '$', '::', '\\', '-_', '🌲']) {
      const dataset = await datasetOver([pair], { from: 'db.t', separator })
      const keys = new Map<string, string>()
      const holds = (a: string, b: string) => {
        const { rowKey, docs, linked } = entryOf(dataset, pair, [a, b, 1])
        const { id } = docs[0]!
        const key = keys.get(id) ?? JSON.stringify([a, b])
        keys.set(id, key)
        return key === JSON.stringify([a, b]) && !linked && dataset.rowKeyOf(id) === rowKey
      }
      await fc.assert(fc.property(awkward, awkward, holds), { seed: 5, numRuns: 2000 })
    }
  })

  it('are hashed and linked when too long, empty, or shaped like a hash', async () => {
    const schema = table('db.t', [column('k', 'text')])
    const dataset = await datasetOver([schema], { from: 'db.t' })
    const long = entryOf(dataset, schema, ['界'.repeat(171)])
    const entries = [long, entryOf(dataset, schema, ['']), entryOf(dataset, schema, [long.docs[0]!.id])]
    expect(new Set(entries.map(({ docs }) => docs[0]!.id)).size).toBe(3)
    for (const { linked, docs } of entries) expect([linked, dataset.rowKeyOf(docs[0]!.id)]).toEqual([true, undefined])
    expect(entryOf(dataset, schema, ['界'.repeat(170)]).linked).toBeUndefined()
  })

  it.each<[Rule['id'], string, boolean]>([
    [undefined, '7', false],
    ["{{ concat('p', id) }}", 'p7', false],
    ['{{ $database }}/{{ id }}.json', 'db/7.json', false],
    [['id', '$table'], '7_t', false],
    ['ID,$table', '7_t', false],
    ['sku', 'A', true],
    [['sku', 'id'], 'A_7', true],
    ['{{ id + 1 }}', '8', true],
    ['{{ id ~ id }}', '77', true],
  ])('from %j are %s', async (id, expected, linked) => {
    const dataset = await datasetOver([plain], { from: 'db.t', id })
    expect(entryOf(dataset, plain, [7, 'A']).docs[0]!.id).toBe(expected)
    expect([dataset.linked, dataset.rowKeyOf(expected)]).toEqual([linked, linked ? undefined : '7'])
  })

  it('link an expression that two keys can share', async () => {
    const numbers = table('db.t', ['a', 'b'], { key: ['a', 'b'] })
    expect((await datasetOver([numbers], { from: 'db.t', id: '{{ a ~ b }}' })).linked).toBe(true)
    expect((await datasetOver([pair], { from: 'db.t', id: '{{ a }}-{{ b }}' })).linked).toBe(true)
    expect((await datasetOver([numbers], { from: 'db.t', id: '{{ b }}-{{ a }}' })).rowKeyOf('-1--2')).toBe('-2_-1')
  })

  it('belong to no slot unless a key gives exactly them', async () => {
    const dataset = await datasetOver([plain], { from: 'db.t' })
    expect(['07', '7.0', '-0', ' 7', 'x', ''].map((id) => dataset.rowKeyOf(id))).toEqual(Array(6).fill(undefined))
    const composite = await datasetOver([pair], { from: 'db.t' })
    expect(['a', 'a_b_c', '\\a_b', 'a_b\\'].map((id) => composite.rowKeyOf(id))).toEqual(Array(4).fill(undefined))
  })

  it('replace the old document when a value in them changes, and reject a NULL', async () => {
    const dataset = await datasetOver([plain], { from: 'db.t', id: 'sku', include: [] })
    expect(effectsOf(dataset, plain, { before: [7, 'A'], after: [7, 'B'] })).toEqual([
      'write B linked {}',
      'delete A linked',
    ])
    expect(effectsOf(dataset, plain, { after: [7, null] })).toEqual(['reject The row has no id, because sku is NULL.'])
  })

  it('number the documents that code makes of one row', async () => {
    const dataset = await datasetOver([plain], {
      from: 'db.t',
      code: "(row) => [...row.sku].map((c) => ({ c, _id: c === 'x' ? c : null }))",
    })
    expect(entryOf(dataset, plain, [7, 'axb']).docs.map(({ id }) => id)).toEqual(['7_0', 'x', '7_2'])
    expect(entryOf(dataset, plain, [7, 'xx']).problem?.code).toBe('id-collision')
  })

  it('tell a target which fields they are made of', async () => {
    const keyOf = async (rule: Rule) =>
      (await planOver([pair], taskOf([{ from: 'db.t', ...rule }]))).indices[0]!.spec.key
    const key = (await keyOf({ fields: { a: { name: 'first' } } }))!
    expect([key.fields, key.parse('x\\_y_z'), key.format(['x_y', 'z'])]).toEqual([
      ['first', 'b'],
      ['x_y', 'z'],
      'x\\_y_z',
    ])
    expect((await keyOf({ key: ['k'], fields: { k: { value: '{{ a ~ v }}' } } }))?.fields).toEqual(['k'])
    expect(await keyOf({ exclude: ['a'] })).toBeUndefined()
  })
})

describe('the ids of shards', () => {
  const shard = (label: string) => table(label, [column('k', 'text')])
  const idsOf = async (labels: string[], rules: Rule[], task = {}) => {
    const { datasets } = await planOver(labels.map(shard), taskOf(rules, task))
    return datasets.map(
      (dataset) => `${entryOf(dataset, dataset.roots[0]!.table, ['1']).docs[0]!.id}${dataset.linked ? ' linked' : ''}`,
    )
  }

  it('name what the rule can span, however many shards exist', async () => {
    expect(await idsOf(['a.t_0'], [{ from: 'a.t_*', to: 't' }])).toEqual(['1-t_0'])
    expect(await idsOf(['a.t_0', 'a.t_1'], [{ from: 'a.t_*', to: 't' }])).toEqual(['1-t_0', '1-t_1'])
    expect(await idsOf(['a.t'], [{ from: '*.t', to: 't' }])).toEqual(['1-t-a'])
    expect(await idsOf(['a.t'], [{ from: 'a.t', to: 't' }])).toEqual(['1'])
    expect(await idsOf(['a.t_0'], [{ from: 'a.*' }], { naming: { stripDigits: true } })).toEqual(['1-t_0'])
    const { main } = taskOf([]).sources
    expect(await idsOf(['a.t'], [{ from: 'a.t', to: 't' }], { sources: { east: main, west: main } })).toEqual([
      '1-t-east',
      '1-t-west',
    ])
  })

  it('are linked only where two shards could give the same one', async () => {
    const labels = ['a.t_1', 'a.t_11']
    expect(await idsOf(labels, [{ from: 'a.*', to: 't', id: ['k', '$table'], separator: '-' }])).toEqual([
      '1-t_1',
      '1-t_11',
    ])
    expect(await idsOf(labels, [{ from: 'a.*', to: 't', id: 'k' }])).toEqual(['1 linked', '1 linked'])
    expect(await idsOf(labels, [{ from: 'a.*', to: 't', id: '{{ $table ~ k }}' }])).toEqual([
      't_11 linked',
      't_111 linked',
    ])
    const absent = [
      { from: 'a.t_1', to: 't', id: 'k' },
      { from: 'a.gone', to: 't', id: 'k' },
    ]
    expect(await idsOf(labels, absent)).toEqual(['1 linked'])
  })

  it('belong to exactly one shard, whatever the names and keys', async () => {
    const names = fc.uniqueArray(awkward.filter(Boolean), { minLength: 2, maxLength: 5 })
    const apart = async (tables: string[], key: string) => {
      const { datasets } = await planOver(
        tables.map((name) => shard(`a.${name}`)),
        taskOf([{ from: 'a.*', to: 't' }]),
      )
      for (const dataset of datasets) {
        const { id } = entryOf(dataset, dataset.roots[0]!.table, [key]).docs[0]!
        expect(datasets.map((other) => other.rowKeyOf(id))).toEqual(
          datasets.map((other) => (other === dataset ? key : undefined)),
        )
      }
    }
    await fc.assert(fc.property(names, awkward, apart), { seed: 6, numRuns: 300 })
  })
})
