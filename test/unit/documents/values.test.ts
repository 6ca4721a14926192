import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import wkx from 'wkx'
import { embedJson, quote } from '../../../src/engine/documents/json-text'
import { cellOrder } from '../../../src/engine/documents/order'
import type { Column, Value } from '../../../src/engine/model/table'
import type { FieldOptions, Task } from '../../../src/engine/model/task'
import { column, entryOf, datasetOver, planOver, table, taskOf } from '../plan/schemas'

async function writer(one: Column, options: FieldOptions = {}, task: Partial<Task> = {}) {
  const schema = table('db.t', ['id', one])
  const dataset = await datasetOver([schema], { from: 'db.t', exclude: ['id'], fields: { v: options } }, task)
  return {
    dataset,
    write: (value: Value) => entryOf(dataset, schema, [1, value]).docs[0]!.body!.slice('{"v":'.length, -1),
  }
}

const of = (kind: Column['kind'], more?: Partial<Column>) => column('v', kind, more)
const stored = (wkt: string) =>
  Buffer.concat([Buffer.from([0xe6, 0x10, 0, 0]), wkx.Geometry.parse(wkt).toWkb()]).toString('base64')

it('closes every string of a document, whatever stands beside it', async () => {
  const kinds = ['text', 'date', 'integer', 'text', 'datetime', 'date'] as const
  const schema = table('db.t', ['id', ...kinds.map((kind, at) => column(`c${at}`, kind))])
  const dataset = await datasetOver([schema], { from: 'db.t', exclude: ['id'] })
  const values = {
    text: fc.string({ unit: 'binary' }),
    integer: fc.integer(),
    date: fc.constantFrom('2024-02-29', '0000-00-00'),
    datetime: fc.constantFrom('2024-02-29 01:02:03', '0000-00-00 00:00:00'),
  }
  await fc.assert(
    fc.property(fc.tuple(...kinds.map((kind) => fc.option<Value>(values[kind], { freq: 3 }))), (row) => {
      const dated = (value: string) => (value.startsWith('0000') ? null : value.replace(' ', 'T'))
      const expected = row.map((value, at) => (value && kinds[at]!.startsWith('date') ? dated(`${value}`) : value))
      expect(Object.values(JSON.parse(entryOf(dataset, schema, [1, ...row]).docs[0]!.body!))).toEqual(expected)
    }),
    { seed: 1 },
  )
})

describe('the value table', () => {
  it.each<[Column, Value, string, FieldOptions?]>([
    [of('integer'), '18446744073709551614', '18446744073709551614'],
    [of('integer'), null, 'null'],
    [of('year'), 0, '0'],
    [of('decimal'), '-98765432109876543210.0000000700', '-98765432109876543210.0000000700'],
    [of('double'), 1e21, '1e+21'],
    [of('bit', { bits: 1 }), 1, 'true'],
    [of('bit', { bits: 64 }), '18446744073709551615', '18446744073709551615'],
    [of('text'), 'a"\\\n🌲', '"a\\"\\\\\\n🌲"'],
    [of('enum'), '1', '"1"'],
    [of('set'), 'a,i', '["a","i"]'],
    [of('set'), '', '[]'],
    [of('date'), '2024-02-29', '"2024-02-29"'],
    [of('datetime'), '2024-03-10 02:30:00.120', '"2024-03-10T02:30:00.120"'],
    [of('timestamp'), '2024-11-03 05:30:00.007', '"2024-11-03T05:30:00.007Z"'],
    [of('time'), '-838:59:59.5', '"-838:59:59.5"'],
    [of('json'), '{"ref":\n 9007199254740995, "at": "10:30"}', '{"ref":  9007199254740995, "at": "10:30"}'],
    [of('json'), '{broken', '"{broken"'],
    [of('json'), '{"a":1,"a":2}', '"{\\"a\\":1,\\"a\\":2}"'],
    [of('json', { parsed: true }), '{"a": [1, 2]}', '{"a": [1, 2]}'],
    [of('json', { parsed: true }), '["base64:type252:AA\nAA"]', '"[\\"base64:type252:AA\\nAA\\"]"'],
    [of('binary'), 'AP8=', '"AP8="'],
    [of('geometry'), stored('POINT(60 10)'), '{"type":"Point","coordinates":[60,10]}'],
    [of('integer'), 2, 'true', { type: 'boolean' }],
    [of('integer'), 0, 'false', { type: 'boolean' }],
    [of('integer'), '9007199254740993', '"9007199254740993"', { type: 'keyword' }],
    [of('bit', { bits: 1 }), 1, '1', { type: 'byte' }],
    [of('json'), '{"a": 1}', '"{\\"a\\": 1}"', { type: 'keyword' }],
    [of('text'), '[1.5,2]', '[1.5,2]', { type: 'dense_vector' }],
    [of('text'), '12', '12', { type: 'long' }],
    [
      of('timestamp'),
      '2024-01-05 13:04:05',
      '"2024-01-05T13:04:05Z"',
      { value: '{{ default(v, null) }}', type: 'date' },
    ],
    [of('date'), null, '0', { value: "{{ default(v, '1970-01-01') }}", format: 'epoch_millis' }],
    [of('enum'), 'N', 'false', { type: 'boolean' }],
    [of('datetime'), '1969-12-31 23:59:59.250', '-750', { format: 'epoch_millis' }],
    [of('datetime'), '2018-03-01 08:00:00', '1519862400000', { type: 'long', timeZone: 'Asia/Shanghai' }],
    [of('timestamp'), '2018-03-01 00:00:00', '1519862400', { format: 'epoch_second', timeZone: '+08:00' }],
    [of('timestamp'), '2018-03-01 20:00:00.5', '"2018-03-02T01:30:00.5+05:30"', { timeZone: 'Asia/Kolkata' }],
    [of('datetime'), '2024-11-03 01:30:00', '"2024-11-03T01:30:00-04:00"', { timeZone: 'America/New_York' }],
    [of('datetime'), '2024-03-10 02:30:00', '"2024-03-10T02:30:00-05:00"', { timeZone: 'America/New_York' }],
    [of('datetime'), '2024-03-10 03:00:00', '"2024-03-10T03:00:00-04:00"', { timeZone: 'America/New_York' }],
    [
      of('datetime'),
      '2024-01-05 13:04:05.12',
      '"5 Jan 24, 1 o\'clock PM .120"',
      { format: "d MMM yy, h 'o''clock' a .SSS" },
    ],
    [of('date'), '2024-01-05', '"2024/01/05 00:00"', { format: 'yyyy/MM/dd HH:mm||epoch_millis' }],
    [of('datetime'), '2024-01-05 13:04:05', '"20240105T130405.000Z"', { format: 'basic_date_time' }],
  ])('writes case %# exactly', async (one, value, text, options) => {
    expect((await writer(one, options)).write(value)).toBe(text)
  })

  it('writes zero and impossible dates as null, and counts them', async () => {
    const { dataset, write } = await writer(of('date'))
    expect(['0000-00-00', '2021-06-00', '2021-00-06', '1900-02-29', '2021-04-31', null].map(write)).toEqual(
      Array(6).fill('null'),
    )
    expect(dataset.impossibleDates).toBe(5)
  })

  it("places DATETIME in the task's zone, and leaves DATE and TIMESTAMP alone", async () => {
    const write = async (one: Column, value: string) =>
      (await writer(one, {}, { timeZone: 'Europe/Berlin' })).write(value)
    expect(await write(of('datetime'), '2024-07-01 12:00:00')).toBe('"2024-07-01T12:00:00+02:00"')
    expect(await write(of('timestamp'), '2024-07-01 12:00:00')).toBe('"2024-07-01T12:00:00Z"')
    expect(await write(of('date'), '2024-07-01')).toBe('"2024-07-01"')
  })

  it("writes in an existing mapping's format, with the zone only where the format has one", async () => {
    const schema = table('db.t', ['id', column('a', 'datetime'), column('b', 'datetime')])
    const formats = { a: 'yyyy-MM-dd HH:mm:ss', b: "yyyy-MM-dd'T'HH:mm:ssZZZZZ" }
    const { datasets } = await planOver([schema], taskOf([{ from: 'db.t' }], { timeZone: '+08:00' }), formats)
    expect(entryOf(datasets[0]!, schema, [1, '2024-01-05 13:04:05', '2024-01-05 13:04:05']).docs[0]!.body).toBe(
      '{"id":1,"a":"2024-01-05 13:04:05","b":"2024-01-05T13:04:05+08:00"}',
    )
  })

  it('keeps the instant of a TIMESTAMP in any zone', async () => {
    for (const timeZone of ['America/New_York', 'Australia/Lord_Howe', 'Asia/Kathmandu']) {
      const { write } = await writer(of('timestamp'), { timeZone })
      const keeps = (seconds: number) => {
        const text = new Date(seconds * 1000).toISOString().slice(0, 19).replace('T', ' ')
        return Date.parse(JSON.parse(write(text)) as string) === seconds * 1000
      }
      await fc.assert(fc.property(fc.integer({ min: 1, max: 2 ** 31 - 1 }), keeps), { seed: 1 })
    }
  })

  it('turns a broken geometry into a reject', async () => {
    const schema = table('db.t', ['id', of('geometry')])
    expect(entryOf(await datasetOver([schema], { from: 'db.t' }), schema, [1, 'AAAAAAE=']).problem?.code).toBe(
      'transform-failed',
    )
  })
})

describe('JSON text', () => {
  it('quotes as JSON.stringify does', async () => {
    await fc.assert(
      fc.property(fc.string({ unit: 'binary' }), (text) => quote(text) === JSON.stringify(text)),
      { seed: 2 },
    )
  })

  it('embeds any JSON value on one line, unchanged', async () => {
    const unchanged = (value: unknown) => {
      const text = embedJson(JSON.stringify(value, null, 2))
      return !text.includes('\n') && JSON.stringify(JSON.parse(text)) === JSON.stringify(value)
    }
    await fc.assert(fc.property(fc.jsonValue(), unchanged), { seed: 3, numRuns: 500 })
  })
})

describe('field names', () => {
  it('changes reserved, dotted and blank names without displacing a legal one', async () => {
    const schema = table('db.t', ['_id', 'a.b', 'a_b', ' ', '_note', '__proto__'])
    const { docs } = entryOf(await datasetOver([schema], { from: 'db.t' }), schema, [1, 2, 3, 4, 5, 6])
    expect(docs[0]!.body).toBe('{"_id_":1,"a_b_2":2,"a_b":3,"column_4":4,"_note":5,"__proto__":6}')
  })

  it('matches columns in any case, and leaves no plain copy of a masked one', async () => {
    const schema = table('db.t', ['Id', column('Phone', 'text'), 'Secret'])
    const fields = { ID: { name: 'key' }, phone: { name: 'tel', value: '{{ mask(PHONE, 0, 2) }}' } }
    const dataset = await datasetOver([schema], { from: 'db.t', exclude: ['secret'], fields })
    expect(entryOf(dataset, schema, [1, '55512', 9]).docs[0]!.body).toBe('{"key":1,"tel":"***12"}')
  })
})

describe('the order of embedded rows', () => {
  it.each<[Column, Value[]]>([
    [of('decimal'), [null, '-10.00', '-0.50', '0.00', '9.00', '10.00']],
    [of('integer'), [-1, 2, '9007199254740992', '9007199254740993']],
    [of('enum', { labels: ['low', 'high'] }), ['', 'low', 'high']],
    [of('time'), ['-100:00:00', '-01:00:00', '00:00:00', '99:00:00', '100:00:00']],
    [of('text', { collation: 'utf8mb4_general_ci' }), ['a', 'B', 'é', 'F']],
    [of('binary'), ['AA==', 'fw==', '/w==']],
  ])('sorts case %#', (one, sorted) => {
    expect(sorted.toReversed().sort(cellOrder(one))).toEqual(sorted)
  })
})
