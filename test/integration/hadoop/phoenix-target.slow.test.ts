import protobuf from 'protobufjs'
import { afterAll, beforeAll, expect, it } from 'vitest'
import type { Column } from '../../../src/engine/model/table'
import type { FieldSpec, Target } from '../../../src/engine/model/target'
import { CONTENT_TYPE, encodeRequest } from '../../../src/engine/targets/phoenix/wire'
import { describeWith, server } from '../../rig'
import { field, indexOf, integer, scanAll } from '../conformance/target-bench'
import { phoenixBench } from '../conformance/target-benches'
import { gatewayProxy, phoenixSql, type GatewayProxy } from './gateways'

/** A source column, its Phoenix type, and canonical values. */
const TYPES: [column: Partial<Column>, ddl: string, values: (string | number)[]][] = [
  [{ kind: 'integer', bits: 8 }, 'TINYINT', [-128, 127, 0]],
  [{ kind: 'integer', bits: 32, unsigned: true }, 'BIGINT', [4294967295, 0, 1]],
  [{ kind: 'integer', bits: 64 }, 'BIGINT', ['-9223372036854775808', '9223372036854775807', -1]],
  [{ kind: 'integer', bits: 64, unsigned: true }, 'DECIMAL(20,0)', ['18446744073709551615', 100, 0]],
  [{ kind: 'decimal', precision: 12, scale: 2 }, 'DECIMAL(12,2)', ['-0.50', '100.00', '9999999999.99']],
  [{ kind: 'decimal', precision: 65, scale: 1 }, 'VARCHAR', [`${'9'.repeat(64)}.0`, '0.5', '-1.0']],
  [{ kind: 'text' }, 'VARCHAR', ["it's \\ \\n %_ '' \"", 'é😀\n? ', "'); --"]],
  [{ kind: 'date' }, 'DATE', ['1000-01-01', '1969-12-31', '9999-12-31']],
  [
    { kind: 'datetime', scale: 6 },
    'TIMESTAMP',
    ['1969-12-31 23:59:59.123456', '2026-01-02 03:04:05.000001', '0001-01-01 00:00:00.000000'],
  ],
  [{ kind: 'timestamp', scale: 0 }, 'TIMESTAMP', ['1970-01-01 00:00:01', '2038-01-19 03:14:07', '2026-03-29 02:30:00']],
  [{ kind: 'time', scale: 0 }, 'TIME', ['-838:59:59', '838:59:59', '12:00:01']],
  [{ kind: 'time', scale: 6 }, 'TIMESTAMP', ['-00:00:00.000001', '25:00:00.123456', '00:00:00.000000']],
  [{ kind: 'bit', bits: 1 }, 'BOOLEAN', [1, 0, 1]],
  [{ kind: 'float' }, 'FLOAT', [16777.217, -3.4028235e38, 1e-45]],
  [{ kind: 'double' }, 'DOUBLE', [0.1, 1.7976931348623157e308, 5e-324]],
  [{ kind: 'binary', sqlType: 'binary(2)', length: 2 }, 'BINARY(2)', ['AAA=', '//8=', 'AP8=']],
  [{ kind: 'binary' }, 'VARBINARY', ['AA==', '/w==', 'AAEA']],
]
const typed = TYPES.map(([column], at) => field(`c${at}`, column))
const ROWS = [0, 1, 2]

describeWith('the Phoenix target', ['phoenix'], (phoenix) => {
  const bench = phoenixBench(phoenix)
  const sql = (...statements: string[]) => phoenixSql(phoenix.url, ...statements)
  let target: Target
  let proxy: GatewayProxy
  beforeAll(async () => {
    proxy = await gatewayProxy(phoenix.url)
    target = await bench.open({ url: proxy.url })
  })
  afterAll(() => proxy.close())

  async function madeByHand(columns: string, fields: FieldSpec[], keyed = 1) {
    const name = bench.name()
    await sql(`CREATE TABLE ${name} ${columns}`)
    return indexOf(name, fields, keyed)
  }

  it('gives each column a type that holds all its values', async () => {
    const index = indexOf(bench.name(), [integer('id'), ...typed], 1)
    const { fields, definition } = await target.propose(index, undefined)
    expect(fields.slice(1).map(({ type }) => type)).toEqual(TYPES.map(([, ddl]) => ddl))
    expect(definition).toContain('PRIMARY KEY ("ID")')
    const table = await target.prepare(index)
    const bodies = ROWS.map((row) =>
      JSON.stringify(Object.fromEntries(TYPES.map(([, , all], at) => [`c${at}`, all[row]]))),
    )
    expect(await bench.write(target, table, { ...bodies } as unknown as Record<string, string>)).toEqual([])
    expect(await table.get(['0', '1', '2'])).toEqual(bodies.map((body) => table.asStored!(body)))
    expect(await sql(`SELECT c3, TO_CHAR(c7), TO_CHAR(c8), TO_CHAR(c10) FROM ${index.name} WHERE id = 0`)).toEqual([
      ['18446744073709551615', '1000-01-01 00:00:00.000', '1969-12-31 23:59:59.123', '1969-11-27 01:00:01.000'],
    ])
  })

  it.for([
    ['types that have literals', TYPES.map((_, at) => at).slice(0, 13)],
    ['floats and bytes', [13, 14, 7, 15]],
    ['one BINARY', [15]],
    ['one timestamp', [8]],
    ['one float', [13]],
  ] as const)('finds, lists and deletes rows by a key of %s', async ([, places]) => {
    const index = indexOf(bench.name(), [...places.map((at) => typed[at]!), integer('n')], places.length)
    const table = await target.prepare(index)
    const ids = ROWS.map((row) => index.key!.format(places.map((at) => TYPES[at]![2][row]!)))
    expect(await bench.write(target, table, Object.fromEntries(ids.map((id, n) => [id, { n }])))).toEqual([])
    expect(await table.get(ids)).toEqual(ROWS.map((n) => `{"n":${n}}`))
    expect((await scanAll(table)).map(({ id }) => id).sort()).toEqual(ids.toSorted())
    expect(await bench.write(target, table, { [ids[0]!]: null, [ids[2]!]: null, 'no key': null })).toEqual([])
    expect(await scanAll(table)).toEqual([{ id: ids[1], body: '{"n":1}' }])
    expect(await table.get([ids[1]!])).toEqual(['{"n":1}'])
  })

  it('refuses each value that Phoenix would narrow or cannot hold, and writes the rows beside it', async () => {
    const names = ['tiny', 'cents', 'single', 'short', 'fixed', 'day', 'counter', 'big']
    const index = await madeByHand(
      `(id BIGINT PRIMARY KEY, tiny TINYINT, cents DECIMAL(5,2), single FLOAT, a.short VARCHAR(3), fixed CHAR(3),
        day DATE, counter UNSIGNED_INT, big VARCHAR, theirs VARCHAR)`,
      [integer('id'), ...names.map((name) => field(name))],
    )
    const table = await target.prepare(index)
    expect(table.owned).toBe(true)
    await sql(`UPSERT INTO ${index.name} (id, theirs) VALUES (0, 'kept')`)
    const bad: [object, string][] = [
      [{ tiny: 300 }, 'document-refused'],
      [{ tiny: 1.5 }, 'document-refused'],
      [{ cents: 1.234 }, 'document-refused'],
      [{ cents: 1000 }, 'document-refused'],
      [{ single: 0.123456789012 }, 'document-refused'],
      [{ short: 'four' }, 'too-large'],
      [{ fixed: 'é' }, 'document-refused'],
      [{ day: '2026-01-02T03:04:05.678901' }, 'document-refused'],
      [{ day: '1582-10-10' }, 'document-refused'],
      [{ counter: -1 }, 'document-refused'],
      [{ unknown: 1 }, 'document-refused'],
      [{ big: 'x'.repeat(11e6) }, 'too-large'],
    ]
    const good = { tiny: 127, cents: 999.9, single: 0.1, short: 'é😀', fixed: 'a ', big: '' }
    const documents = { 0: good, ...Object.fromEntries(bad.map(([document], at) => [at + 1, document])), 99: good }
    expect(await bench.write(target, table, documents)).toMatchObject(bad.map(([, code], at) => ({ at: at + 1, code })))
    expect(await table.get(['99'])).toEqual([table.asStored!(JSON.stringify(good))])
    expect(await sql(`SELECT id, tiny, theirs FROM ${index.name}`)).toEqual([
      ['0', '127', 'kept'],
      ['99', '127', null],
    ])
  })

  it('refuses keys that would merge two rows', async () => {
    const columns = '(b VARCHAR NOT NULL, a CHAR(3) NOT NULL, n BIGINT CONSTRAINT pk PRIMARY KEY (b DESC, a))'
    const table = await target.prepare(await madeByHand(columns, [field('a'), field('b'), integer('n')], 2))
    const failures = await bench.write(target, table, {
      x_y: { n: 1 },
      'x _y': {},
      x_: {},
      'x_y\0': {},
      xx_yy: { n: 2 },
    })
    expect(failures.map(({ at }) => at)).toEqual([1, 2, 3])
    expect(await table.get(['x_y', 'x _y', 'xx_yy'])).toEqual(['{"n":1}', undefined, '{"n":2}'])
    const binary = await target.prepare(await madeByHand('(c16 VARBINARY PRIMARY KEY)', [typed[16]!]))
    expect(await bench.write(target, binary, { 'AQ==': {}, 'Af8=': {} })).toMatchObject([{ at: 1 }])
    expect((await target.propose(indexOf('t', [typed[16]!], 1), undefined)).definition).toContain('KEY ("DOC_ID")')
  })

  it('says what does not fit an existing table, and changes nothing', async () => {
    const index = await madeByHand('(other BIGINT PRIMARY KEY, day DATE)', [integer('id'), field('added')])
    const refusal = { code: 'mapping-conflict', message: expect.stringContaining('primary key is (OTHER)') }
    await expect(target.prepare(index)).rejects.toMatchObject(refusal)
    const { fields } = await target.propose(index, (await target.inspect([index]))[0])
    expect(fields.some(({ conflict }) => conflict)).toBe(true)
    for (const unfit of [field('day', { kind: 'double' }), field('x', {}, { type: 'INTEGER); DROP' }), field('a"b')]) {
      const attempt = target.prepare(indexOf(index.name, [integer('other'), unfit], 1))
      await expect(attempt).rejects.toMatchObject({ code: 'mapping-conflict' })
    }
    await expect(sql(`SELECT added FROM ${index.name}`)).rejects.toThrow(/504/)
  })

  it('keeps odd names, and a name in double quotes', async () => {
    const name = `"lower".${bench.name()}`
    const fields = [integer('order'), field('"lower"'), field('a b.c'), field('é'), field('_x'), field('f:q?')]
    const table = await target.prepare(indexOf(name, fields, 1))
    try {
      const body = JSON.stringify(Object.fromEntries(fields.slice(1).map((one) => [one.name, one.name])))
      expect(await bench.write(target, table, { 1: body })).toEqual([])
      expect(await table.get(['1'])).toEqual([body])
      expect(await sql(`SELECT "ORDER", "lower", "É" FROM ${name}`)).toEqual([['1', '"lower"', 'é']])
    } finally {
      await sql(`DROP TABLE ${name}`)
    }
  })

  it('sends a batch again when the server has forgotten its statement or its connection', async () => {
    const index = indexOf(bench.name(), [integer('id'), integer('n')], 1)
    const table = await target.prepare(index)
    await bench.write(target, table, { 1: { n: 1 } })
    const statuses: number[] = []
    const forget = (what: 'CloseStatement' | 'CloseConnection', times: number): void => {
      proxy.intercept = async (request) => {
        if (!request.body.includes('ExecuteBatchRequest') || times-- <= 0) return undefined
        const { 0: connection, index: at } = /[0-9a-f]{8}-[0-9a-f-]{27}/.exec(request.body.toString('latin1'))!
        // The statement's number is the next field, and is left out if it is 0.
        const rest = protobuf.Reader.create(request.body.subarray(at + connection.length))
        const body = encodeRequest(what, { connection, statement: rest.uint32() === 16 ? rest.uint32() : 0 })
        await fetch(phoenix.url, { method: 'POST', headers: { 'content-type': CONTENT_TYPE }, body })
        const response = await request.forward()
        statuses.push(response.status)
        return response
      }
    }
    forget('CloseStatement', 1)
    expect(await bench.write(target, table, { 2: { n: 2 } })).toEqual([])
    expect(statuses).toEqual([200])
    forget('CloseConnection', 1)
    expect(await bench.write(target, table, { 1: null })).toEqual([])
    forget('CloseStatement', 2)
    await expect(bench.write(target, table, { 3: { n: 3 } })).rejects.toMatchObject({ code: 'target-failed' })
    expect(await sql(`SELECT id FROM ${index.name}`)).toEqual([['2']])

    await sql(`DROP TABLE ${index.name}`)
    expect(await bench.write(target, table, { 4: { n: 4 } })).toMatchObject([{ at: 0, code: 'index-missing' }])
  })

  it('tells another kind of server from a Query Server', async () => {
    const stranger = await bench.open({ url: (await server('hbase')).url })
    await expect(stranger.info()).rejects.toMatchObject({ code: 'wrong-server' })
  })
})
