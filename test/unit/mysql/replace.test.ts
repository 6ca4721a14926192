import { expect, it } from 'vitest'
import { mayBeReplace } from '../../../src/engine/sources/mysql/log/replace'
import { constantDefaultOf, derivedOf } from '../../../src/engine/sources/mysql/sql/columns'
import { column, table } from '../plan/schemas'

const _ = undefined
const indexes = ['id', 'email'].map((name) => ({ columns: [name], unique: true }))
const t = table('db.t', ['id', 'email', 'v'], { indexes })

it.each([
  ['names the key', [_, _, _], [1, 2], 5, true],
  ['names no unique column', [_, _, '7'], [0, 1], 5, false],
  ['names a unique column, and the key has no default', [_, _, _], [0, 2], 5, false],
  ['names a unique column, and the key has a default', ['9', _, _], [0, 2], 5, true],
  ['omits a key that is not its blank default', ['0', _, _], [0, 1], 5, false],
  ['omits a key that is its blank default', ['0', _, _], [0, 1], 0, true],
  ['is not from MariaDB', _, [1, 2], 5, false],
])('tells whether an update that %s may be a REPLACE', (_title, defaults, omitted, id, may) => {
  expect(mayBeReplace({ ...t, defaults }, omitted)([id, _, _])).toBe(may)
})

it('tells constant defaults from expressions', () => {
  const texts = [_, 'NULL', 'uuid()', "concat('a','b')", '0', "'a (b)'", "'NULL'"]
  const constants = texts.map((COLUMN_DEFAULT) => constantDefaultOf({ COLUMN_DEFAULT }))
  expect(constants).toEqual([_, _, _, _, '0', "'a (b)'", "'NULL'"])
})

it('finds the stored columns behind virtual ones', () => {
  const columns = ['id', 'Doc', 'v', 'first', 'second'].map((name, at) => column(name, 'integer', { virtual: at > 2 }))
  const expressions = ['', '', '', "json_extract(`doc`,_utf8mb4\\'$.a\\')", '`first` + v']
  const records = expressions.map((GENERATION_EXPRESSION) => ({ GENERATION_EXPRESSION }))
  expect(derivedOf(records, columns)).toEqual({ 3: [1], 4: [2, 1] })
})
