import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { compareBodies } from '../../src/engine/verify/compare'
import { escape, unescape } from '../../src/engine/verify/spill'

describe('comparing documents', () => {
  it('ignores the order of keys, the spelling of numbers, and null fields that were left out', () => {
    expect(
      compareBodies('{"a":1.50,"b":"é","c":null,"d":100,"e":-0.0}', '{"e":0,"d":1E+2,"b":"\\u00e9","a":1.5}'),
    ).toEqual([])
  })

  it('sees the last digit of a big number', () => {
    expect(compareBodies('{"n":18446744073709551615}', '{"n":18446744073709551614}')).toEqual([
      { path: 'n', expected: '18446744073709551615', found: '18446744073709551614' },
    ])
  })

  it('names the nested field, and tells a number from its text', () => {
    expect(compareBodies('{"a":[{"b":1}],"j":{"k":null}}', '{"a":[{"b":"1"}],"j":{},"x":2}')).toEqual([
      { path: 'a[0].b', expected: '1', found: '"1"' },
      { path: 'j.k', expected: 'null', found: undefined },
      { path: 'x', expected: undefined, found: '2' },
    ])
  })

  it('is not fooled by keys that objects have by birth', () => {
    expect(compareBodies('{"j":{"__proto__":{"a":1}}}', '{"j":{"__proto__":{"a":2}}}')).toHaveLength(1)
    expect(compareBodies('{"j":{"isLosslessNumber":true,"value":"1"}}', '{"j":1}')).toHaveLength(1)
    expect(compareBodies('{"constructor":1}', '{}')).toEqual([{ path: 'constructor', expected: '1', found: undefined }])
  })

  it('finds two values equal exactly when they are', async () => {
    const sorted = (value: unknown) =>
      JSON.stringify(value, (_, inner) =>
        inner && typeof inner === 'object' && !Array.isArray(inner)
          ? Object.fromEntries(Object.entries(inner).sort())
          : inner,
      )
    const small = fc.jsonValue({ maxDepth: 2 })
    await fc.assert(
      fc.property(small, small, (a, b) => {
        const differ = (left: unknown, right: unknown) =>
          compareBodies(JSON.stringify({ v: [left] }), JSON.stringify({ v: [right] }, null, 1)).length > 0
        expect(differ(a, a)).toBe(false)
        expect(differ(a, b)).toBe(sorted(a) !== sorted(b))
      }),
      { seed: 1, numRuns: 500 },
    )
  })
})

it('keeps any id on one line of a spill file', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('a', '\t', '\n', '\\', '"', '\ud83c', '界') }), (id) => {
      expect(escape(id)).not.toMatch(/[\t\n]/)
      expect(unescape(Buffer.from(escape(id)).toString())).toBe(id)
    }),
    { seed: 1 },
  )
})

it('tells long texts apart by their last character, however they are escaped', () => {
  const body = (letter: string, end: string) => `{"text":"${letter.repeat(5000)}${end}"}`
  expect(compareBodies(body('é', 'a'), body('\\u00e9', 'a'))).toEqual([])
  const shown = `"${'é'.repeat(1999)}…`
  expect(compareBodies(body('é', 'a'), body('é', 'b'))).toEqual([{ path: 'text', expected: shown, found: shown }])
})
