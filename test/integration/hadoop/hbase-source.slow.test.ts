import { afterAll, afterEach, beforeAll, expect, it } from 'vitest'
import type { Source } from '../../../src/engine/model/source'
import type { Row, TableSchema } from '../../../src/engine/model/table'
import type { Rule } from '../../../src/engine/model/task'
import { connector } from '../../../src/engine/sources/hbase'
import { describeWith, uniqueName } from '../../rig'
import { watch } from '../conformance/source-suite'
import { gatewayProxy, HbaseRest, phoenixSql, type GatewayProxy } from './gateways'

const hex = (text: string): Buffer => Buffer.from(text, 'hex')

describeWith('the HBase source', ['hbase', 'phoenix'], ({ url }, phoenix) => {
  const rest = new HbaseRest(url)
  const name = uniqueName('source')
  let proxy: GatewayProxy
  let source: Source

  const describe = async (cells?: Rule['cells'], table = name): Promise<TableSchema> =>
    (await source.describe([{ database: 'default', name: table, cells }]))[0]!
  const rowsOf = async (table: TableSchema): Promise<Row[]> => (await source.page({ table }, {}, 100)).rows

  beforeAll(async () => {
    proxy = await gatewayProxy(url)
    source = connector.open({ kind: 'hbase', url: proxy.url, pollSeconds: 0.2 }, 'task')
    await rest.create(name, { name: 'p', VERSIONS: '5' }, 'r', 'other')
    await rest.put(name, [['a', { 'p:name': 'older' }]], 1000)
    const typed = { 'r:stars': hex('00000005'), 'r:date': hex('00000000000003e8'), 'r:big': hex('7fffffffffffffff') }
    await rest.put(
      name,
      [
        ['a', { 'p:name': 'Zoë', 'p:': 'bare', 'p:raw': hex('ff00'), 'r:text': 'unselected', ...typed }],
        ['b', { 'other:x': '1' }],
        [hex('ff0041'), { 'r:stars': 'five!' }],
      ],
      2000,
    )
  })
  afterEach(() => (proxy.intercept = undefined))
  afterAll(async () => {
    await source.close()
    proxy.close()
    await rest.drop(name)
  })

  it('gives the newest cells of a selection, decoded, by scan and by key alike', async () => {
    const types = { 'r:stars': 'int', 'r:date': 'date', 'r:big': 'long' }
    const table = await describe({ select: 'p, r:stars,r:date,r:big,r:later', types })
    expect(table.columns.map((column) => column.name)).toEqual(['row_key', 'p', 'r'])
    const rows = [
      [
        'a',
        '{"_":"bare","name":"Zoë","raw":"\\\\xFF\\\\x00"}',
        '{"big":9223372036854775807,"date":"1970-01-01T00:00:01.000Z","stars":5}',
      ],
      ['\\xFF\\x00A', null, '{"stars":"five!"}'],
    ]
    expect(await rowsOf(table)).toEqual(rows)
    expect(await source.lookup({ table }, table.key, [['a'], ['b'], ['\\xFF\\x00A']])).toEqual([
      [rows[0]],
      [],
      [rows[1]],
    ])
    expect(await source.count({ table })).toBe(2)
  })

  it('names a missing family, a bad type and a filter that it cannot run', async () => {
    await expect(describe({ select: 'p,nope:x' })).rejects.toThrow('has no column family nope')
    await expect(describe({ types: { 'p:name': 'uuid' } })).rejects.toMatchObject({ code: 'query-failed' })
    const table = await describe()
    const stale = { ...table, columns: [table.columns[0]!, { ...table.columns[1]!, name: 'dropped' }] }
    await expect(rowsOf(stale)).rejects.toMatchObject({ code: 'table-missing' })
  })

  it('does not take one early end of a scanner for the end of the table', async () => {
    const table = await describe()
    let cut = false
    proxy.intercept = (request) => {
      if (!cut && request.path.includes('?n=')) [cut, request.path] = [true, request.path.replace(/n=\d+/, 'n=1')]
      return undefined
    }
    expect(await source.page({ table }, {}, 100)).toMatchObject({ rows: [expect.anything()], done: false })
  })

  it('reads a MapR path, through a proxy that maps it to a table', async () => {
    proxy.intercept = (request) => void (request.path = request.path.replace('%2Fmapr%2Fsf%2Fcustomers', name))
    const [table] = await source.describe([{ database: '/mapr/sf', name: 'customers' }])
    expect(await source.count({ table: table! })).toBe(3)
  })

  it('names a changed row once, and a row with a column that is new', async () => {
    const table = await describe({ select: 'r:later' })
    const log = watch(source, table, await source.log!.visible())
    await rest.put(name, [['c', { 'r:later': 'here' }]])
    for (let poll = 0; poll < 3; poll++) await log.catchUp()
    expect(log.keys()).toEqual(['c'])
    await rest.put(name, [['c', { 'r:later': 'again' }]])
    await log.catchUp()
    await log.stop()
    expect(log.keys()).toEqual(['c', 'c'])
    expect(log.changes.map(({ kind }) => kind)).not.toContain('rescan')
    expect(await rowsOf(table)).toEqual([['c', '{"later":"again"}']])
  })

  it('splits a table at its regions', async () => {
    // The gateway cannot create regions, and Phoenix can.
    const split = uniqueName('split').toUpperCase()
    await phoenixSql(phoenix.url, `CREATE TABLE ${split} (k VARCHAR PRIMARY KEY) SPLIT ON ('g', 'n', 't')`)
    try {
      await rest.put(
        split,
        [...'agnz'].map((key) => [key, { '0:v': key }]),
      )
      const table = await describe(undefined, split)
      expect(await source.split(table, 8)).toEqual([['g'], ['n'], ['t']])
      expect(await source.split(table, 2)).toEqual([['n']])
      expect(await source.count({ table }, { after: ['g'], upTo: ['n'] })).toBe(1)
    } finally {
      await phoenixSql(phoenix.url, `DROP TABLE ${split}`)
    }
  })
})
