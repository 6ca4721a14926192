import { expect, it } from 'vitest'
import { reads } from '../../../src/engine/checks/code-reads'

it.each([
  ['(row) => row.ssn.slice(-4)', true],
  ['r => ({ ...r, has: !!r?.ssn })', true],
  ['const help = (x) => x\nfunction transform(doc) { return doc["ssn"] == null ? null : doc }', true],
  ['const transform = (doc) => ({ all: [...doc.ssn] })', true],
  ['function (row) { row.ssn += "x"; return row }', true],
  ['({ id, ssn }) => ({ id })', true],
  ['(row) => { const { ssn: number } = row; return { number } }', true],
  ['(row) => { const url = "http://x"; return { url, n: row.ssn } }', true],
  ['(row) => { delete row.ssn; return row }', false],
  ['(row) => { row.ssn = null; return row }', false],
  ['(row) => ({ a: row.ssn_hash, b: row.spouse.ssn, c: row.row.ssn, ssn: 1 })', false],
  ['// row.ssn is not used\n(row) => row /* row.ssn */', false],
  ['(row) => { const { ssn } = row.spouse; return { ssn } }', false],
])('finds whether %j reads ssn', (code, expected) => expect(reads(code, ['ssn'])).toBe(expected))

it('follows a path into an embedded table', () => {
  expect(reads('(row) => row.spouse?.ssn', ['spouse', 'ssn'])).toBe(true)
  expect(reads('(row) => row.ssn + row.spouse.name', ['spouse', 'ssn'])).toBe(false)
})
