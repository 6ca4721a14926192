import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { zoneOf } from '../../../src/engine/documents/zones'
import { tidbSourceSchema } from '../../../src/engine/model/connection-spec'
import type { Change } from '../../../src/engine/model/source'
import type { Column } from '../../../src/engine/model/table'
import { parseEvent } from '../../../src/engine/sources/tidb/canal'
import { feedIdOf, withOptions } from '../../../src/engine/sources/tidb/changefeed'
import { placeOf, positionOf } from '../../../src/engine/sources/tidb/position'
import { Relay } from '../../../src/engine/sources/tidb/relay'
import { readerOf } from '../../../src/engine/sources/tidb/values'
import { READINGS } from '../../integration/tidb/readings'
import { canalJson } from '../../integration/tidb/sinks'

const read = (column: Partial<Column>, text: string, zone?: string): unknown =>
  readerOf(
    { name: 'c', kind: 'text', sqlType: '', nullable: true, charset: 'utf8mb4', ...column },
    zone ? zoneOf(zone) : undefined,
  )(text)

it('keeps every bit of a timestamp, whatever the row holds', async () => {
  await fc.assert(
    fc.property(fc.bigInt(1n << 58n, (1n << 63n) - 1n), fc.string(), (tso, text) => {
      const members = { type: 'INSERT', sqlType: { commitTs: 4 }, data: [{ commitTs: `"commitTs":1${text}` }] }
      expect(parseEvent(canalJson({ tso, database: 'd', table: 't', members }), 'here').tso).toBe(tso)
      const place = { tso, bookmark: { topicId: 'a-b', offsets: [0n, tso] } }
      expect(placeOf(positionOf(place))).toEqual(place)
    }),
    { seed: 1 },
  )
})

it("turns a TIMESTAMP from TiCDC's zone into UTC, and leaves to TiDB what it cannot know", () => {
  const stamp = { kind: 'timestamp', scale: 3 } as const
  expect(read(stamp, '2024-01-01 03:00:00.5', 'Asia/Shanghai')).toBe('2023-12-31 19:00:00.500')
  expect(read(stamp, '2021-11-07 02:00:00', 'America/New_York')).toBe('2021-11-07 07:00:00.000')
  expect(read(stamp, '2021-11-07 01:30:00', 'America/New_York')).toBeUndefined()
  expect(read(stamp, '2024-01-01 03:00:00')).toBeUndefined()
  expect(read(stamp, '0000-00-00 00:00:00')).toBe('0000-00-00 00:00:00.000')
})

it('reads numbers, labels and bytes as a query gives them', () => {
  expect(read({ kind: 'float' }, '340282350000000000000000000000000000000')).toBe(3.4028235e38)
  expect(read({ kind: 'decimal', scale: 2 }, '-0.5')).toBe('-0.50')
  expect(read({ kind: 'decimal', scale: 2 }, '0.125')).toBeUndefined()
  expect(read({ kind: 'enum', labels: ['a'] }, '2')).toBeUndefined()
  expect(read({ kind: 'set', labels: Array.from({ length: 64 }, (_, n) => `m${n}`) }, '9223372036854775809')).toBe(
    'm0,m63',
  )
  expect(read({ kind: 'binary' }, '\u0000ÿ')).toBe('AP8=')
})

it('fills in what `old` leaves out, and marks what is cut short or of another definition', () => {
  const changes: Change[] = []
  const relay = new Relay(
    { tso: 0n },
    { schemaOf: () => READINGS, tables: () => [], deliver: (batch) => void changes.push(...batch) },
    undefined,
  )
  for (const members of [
    { type: 'UPDATE', data: [{ id: '2', device: 'a', value: null }], old: [{ id: '1' }] },
    { type: 'INSERT', data: [{ id: '3' }] },
    { type: 'DELETE', mysqlType: { value: 'enum' }, data: [{ id: '4', device: 'a', value: '1' }] },
    { isDdl: true, type: 'RENAME', sql: 'RENAME TABLE `demo`.`before` TO `demo`.`readings`' },
  ]) {
    const { message, tso } = parseEvent(canalJson({ tso: 1n, database: 'demo', table: 'readings', members }), 'here')
    void relay.take(message, tso, 'one', 1)
  }
  expect(changes).toMatchObject([
    { before: [1, 'a', null], after: [2, 'a', null] },
    { before: undefined, after: [3, undefined, undefined] },
    { before: [4, 'a', 1], doubtful: true },
    { kind: 'schema', tables: [{ name: 'before' }, { name: 'readings' }], databases: [] },
  ])
})

it('names a feed as TiCDC allows, and keeps secrets out of its sink', () => {
  const ids = ['a_b', 'a-b', '商店', 'x'.repeat(100)].map(feedIdOf)
  expect(new Set(ids).size).toBe(4)
  for (const id of ids) expect(id).toMatch(/^(?=.{1,128}$)[a-z0-9]+(-[a-z0-9]+)*$/)
  expect(withOptions('kafka://a:1,b:2/t?protocol=avro&x=1')).toBe(
    'kafka://a:1,b:2/t?protocol=canal-json&x=1&enable-tidb-extension=true',
  )
  const accepts = (sinkUri: string): boolean =>
    tidbSourceSchema.safeParse({ kind: 'tidb', host: 'h', user: 'u', changefeed: { sinkUri } }).success
  expect(['file:///mnt/cdc', 'kafka://k/t?sasl-password=x', 's3://b?secret-access-key=x'].map(accepts)).toEqual([
    true,
    false,
    false,
  ])
})
