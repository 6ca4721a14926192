import { expect, it } from 'vitest'
import type { BaseDataset } from '../../../src/engine/datasets/base-dataset'
import { nodesOf } from '../../../src/engine/datasets/tree'
import type { Holding, Rule } from '../../../src/engine/model/task'
import { withPins } from '../../../src/engine/plan/pins'
import { jsonHolding } from '../../../src/engine/plan/sample-fields'
import { column, planOver, table, taskOf } from './schemas'

it.each<[unknown[], Holding | undefined]>([
  [[null, [], [null]], undefined],
  [[{}, [{ a: 1 }], 7], 'objects'],
  [[['a'], [], 'b', [1]], 'text'],
  [[['a'], ['b'], { stray: 1 }], 'text'],
  [[[1, 2], 3.5], 'numbers'],
  [[{ a: 1 }, ['a'], 'b', 7], 'mixed'],
  [[{ a: ['x'.repeat(40_000)] }, ['a'], 'b', 7], 'large'],
])('tells what JSON holds (%#)', (values, holds) => {
  expect(jsonHolding(values)).toBe(holds)
})

const tables = ['a', 'b', 'c'].map((name) => table(`db.${name}`, ['id', column('j', 'json')]))

/** The rules after pinning, where the rows of each table hold this. */
async function pinned(rules: Rule[], seen: Record<string, Holding>) {
  const task = taskOf(rules)
  const plan = await planOver(tables, task)
  for (const node of plan.datasets.flatMap((dataset) =>
    (dataset as unknown as BaseDataset).compiledRule.trees.flatMap(nodesOf),
  )) {
    const holds = seen[node.table.name]
    if (holds) node.fields[1]!.spec.sample = { holds }
  }
  const after = withPins(task, plan)
  const again = await planOver(tables, after)
  const prints = ({ datasets }: typeof plan) => datasets.map(({ fingerprint }) => fingerprint).sort()
  expect([again.problems, prints(again)]).toEqual([[], prints(plan)])
  return after.tables
}

it("pins a rule's and an embed's fields, beside their other options", async () => {
  const embed = { as: 'b', from: 'b', match: { id: 'id' } }
  expect(
    await pinned([{ from: 'db.a', fields: { J: { name: 'k' } }, embed: [embed] }], { a: 'objects', b: 'text' }),
  ).toEqual([
    {
      from: 'db.a',
      fields: { J: { name: 'k', holds: 'objects' } },
      embed: [{ ...embed, fields: { j: { holds: 'text' } } }],
    },
  ])
})

it('pins a pattern once if its tables agree, and table by table if they do not', async () => {
  expect(await pinned([{ from: 'db.*' }], { a: 'text', b: 'text' })).toEqual([
    { from: 'db.*', fields: { j: { holds: 'text' } } },
  ])
  expect(await pinned([{ from: 'db.*' }], { a: 'objects', b: 'text' })).toEqual([
    { from: 'db.*' },
    { from: 'db.a', fields: { j: { holds: 'objects' } } },
    { from: 'db.b', fields: { j: { holds: 'text' } } },
  ])
})
