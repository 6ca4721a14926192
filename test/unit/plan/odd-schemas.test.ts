import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { tableLabel, type TableRef, type TableSchema } from '../../../src/engine/model/table'
import type { Naming, Rule, Task } from '../../../src/engine/model/task'
import { outlineOf } from '../../../src/engine/service/design/outline'
import { editedRules } from '../../../src/engine/service/design/selection'
import { refuseName } from '../../../src/engine/targets/elasticsearch/catalog'
import { targetConnector } from '../../../src/engine/targets/registry'
import { indexName } from '../../../src/engine/task/naming'
import { planOver, table, taskOf } from './schemas'

const ref = (label: string, more?: Partial<TableRef>): TableRef => {
  const [database, name] = label.split('.') as [string, string]
  return { database, name, ...more }
}

describe('a name that the target refuses', () => {
  const nameOf = (label: string, naming?: Naming) =>
    indexName({ name: 'My task', naming }, 'main', ref(label), refuseName)

  it('is changed in a way that later releases must keep', () => {
    expect(
      ['nw.Order Details', 'nw.Sales (old)', 'My DB.a#b', '_tmp.t', 'nw.???', 'nw.订单 明细'].map((one) => nameOf(one)),
    ).toEqual(['nw_order_details', 'nw_sales_old', 'my_db_a_b', 'tmp_t', 'nw_a03b221c', 'nw_订单_明细'])
    expect(nameOf('nw._migrations', { template: '{table}' })).toBe('migrations')
    expect(nameOf('nw.t', { template: '{task}-{table}' })).toBe('my_task-t')
  })

  it("stays as it is where the task's own naming is at fault", () => {
    expect(nameOf('nw.Order Details', { case: 'keep' })).toBe('nw_Order Details')
    expect(nameOf('nw.t', { template: '_{table}' })).toBe('_t')
    expect(nameOf('nw.t', { template: 'my {table}' })).toBe('my t')
  })

  it.for(['elasticsearch', 'hbase', 'phoenix'] as const)(
    'is made legal for %s, and no other is changed',
    async (kind) => {
      const target = (await targetConnector(kind)).open({ kind, url: 'http://127.0.0.1' } as Task['target'], 'task')
      const refuse = (name: string) => target.traits.refuseName(name)
      const unit = fc.constantFrom(...'aZ09_-+. #:,"/*$é订İ\u0301\t')
      const part = fc.oneof(
        fc.string({ unit, minLength: 1, maxLength: 6 }),
        fc.string({ unit: fc.constantFrom(...'订单'), minLength: 60, maxLength: 64 }),
      )
      await fc.assert(
        fc.property(part, part, (database, name) => {
          const written = indexName({ name: 'task' }, 'main', { database, name })
          const index = indexName({ name: 'task' }, 'main', { database, name }, refuse)
          expect(refuse(index), index).toBeUndefined()
          if (!refuse(written)) expect(index).toBe(written)
        }),
        { seed: 1, numRuns: 3000 },
      )
      const long = ['一', '二'].map((end) => ({ database: '订'.repeat(64), name: '单'.repeat(63) + end }))
      expect(new Set(long.map((one) => indexName({ name: 'task' }, 'main', one, refuse))).size).toBe(2)
      await target.close()
    },
  )
})

describe('two tables that fall on one index', () => {
  const plan = async (labels: string[], rules: Rule[] = [{ from: 'd.*' }], known: string[] = []) => {
    const schemas = labels.map((label) => table(label, ['id']))
    const { datasets, problems } = await planOver(
      schemas,
      taskOf(rules),
      {},
      { known: { main: known.map((one) => ref(one)) } },
    )
    return { copied: datasets.map(({ label }) => label), paused: problems.map(({ label }) => label), datasets }
  }

  it.for([
    { labels: ['d.a', 'd.A'], copied: ['d.a'] },
    { labels: ['d.a', 'd.A'], known: ['d.A'], copied: ['d.A'] },
    { labels: ['d.a', 'd.A'], known: ['d.A', 'd.a'], copied: [] },
    { labels: ['d.a', 'd.A'], rules: [{ from: 'd.*' }, { from: 'd.A' }], copied: ['d.A'] },
    { labels: ['d.a b', 'd.a_b'], copied: ['d.a_b'] },
    { labels: ['d.a b', 'd.A B'], copied: [] },
    { labels: ['d.a', 'x.b'], rules: [{ from: 'd.*' }, { from: 'x.*', to: 'd_a' }], known: ['d.a'], copied: ['d.a'] },
  ])('are not merged: %j', async ({ labels, rules, known, copied }) => {
    const outcome = await plan(labels, rules, known)
    expect(outcome.copied).toEqual(copied)
    expect(outcome.paused.toSorted()).toEqual(labels.filter((label) => !copied.includes(label)).sort())
    // The one that stays keeps its ids and its documents.
    if (copied.length > 0) expect(outcome.datasets[0]!.fingerprint).toBe((await plan(copied)).datasets[0]!.fingerprint)
  })
})

describe('views and working copies', () => {
  const listing = new Map([
    ['main', [ref('d.t'), ref('d.v', { view: true }), ref('d._price_old'), ref('e.w', { view: true })]],
  ])
  const outline = (rules: Rule[]) => {
    const { indices, passedOver } = outlineOf(taskOf(rules), listing)
    return [indices.map(({ name }) => name), passedOver.map(({ table, reason }) => `${tableLabel(table)} ${reason}`)]
  }

  it('are listed as passed over, until a rule names them or leaves them out', () => {
    expect(outline([{ from: 'd.*' }])).toEqual([['d_t'], ['d.v view', 'd._price_old working-copy']])
    expect(outline([{ from: '*.v' }])).toEqual([[], ['d.v view']])
    expect(outline([{ from: 'd.*', except: ['_*'] }, { from: 'd.v' }])).toEqual([['d_t', 'd_v'], []])
  })

  it('stay ticked when their database is', () => {
    const task = taskOf([{ from: 'd.v' }, { from: 'd._price_old' }, { from: 'd.t' }])
    const { tables } = editedRules(task, listing, { kind: 'add-all', source: 'main', database: 'd' })
    expect(outline(tables)[0]).toEqual(['d_v', 'd__price_old', 'd_t'])
  })
})

// With lower_case_table_names = 2, which needs a file system that ignores case, the catalog keeps capitals.
describe('a server that ignores case', () => {
  const schemas = ['Shop.UserInfo', 'Shop.Secret', 'Shop.Log_1', 'Shop.Log_2'].map((label): TableSchema => ({
    ...table(label, ['id']),
    anyCase: true,
  }))
  const listing = new Map([['main', schemas]])
  const names = (rules: Rule[], more?: Partial<Task>) => {
    const { indices, problems } = outlineOf(taskOf(rules, more), listing)
    return [...indices.map(({ name }) => name), ...problems.map(({ message }) => message)]
  }

  it('takes names, patterns, exclusions and renames in any case', () => {
    expect(names([{ from: 'SHOP.userinfo' }])).toEqual(['shop_userinfo'])
    expect(names([{ from: 'sHOP.*', except: ['shop.SECRET', 'LOG_*'] }, { from: 'shop.USERINFO' }])).toEqual([
      'shop_userinfo',
    ])
    const naming = { databases: { SHOP: 's' }, tables: { 'shop.userinfo': 'users' } }
    expect(names([{ from: 'shop.u*' }], { naming })).toEqual(['s_users'])
  })

  it('gives the same ids and feeds under any spelling', async () => {
    const datasets = async (from: string) =>
      (await planOver(schemas, taskOf([{ from, to: 'logs' }]))).datasets.map(({ id, fingerprint }) => [id, fingerprint])
    expect(await datasets('SHOP.LOG_*')).toEqual(await datasets('Shop.Log_*'))
  })

  it('lets a table be unticked that the task spells otherwise', () => {
    const edit = { kind: 'remove', source: 'main', tables: [ref('Shop.UserInfo')] } as const
    for (const from of ['shop.userinfo', 'shop.user*'])
      expect(editedRules(taskOf([{ from }]), listing, { ...edit, tables: [...edit.tables] }).tables).toEqual([])
  })

  it('is not taken for one that tells case apart', () => {
    const { problems } = outlineOf(taskOf([{ from: 'd.T' }]), new Map([['main', [ref('d.t')]]]))
    expect(problems).toMatchObject([{ code: 'table-missing' }])
  })
})
