import { describe, expect, it } from 'vitest'
import type { PreviewMember, TableSchema, Task } from '../../../src/engine/api'
import { documentLines } from '../../../src/renderer/mapping/document-lines'
import { withChanges, withView } from '../../../src/renderer/mapping/editing'
import { setIn } from '../../../src/renderer/mapping/paths'
import { blocksOf, rowsOf, withColumns } from '../../../src/renderer/mapping/rows'
import { withSource } from '../../../src/renderer/wizard/sources'
import { searchFor, sortTables, treeOf } from '../../../src/renderer/wizard/tables/tree'

const server = { kind: 'mysql', host: 'db', user: 'reader' } as const
const task: Task = {
  version: 1,
  name: 'shop',
  sources: { main: server },
  target: { kind: 'elasticsearch', url: 'http://search' },
  tables: [{ from: 'shop.*', except: ['shop.log'], exclude: ['MEMO'] }],
}
const table = (name: string) => ({ database: 'shop', name, rows: 1, bytes: 10 })
const schema: TableSchema = {
  ...table('orders'),
  columns: ['id', 'memo', 'constructor'].map((name) => ({ name, kind: 'text', sqlType: 'text', nullable: true })),
  key: ['id'],
  indexes: [],
  foreignKeys: [],
}
const member: PreviewMember = { rule: 0, source: 'main', schema, shards: 1, related: {}, own: { from: 'shop.orders' } }

describe('editing a mapping', () => {
  it('leaves no trace of an option that was set and cleared', () => {
    const path = ['tables', 0, 'fields', '__proto__', 'type']
    const changed = setIn(task, path, 'long')
    expect(JSON.stringify(changed.tables[0]!.fields)).toBe('{"__proto__":{"type":"long"}}')
    expect(JSON.stringify(setIn(changed, path, undefined))).toBe(JSON.stringify(task))
  })

  it("gives a pattern's table one rule of its own, however many edits come before the next preview", () => {
    let edited = task
    for (const name of ['k', 'ke', 'key']) {
      edited = withChanges(edited, blocksOf(edited, { members: [member] })[0]!, [[['fields', 'id', 'name'], name]])
    }
    const own = { from: 'shop.orders', exclude: ['MEMO'], fields: { id: { name: 'key' } } }
    expect(edited.tables).toEqual([...task.tables, own])
  })

  it('matches column names in any case, as the engine does', () => {
    const columns = rowsOf(blocksOf(task, { members: [member] })).filter(({ column }) => column)
    expect(columns.map(({ included, options }) => [included, options])).toEqual([
      [true, {}],
      [false, {}],
      [true, {}],
    ])
    expect(withColumns(task.tables[0]!, ['memo'], true)).toEqual({})
    expect(withColumns({ include: ['ID'] }, ['id'], false)).toEqual({ include: [] })
  })

  it('renames one view and leaves the others', () => {
    expect(withView('a[id]; b[x,y]', 'a', 'c', ['id'])).toBe('b[x,y]; c[id]')
    expect(withView('a[id]', 'a', 'a')).toBeUndefined()
  })

  it('shows every digit of a number', () => {
    const lines = documentLines('{"n":18446744073709551615,"o":{"price":1.50}}')
    expect(lines.filter(({ kind }) => kind === 'number').map(({ path, text }) => [path, text])).toEqual([
      ['n', '18446744073709551615'],
      ['o.price', '1.50'],
    ])
  })
})

describe('choosing tables', () => {
  it('folds three or more numbered tables, in numeric order', () => {
    const names = ['t_10', 't_9', 't_8', 't_old', 'pair_1', 'pair_2']
    const [database] = treeOf('main', sortTables(names.map(table))).children
    expect(database!.children.map(({ label, bytes }) => `${label} ${bytes}`)).toEqual([
      'pair_1 10',
      'pair_2 10',
      't_8..10 30',
      't_old 10',
    ])
  })

  it('searches by parts in order', () => {
    expect(['Orders_01', 'x_01_orders'].map(table).map(searchFor('shop.*orders*01'))).toEqual([true, false])
  })

  it('keeps the chosen tables on their source when another is added, and drops them with it', () => {
    const two = withSource(task, 'west', server)
    expect(two.tables).toEqual([{ ...task.tables[0], source: 'main' }])
    expect(withSource(two, 'main', undefined).tables).toEqual([])
  })
})
