import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { nameBytes, nameText } from '../../../src/engine/gateways/hbase/byte-text'
import { cellType } from '../../../src/engine/gateways/hbase/cell-types'
import { parseInstant, plainNumber, signedInteger } from '../../../src/engine/gateways/numerals'
import { sqlType } from '../../../src/engine/targets/phoenix/sql-types'
import { forEachMember } from '../../../src/engine/targets/tabular/members'
import { decimalText } from '../../../src/engine/util/decimal'

const seeded = { seed: 9, numRuns: 500 }
const decimals = fc.record({ unscaled: fc.bigInt(), scale: fc.nat(30) }).map(decimalText)

it('splits a document into the members that JSON.parse sees', async () => {
  const names = fc.string({ unit: fc.constantFrom(...'a"\\{}[],: é') })
  const documents = fc.dictionary(names, fc.oneof(names, fc.jsonValue()))
  const property = fc.property(documents, fc.nat(2), (document, indent) => {
    const body = JSON.stringify(document, null, indent)
    const members: [string, unknown][] = []
    forEachMember(body, (name, json) => members.push([name, JSON.parse(json)]))
    expect(members).toEqual(Object.entries(JSON.parse(body)).filter(([, value]) => value !== null))
  })
  await fc.assert(property, seeded)
})

it('turns any row key into text and back', async () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'\\x41Fé\0') }).map((text) => Buffer.from(text))
  const keys = fc.oneof(tricky, fc.uint8Array().map(Buffer.from))
  await fc.assert(
    fc.property(keys, (key) => nameBytes(nameText(key)).equals(key)),
    seeded,
  )
  expect(nameText(Buffer.from('é\\n'))).toBe('é\\n')
})

it('reads back what it writes to a typed cell', async () => {
  const survives = (name: string) => (text: string) =>
    cellType(name)!.decode(cellType(name)!.encode(text) as Buffer) === text
  await fc.assert(fc.property(decimals, survives('decimal')), seeded)
  await fc.assert(fc.property(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String), survives('long')), seeded)
  await fc.assert(
    fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }).map(String), survives('double')),
    seeded,
  )
})

it('takes an integer exactly when it fits', async () => {
  const property = fc.property(
    fc.constantFrom(8, 16, 32, 64),
    fc.nat(66),
    fc.bigInt(-2n, 2n),
    fc.boolean(),
    (bits, power, near, minus) => {
      const value = (2n ** BigInt(power) + near) * (minus ? -1n : 1n)
      expect(signedInteger(String(value), bits)).toBe(BigInt.asIntN(bits, value) === value ? String(value) : undefined)
    },
  )
  await fc.assert(property, seeded)
  expect(['999', '99999', '9999999999', '9'.repeat(19)].map((text, at) => signedInteger(text, 8 << at))).toEqual(
    Array(4).fill(undefined),
  )
})

it('gives each number one spelling, and refuses an exponent that stands for too many digits', () => {
  expect(['1E+2', '100.00', '-0.0', '1.50e-3', '007', '1e999999999', '0x10', ''].map(plainNumber)).toEqual([
    '100',
    '100',
    '0',
    '0.0015',
    '7',
    undefined,
    undefined,
    undefined,
  ])
})

it('reads instants with their offsets, and no day that does not exist', () => {
  expect(parseInstant('1970-01-01T01:00:00.000001+01:00')).toEqual({ ms: 0, nanos: 1000 })
  expect(['2023-02-29', '0000-00-00', '2024-13-01'].map(parseInstant)).toEqual([undefined, undefined, undefined])
})

it('stores an instant alike however it is spelt', async () => {
  const { store } = sqlType('TIMESTAMP')!
  const dates = fc.date({ min: new Date('1890-01-01'), max: new Date('2110-01-01'), noInvalidDate: true })
  await fc.assert(
    fc.property(dates, (date) => store(date.toISOString()) === store(String(date.getTime()))),
    seeded,
  )
  expect(store('2026-01-02T03:04:05')).toBe(store('2026-01-02 04:04:05+01:00'))
})

it('knows a Phoenix type only by well-formed DDL', () => {
  expect(sqlType('decimal(12, 2)')?.name).toBe('DECIMAL(12,2)')
  for (const ddl of [
    'CHAR',
    'DECIMAL(39)',
    'DECIMAL(2,3)',
    'BIGINT(5)',
    'VARCHAR(1,1)',
    'VARCHAR ARRAY',
    'DATE, X DATE',
  ]) {
    expect(sqlType(ddl), ddl).toBeUndefined()
  }
})
