import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { draftFields, type FieldContext } from '../../../src/engine/documents/fields'
import type { TableSchema } from '../../../src/engine/model/table'
import type { Rule } from '../../../src/engine/model/task'
import { concealedRules } from '../../../src/engine/task/concealment'

const from = 'shop.people'
const MASK = { value: '{{ mask(email) }}' }
const TYPED = { age: { type: 'double' } }
const city = { as: 'city', from: 'cities', match: { id: 'city_id' } }

/** The old generation after the edit that starts a rebuild. */
const older = (before: Rule[], after: Rule[]): Rule[] => concealedRules(before, before, after, 'shop_people')

it.each<[string, Rule, Rule, Rule]>([
  ['a new type', {}, { fields: TYPED }, {}],
  ['a new name', {}, { fields: { email: { name: 'mail' } } }, {}],
  ['a filter', {}, { where: 'age > 1' }, {}],
  ['a unit', {}, { fields: { age: { value: "{{ concat(age, ' years') }}" } } }, {}],
  ['a column that is ticked again', { exclude: ['email'] }, {}, { exclude: ['email'] }],
  ['a mask that is lifted', { fields: { email: MASK } }, {}, { fields: { email: MASK } }],
  ['an exclusion', {}, { exclude: ['email'], fields: TYPED }, { exclude: ['email'] }],
  ['a shorter list', { include: ['id', 'EMAIL'] }, { include: ['id', 'age'] }, { include: ['id'] }],
  ['a first list', {}, { include: ['id'] }, { include: ['id'] }],
  ['a mask', {}, { fields: { email: { ...MASK, type: 'keyword' } } }, { fields: { email: MASK } }],
  [
    'a part',
    {},
    { fields: { email: { value: '{{ email | slice(0, 1) }}' } } },
    { fields: { email: { value: '{{ email | slice(0, 1) }}' } } },
  ],
  [
    'a computed field that goes',
    { fields: { mail: { value: 'email' } } },
    {},
    { fields: { mail: { value: 'email', omit: true } } },
  ],
  ['a join that goes', { embed: [city] }, {}, {}],
  [
    'a column of a join',
    { embed: [city] },
    { embed: [{ ...city, as: 'town', exclude: ['zip'] }] },
    { embed: [{ ...city, exclude: ['zip'] }] },
  ],
  ['a hashed id', { id: 'email' }, { id: '{{ hash(email) }}' }, { id: '{{ hash(email) }}' }],
  ['code', { fields: TYPED }, { code: 'r => r', fields: { age: { type: 'text' } } }, { code: 'r => r', fields: TYPED }],
])('gives the old generation what it must take of %s', (_, before, after, expected) => {
  expect(older([{ from, ...before }], [{ from, ...after }])).toEqual([{ from, ...expected }])
})

it('follows a table into a rule of its own, and back into a pattern', () => {
  const all = { from: 'shop.*' }
  expect(older([all], [all, { from, exclude: ['email'], fields: TYPED }])).toEqual([{ from, exclude: ['email'] }, all])
  expect(older([all], [all, { from, fields: TYPED }])).toEqual([all])
  expect(older([{ from }], [{ ...all, exclude: ['email'] }])).toEqual([{ from, exclude: ['email'] }])
})

it('takes no notice of a second copy of the table in another index', () => {
  expect(older([{ from }], [{ from, to: 'public', exclude: ['email'] }, { from }])).toEqual([{ from }])
})

it('never shows a column that the edits have hidden, whatever their order', async () => {
  const names = ['a', 'b', 'c']
  const columns = names.map((name) => ({ name, kind: 'text', sqlType: 'text', nullable: true }))
  const context = {
    origin: { table: 't', database: 'd', source: 's' },
    mayLack: () => false,
  } as unknown as FieldContext
  const readable = (rule: Rule): number[] =>
    draftFields({ columns } as TableSchema, rule, context).flatMap(({ at, options, expression }) =>
      options.value?.includes('mask') ? [] : (expression?.inputs ?? at!),
    )
  const name = fc.constantFrom(...names)
  const options = fc.oneof(
    fc.constantFrom({ omit: true }, { type: 'keyword' }),
    name.map((column) => ({ value: `{{ mask(${column}) }}` })),
    name.map((column) => ({ value: `{{ upper(${column}) }}` })),
  )
  const rule = fc.record(
    {
      include: fc.subarray(names),
      exclude: fc.subarray(names),
      fields: fc.dictionary(fc.constantFrom(...names, 'x'), options),
    },
    { requiredKeys: [] },
  )
  const valid = rule.filter(({ fields }) => !fields?.x || !('type' in fields.x)).map((one): Rule => ({ from, ...one }))
  await fc.assert(
    fc.property(fc.array(valid, { minLength: 2, maxLength: 4 }), (edits) => {
      let own = [edits[0]!]
      for (let at = 1; at < edits.length; at++) {
        own = concealedRules(own, [edits[at - 1]!], [edits[at]!], 'shop_people')
        expect(readable(edits[at]!)).toEqual(expect.arrayContaining(readable(own[0]!)))
      }
    }),
    { seed: 19, numRuns: 1500 },
  )
})
