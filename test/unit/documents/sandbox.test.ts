import { describe, expect, it } from 'vitest'
import { openSandbox } from '../../../src/engine/documents/sandbox'

const log: string[] = []
const sandbox = await openSandbox((line) => log.push(line))
const origin = { table: 't', database: 'db', source: 'main' }
const run = (code: string, body = '{"id":1}') => sandbox.compile(code)(body, origin)
const body = (code: string, input?: string) => run(code, input).documents[0]?.body

describe('custom code', () => {
  it('changes, drops and multiplies a row', () => {
    expect(body('(row, { table }) => ({ ...row, table });')).toBe('{"id":1,"table":"t"}')
    expect(body('const two = 2\nfunction transform(row) { row.id *= two; return row } // done')).toBe('{"id":2}')
    expect(run('() => null').documents).toEqual([])
    expect(run("(row) => [{ _id: 'a', n: 1 }, { n: '\\n' }]")).toEqual({
      many: true,
      documents: [
        { id: 'a', body: '{"n":1}' },
        { id: null, body: '{"n":"\\n"}' },
      ],
    })
  })

  it('keeps every digit, and every text that looks like its marker', () => {
    const input =
      '{"a":18446744073709551614,"b":-98765432109876543210.0000000007,"c":"#digits#1 12345678901234567890","d":0.1234567890123456}'
    expect(body('(row) => row', input)).toBe(input)
    expect(body('(row) => ({ next: row.a + 1n, text: `${row.b}` })', input)).toBe(
      '{"next":18446744073709551615,"text":"-98765432109876543210.0000000007"}',
    )
  })

  it('gives the same document every time', () => {
    const counter = 'let seen = 0\nfunction transform() { return { seen: ++seen } }'
    expect([body(counter), body(counter)]).toEqual(['{"seen":1}', '{"seen":1}'])
    expect(body("() => ({ hour: new Date('2024-03-10 02:30:00').getHours(), day: new Date(2024, 0, 5) })")).toBe(
      '{"hour":2,"day":"2024-01-05T00:00:00.000Z"}',
    )
    expect(body('() => ({ found: [typeof require, typeof process, typeof fetch, typeof setTimeout].join() })')).toBe(
      '{"found":"undefined,undefined,undefined,undefined"}',
    )
  })

  it.each([
    ['() => ({ at: Date.now() })', 'Date.now is not available'],
    ['() => ({ at: new (new Date(0).constructor)() })', 'current time is not available'],
    ['() => ({ at: Math.random() })', 'Math.random is not available'],
    ['(row) => { globalThis.last = row; return row }', 'not extensible'],
    ['(row) => { Array.prototype.last = row; return row }', 'not extensible'],
    ['function transform(row) {\n  throw new Error("no price")\n}', 'at line 2: no price'],
    ['() => { throw "text" }', 'text'],
    ['(row) => { row.id = 2 }', 'returned nothing'],
    ['() => 7', 'must return an object'],
    ['async (row) => { await 1; return row }', 'must return an object'],
    ['(row) => { Promise.resolve().then(() => row); return row }', 'Promises are not available'],
    ['const other = 1', 'defines none named transform'],
    ['() => { for (;;) try { for (;;); } catch {} }', 'too long'],
    ["() => ({ found: /(a+)+$/.test('a'.repeat(50) + 'b') })", 'too long'],
    ['() => { const all = []; for (;;) all.push(new Array(1e5).fill(1)) }', 'over 64 MB'],
    ['function transform(row) { return [transform(row)] }', 'stack overflow'],
    ['() => { let deep = {}; for (let n = 0; n < 1e5; n++) deep = { deep }; return deep }', 'stack overflow'],
    ['() => Array.from({ length: 10001 }, () => ({}))', 'more than 10000'],
  ])('fails the row for %s, and the same way again', (code, message) => {
    const failure = expect.objectContaining({ code: 'transform-failed', message: expect.stringContaining(message) })
    expect(() => run(code)).toThrow(failure)
    expect(() => run(code)).toThrow(failure)
    expect(body('(row) => row')).toBe('{"id":1}')
  })

  it('takes a large row, and refuses one that could not fit', () => {
    const row = (count: number) => JSON.stringify({ n: 2 ** 60, text: 'a "界" '.repeat(count) })
    expect(body('(row) => row', row(100_000)) === row(100_000)).toBe(true)
    expect(() => run('(row) => row', row(1_000_000))).toThrow('over 4 MB')
  })

  it('gives a result near the memory limit whole, or fails the row', () => {
    for (const count of [8e6, 10e6]) {
      let outcome: unknown
      try {
        outcome = body(`() => ({ text: '界'.repeat(${count}) })`)?.length
      } catch (error) {
        outcome = (error as Error).message
      }
      expect([count + '{"text":""}'.length, 'The code used over 64 MB.']).toContain(outcome)
    }
  })

  it('reports a syntax error with its line', () => {
    const mistake = expect.objectContaining({ code: 'bad-task', offset: 26 })
    expect(() => sandbox.compile('function transform(row) {\n  return row +* 2\n}')).toThrow(mistake)
  })

  it('captures the console, up to a limit for each row', () => {
    log.length = 0
    run("(row) => { for (let n = 0; n < 500; n++) console.log('row', row, 2n); return row }")
    expect(log).toEqual(Array(100).fill('row {"id":1} 2'))
  })
})
