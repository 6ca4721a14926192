import { DatabaseSync } from 'node:sqlite'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { integerOf, oneOf } from '../../../src/engine/sources/mysql/sql/integers'

it('asks for runs as ranges, and keeps every digit of the rest', () => {
  expect(oneOf('n', [7, 3, '18446744073709551615', 2, 1, 4, -1, 8])).toBe(
    '(n BETWEEN 1 AND 4 OR n IN (18446744073709551615,-1,7,8))',
  )
  expect(['12', 12, '9007199254740993'].map(integerOf)).toEqual([12, 12, '9007199254740993'])
})

it('matches exactly the given values', async () => {
  const db = new DatabaseSync(':memory:')
  const all = 'WITH RECURSIVE t(n) AS (SELECT -25 UNION ALL SELECT n + 1 FROM t WHERE n < 25)'
  await fc.assert(
    fc.property(fc.uniqueArray(fc.integer({ min: -20, max: 20 }), { minLength: 1, size: 'large' }), (values) => {
      const rows = db.prepare(`${all} SELECT n FROM t WHERE ${oneOf('n', values)}`).all()
      expect(rows.map(({ n }) => n)).toEqual(values.toSorted((a, b) => a - b))
    }),
    { seed: 1 },
  )
  db.close()
})
