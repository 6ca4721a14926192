import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import type { SelectionEdit, TableRef } from '../../../src/engine/api'
import { taskSchema, type Rule, type Task } from '../../../src/engine/model/task'
import { outlineOf } from '../../../src/engine/service/design/outline'
import { editedRules, shardPattern } from '../../../src/engine/service/design/selection'

const NAMES = ['orders_00', 'orders_01', 'orders_02', 'orders_old', 'users', 'a.b', 'x*']
const TABLES: TableRef[] = ['shop', 'crm'].flatMap((database) => NAMES.map((name) => ({ database, name })))
const shardsOf = (database: string): TableRef[] => NAMES.slice(0, 3).map((name) => ({ database, name }))

function world(sources: string[], tables: Rule[] = []) {
  let task: Task = {
    version: 1,
    name: 'test',
    sources: Object.fromEntries(sources.map((name) => [name, { kind: 'mysql', host: name, user: 'reader' }])),
    target: { kind: 'elasticsearch', url: 'http://search' },
    tables,
  }
  const listing = new Map(sources.map((name) => [name, TABLES]))
  return {
    task: () => task,
    outline: () => outlineOf(task, listing),
    edit(edit: SelectionEdit): number[] {
      const { tables, places } = editedRules(task, listing, edit)
      task = { ...task, tables }
      return places
    },
    taken: (rules?: number[]): string[] =>
      outlineOf(task, listing)
        .indices.flatMap(({ parts }) => parts)
        .filter(({ rule }) => rules?.includes(rule) ?? true)
        .flatMap(({ source, tables }) => tables.map((table) => keyOf(source, table)))
        .sort(),
  }
}

const keyOf = (source: string, { database, name }: TableRef): string => `${source} ${database} ${name}`

function edits(sources: string[]): fc.Arbitrary<SelectionEdit[]> {
  const source = fc.constantFrom(...sources)
  const database = fc.constantFrom('shop', 'crm')
  return fc.array(
    fc.oneof(
      fc.record({ source, kind: fc.constantFrom('add', 'remove', 'isolate'), tables: fc.subarray(TABLES) }),
      fc.record({ source, kind: fc.constantFrom('merge', 'split'), tables: database.map(shardsOf) }),
      fc.record({ source, kind: fc.constant('add-all'), database: fc.option(database, { nil: undefined }) }),
    ),
    { maxLength: 8 },
  )
}

describe('editing a selection', () => {
  it.each([[['main']], [['east', 'west']]])('takes exactly the ticked tables, each once, from %j', async (sources) => {
    const property = fc.property(edits(sources), (steps) => {
      const { edit, taken, task } = world(sources)
      const ticked = new Set<string>()
      for (const step of steps) {
        const tables =
          step.kind === 'add-all'
            ? TABLES.filter(({ database }) => database === (step.database ?? database))
            : step.tables
        const keys = tables.map((table) => keyOf(step.source, table))
        const places = edit(step)
        if (step.kind === 'remove') for (const key of keys) ticked.delete(key)
        else if (step.kind !== 'isolate' && step.kind !== 'split') for (const key of keys) ticked.add(key)
        expect(taken()).toEqual([...ticked].sort())
        if (step.kind === 'isolate') {
          const edited = taken(places).filter((key) => key.startsWith(step.source))
          expect(edited).toEqual(keys.filter((key) => ticked.has(key)).sort())
        }
        if (task().tables.length > 0) expect(taskSchema.safeParse(task()).error).toBeUndefined()
      }
    })
    await fc.assert(property, { seed: 7, numRuns: 200 })
  })

  it('writes a database as a pattern, and an unticked table as its exception', () => {
    const { edit, task } = world(['main'], [{ from: 'shop.users' }])
    const tables = [{ database: 'shop', name: 'a.b' }]
    edit({ kind: 'add-all', source: 'main', database: 'shop' })
    edit({ kind: 'remove', source: 'main', tables })
    expect(task().tables).toEqual([{ from: 'shop.*', except: ['shop.`a.b`'] }])
    edit({ kind: 'add', source: 'main', tables })
    expect(task().tables).toEqual([{ from: 'shop.*' }])
  })

  it('takes no later table, whatever was ticked, unless that was a whole database or server', async () => {
    const later = ['orders_03', 'orders_archive', 'users_2'].map((name) => ({ database: 'shop', name }))
    const property = fc.property(edits(['east', 'west']), (steps) => {
      const { edit, task, outline } = world(['east', 'west'])
      for (const step of steps) if (step.kind !== 'add-all') edit(step)
      const grown = new Map(['east', 'west'].map((source) => [source, [...TABLES, ...later]]))
      expect(outlineOf(task(), grown).indices).toEqual(outline().indices)
    })
    await fc.assert(property, { seed: 7, numRuns: 200 })
  })

  it('adds shards to those that are merged already, and leaves a typed pattern a pattern', () => {
    const [first, ...others] = shardsOf('shop')
    const ticked = world(
      ['main'],
      [{ from: 'shop.orders_*', only: ['shop.orders_00'], to: 'sales', exclude: ['card'] }],
    )
    ticked.edit({ kind: 'merge', source: 'main', tables: others })
    const only = [first!, ...others].map(({ name }) => `shop.${name}`)
    expect(ticked.task().tables).toEqual([{ from: 'shop.orders_*', only, to: 'sales', exclude: ['card'] }])

    const typed = world(['main'], [{ from: 'shop.orders_*', except: ['shop.orders_old'] }])
    typed.edit({ kind: 'merge', source: 'main', tables: shardsOf('shop') })
    expect(typed.task().tables).toEqual([{ from: 'shop.orders_*', except: ['shop.orders_old'], to: 'shop_orders' }])
  })

  it('gives shards that came by the naming a rule that takes later shards, and no other table', () => {
    const own = { ...shardPattern(shardsOf('shop'), TABLES), to: 'shop_orders' }
    const later = ['orders_03', 'orders_archive'].map((name) => ({ database: 'shop', name }))
    const { indices } = outlineOf(world(['main'], [own]).task(), new Map([['main', [...TABLES, ...later]]]))
    expect(indices[0]!.parts[0]!.tables).toEqual([...shardsOf('shop'), later[0]])
  })

  it('keeps what a pattern left out when its shards are merged and split again', () => {
    const { edit, task, outline } = world(['main'], [{ from: 'shop.*', exclude: ['card'] }])
    for (const kind of ['merge', 'split'] as const) {
      edit({ kind, source: 'main', tables: shardsOf('shop') })
      const { indices } = outline()
      expect(indices).toHaveLength(kind === 'merge' ? 5 : 7)
      for (const { rule } of indices.flatMap(({ parts }) => parts))
        expect(task().tables[rule]!.exclude).toEqual(['card'])
    }
  })

  it('still shows tables as chosen while their names clash or the template is wrong', () => {
    const listing = new Map([['main', TABLES]])
    const task = world(['main'], [{ from: 'shop.users' }, { from: 'crm.users' }]).task()
    for (const [template, message] of [
      ['{table}', /would both go to the index users/],
      ['{tabel}', /has no \{tabel\}/],
    ] as const) {
      const { indices, problems } = outlineOf({ ...task, naming: { template } }, listing)
      expect(indices.flatMap(({ parts }) => parts)).toHaveLength(2)
      expect(problems[0]!.message).toMatch(message)
    }
  })
})
