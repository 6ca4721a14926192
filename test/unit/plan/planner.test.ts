import { describe, expect, it } from 'vitest'
import type { Naming, Rule, Task } from '../../../src/engine/model/task'
import { proposeEmbeds } from '../../../src/engine/plan/propose-embeds'
import { compileFilter } from '../../../src/engine/sources/mysql/sql/filter'
import { indexName, parseViews } from '../../../src/engine/task/naming'
import { parsePattern, quoteTable } from '../../../src/engine/task/patterns'
import { column, datasetOver, planOver, references, table, taskOf } from './schemas'

async function layout(labels: string[], rules: Rule[], more?: Partial<Task>) {
  const { indices, problems } = await planOver(
    labels.map((label) => table(label, ['id', 'v'])),
    taskOf(rules, more),
  )
  return [
    ...indices.map(({ spec, datasets }) => `${spec.name}: ${datasets.map(({ label }) => label).join(', ')}`),
    ...problems.map(({ message }) => message),
  ]
}

describe('index names', () => {
  const nameOf = (label: string, naming?: Naming) =>
    indexName({ name: 'Job1', naming }, 'main', parsePattern(label).literal!)

  it("follow Baidu's examples", () => {
    const tables = { 'dtstest.multi_pk_tbl1': 'tbl1', 'dtstest.multi_pk_tbl2': 'tbl2' }
    expect([1, 2, 3].map((n) => nameOf(`dtstest.multi_pk_tbl${n}`, { tables }))).toEqual([
      'dtstest_tbl1',
      'dtstest_tbl2',
      'dtstest_multi_pk_tbl3',
    ])
    expect(nameOf('test.tbl1', { databases: { test: 'alpha' } })).toBe('alpha_tbl1')
    expect(nameOf('dtsTEST.TESTTABLE')).toBe('dtstest_testtable')
    expect([...parseViews('dtstest_view1[id]; dtstest_view2[user_id,name]')]).toEqual([
      ['dtstest_view1', ['id']],
      ['dtstest_view2', ['user_id', 'name']],
    ])
  })

  it("follow BladePipe's rules", () => {
    expect(nameOf('Shop.Orders_07', { template: '{task}_{database}_{table}' })).toBe('job1_shop_orders_07')
    expect(nameOf('Shop.Orders_07', { template: '{table}', case: 'keep' })).toBe('Orders_07')
    expect(nameOf('Shop.Orders_07', { template: '{table}', case: 'upper' })).toBe('ORDERS_07')
    expect(nameOf('Shop.Orders_07', { template: '{table}', stripDigits: true })).toBe('orders')
  })

  it('take a path, and refuse a bad template or view', () => {
    expect(nameOf('/mapr/sanfrancisco/customers')).toBe('mapr_sanfrancisco_customers')
    expect(() => nameOf('a.b', { template: '{schema}' })).toThrow('no {schema}')
    expect(() => parseViews('a[id]; b[]')).toThrow('"b[]" does not define')
  })
})

describe('selection', () => {
  it('takes a server, a database or a wildcard, but no helper table of a schema change', async () => {
    const labels = ['a.table_a', 'a.table_b', 'a.other', 'a._table_a_gho', 'a._other_old', 'b.t']
    expect(await layout(labels, [{ from: '*', except: ['table_*'] }])).toEqual(['a_other: a.other', 'b_t: b.t'])
    expect(await layout(labels, [{ from: 'a.table_*', to: 'all' }])).toEqual(['all: a.table_a, a.table_b'])
    expect(await layout(labels, [{ from: 'a._other_old' }])).toEqual(['a__other_old: a._other_old'])
  })

  it('leaves a table to the more specific rule, and lets a table feed two indices', async () => {
    const rules = [{ from: 'a.*' }, { from: 'a.t', to: 'one' }, { from: 'a.t', to: 'two' }, { from: 'a.s_*', to: 's' }]
    expect(await layout(['a.t', 'a.s_1', 'a.u'], rules)).toEqual(['a_u: a.u', 'one: a.t', 'two: a.t', 's: a.s_1'])
  })

  it('quotes any name so that it names only its table', () => {
    for (const ref of [
      { database: 'a.b', name: 'c*`d' },
      { database: '/mapr/x.y', name: 't' },
    ]) {
      expect(parsePattern(quoteTable(ref)).literal).toEqual(ref)
    }
  })

  it('reports a missing table, an illegal name and an accidental clash, and plans the rest', async () => {
    const rules = [{ from: '*.*' }, { from: 'a.gone' }, { from: 'a.t', to: 'Bad' }, { from: 'nodot' }]
    expect(await layout(['a_b.c', 'a.b_c', 'a.t', 'a.ok'], rules)).toEqual([
      'a_ok: a.ok',
      ...Array(2).fill('a.b_c and a_b.c would both go to the index a_b_c.'),
      'The table a.gone does not exist on main.',
      'The name "Bad" is not allowed. It must be in lower case, without spaces.',
      '"nodot" is not of the form database.table.',
    ])
  })

  it('plans no view that lacks a member', async () => {
    const rules = ['a.t', 'a.gone'].map((from) => ({ from, to: 'v' }))
    expect(await layout(['a.t'], rules, { views: 'v[id]' })).toEqual(['The table a.gone does not exist on main.'])
  })

  it('knows which tables concern it, existing or not', async () => {
    const embed = [{ as: 'e', from: 'b.gone', match: { id: 'id' } }]
    const plan = await planOver([table('a.t', ['id'])], taskOf([{ from: 'a.t', embed }, { from: 'c_*.s_*' }]))
    const concerns = (label: string) => plan.concerns('main', parsePattern(label).literal!)
    expect(['a.t', 'b.gone', 'c_1.s_1', 'a.u', 'c_1.t'].map(concerns)).toEqual([true, true, true, false, false])
    expect(['a', 'b', 'c_9', 'd'].map((name) => plan.concernsDatabase('main', name))).toEqual([true, true, true, false])
  })

  it('asks once for the schemas of a thousand tables', async () => {
    const schemas = Array.from({ length: 1000 }, (_, n) => table(`a.t${n}`, ['id', 'v']))
    for (const rules of [[{ from: 'a.*' }], schemas.map((schema) => ({ from: quoteTable(schema) }))]) {
      const { indices, calls } = await planOver(schemas, taskOf(rules))
      expect([indices.length, calls.describe]).toEqual([1000, 1])
    }
  })
})

describe('a mistake in a rule', () => {
  const schemas = [table('a.t', ['id', 'v', column('at', 'datetime')]), table('a.u', ['id', 'memo'])]

  it.each<[Rule, (string | number)[], number?]>([
    [{ exclude: ['v', 'pasword'] }, ['exclude', 1]],
    [{ where: 'v = 1, w = 2' }, ['where'], 7],
    [{ id: '{{ concat(w) }}' }, ['id'], 10],
    [{ fields: { x: { value: '{{ v + w }}' } } }, ['fields', 'x', 'value'], 7],
    [{ fields: { v: { name: '_id' } } }, ['fields', 'v', 'name']],
    [{ fields: { at: { format: 'yyyy-QQ' } } }, ['fields', 'at', 'format'], 5],
    [{ fields: { at: { timeZone: 'Mars/Olympus' } } }, ['fields', 'at', 'timeZone']],
    [{ embed: [{ as: 'u', from: 'u', match: { id: 'w' } }] }, ['embed', 0, 'match', 'id']],
    [{ embed: [{ as: 'u', from: 'gone', match: { id: 'v' } }] }, ['embed', 0, 'from'], 0],
    [{ code: '(row) => {' }, ['code'], 0],
    [{ source: 'other' }, ['source']],
  ])('%j has its place', async (rule, path, offset) => {
    const { indices, problems } = await planOver(schemas, taskOf([{ from: 'a.u' }, { from: 'a.t', ...rule }]))
    expect(indices.map(({ spec }) => spec.name)).toEqual(['a_u'])
    expect(problems.map((one) => [one.code, one.rule, one.path, one.offset])).toEqual([['bad-task', 1, path, offset]])
  })

  it('is not a column that only some tables of a pattern have', async () => {
    const task = taskOf([{ from: 'a.*', exclude: ['v'], fields: { memo: { value: '{{ mask(memo) }}' } } }])
    expect((await planOver(schemas, task)).problems).toEqual([])
    expect((await planOver(schemas, task, {}, { only: ['a_t'] })).indices.map(({ spec }) => spec.name)).toEqual(['a_t'])
  })
})

describe('a fingerprint', async () => {
  const t = table('a.t', ['id', 'v', column('at', 'datetime')])
  const of = async (rule: Rule = {}, schema = t) => (await datasetOver([schema], { from: 'a.t', ...rule })).fingerprint
  const base = await of()

  it('ignores estimates, indexes and what only the mapping sees', async () => {
    expect(
      await of({ fields: { v: { index: false } } }, { ...t, rows: 9, indexes: [{ columns: ['v'], unique: false }] }),
    ).toBe(base)
    const created = await planOver([t], taskOf([{ from: 'a.t' }]), { at: 'strict_date_optional_time' })
    expect(created.datasets[0]!.fingerprint).toBe(base)
  })

  it('changes with the documents or their ids', async () => {
    const rules: Rule[] = [
      { where: 'v > 1' },
      { exclude: ['v'] },
      { id: 'v' },
      { code: '(r) => r' },
      { fields: { v: { type: 'keyword' } } },
      { fields: { at: { format: 'epoch_millis' } } },
    ]
    expect(new Set([base, ...(await Promise.all(rules.map((rule) => of(rule))))]).size).toBe(rules.length + 1)
  })
})

describe('the fields of shards', () => {
  it('are those of all of them, in the widest type', async () => {
    const shards = [
      table('a.t0', [
        column('id', 'integer', { bits: 32, unsigned: true }),
        column('m', 'decimal', { precision: 6, scale: 0 }),
      ]),
      table('a.t1', [
        column('id', 'integer', { bits: 32 }),
        column('m', 'decimal', { precision: 5, scale: 3 }),
        'extra',
      ]),
    ]
    const { fields } = (await planOver(shards, taskOf([{ from: 'a.*', to: 't' }]))).indices[0]!.spec
    expect(fields.map(({ column }) => column)).toMatchObject([
      { bits: 64 },
      { precision: 9, scale: 3 },
      { name: 'extra' },
    ])
  })
})

describe('a filter', () => {
  const columns = [column('state'), column('kind', 'text'), column('other', 'text'), column('createtime', 'datetime')]

  it.each([
    [
      "state=1,kind!='x,y',createtime>'2018-03-01 00:00:00'",
      "(state=1) AND (kind!='x,y') AND (createtime>'2018-03-01 00:00:00')",
    ],
    [
      "kind=open, other != NULL, kind='null', state = null",
      "(kind = 'open') AND (other IS NOT NULL) AND (kind='null') AND (state IS NULL)",
    ],
    ['kind = other', 'kind = other'],
    ["state IN (1, 2) OR kind = 'it''s; \\', x'", "state IN (1, 2) OR kind = 'it''s; \\', x'"],
    ['kind <=> null, state = 1 # a, b', '(kind <=> null) AND (state = 1 # a, b\n)'],
  ])('%s becomes SQL', (where, sql) => expect(compileFilter(where, columns).sql).toBe(sql))

  it.each([
    ['state = 1; DROP TABLE t', 9],
    ['state = 1) OR (1', 9],
    ['(state = 1', 0],
    ["kind = 'open", 7],
    ['state = 1,', 10],
    ['state = 1 /*!50000 OR 1 */', 10],
    ['SLEEP(9) = 0', 0],
    ["state IN (SELECT 1 INTO OUTFILE 'x')", 19],
    ['state IN (SELECT id FROM u FOR UPDATE)', 27],
  ])('%s is refused', (where, offset) => {
    expect(() => compileFilter(where, columns)).toThrow(expect.objectContaining({ code: 'bad-task', offset }))
  })

  it('knows when it depends on more than its row', () => {
    const filters = ['createtime > NOW() - INTERVAL 1 DAY', 'state IN (SELECT 1)', 'UNIX_TIMESTAMP(createtime) > 0']
    expect(filters.map((where) => compileFilter(where, columns).unstable)).toEqual([true, true, false])
  })
})

describe('proposed embeds', () => {
  it('are the parents, the children, and the far side of a link table', () => {
    const to = (name: string, parent: string) => references(name, parent, 'none', 'none')
    const film = table('db.film', ['id', 'original_language_id'], {
      foreignKeys: [to('original_language_id', 'language')],
    })
    const link = table('db.film_category', ['film_id', 'category_id', 'added'], {
      key: ['film_id', 'category_id'],
      foreignKeys: [to('film_id', 'film'), to('category_id', 'category')],
    })
    const copy = table('db.copy', ['id', 'film_id', 'store_id', 'state'], {
      foreignKeys: [to('film_id', 'film'), to('store_id', 'store')],
    })
    expect(proposeEmbeds(film, [link, copy])).toEqual([
      { as: 'original_language', from: 'db.language', match: { id: 'original_language_id' } },
      {
        as: 'categories',
        from: 'db.category',
        match: { id: 'category_id' },
        many: true,
        through: { from: 'db.film_category', match: { film_id: 'id' } },
      },
      { as: 'copies', from: 'db.copy', match: { film_id: 'id' }, many: true },
    ])
  })
})
