import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { compilePattern } from '../../../src/engine/documents/date-patterns'
import { compileExpression } from '../../../src/engine/documents/expression'
import { EXPRESSION_FUNCTIONS } from '../../../src/engine/documents/functions'
import { column } from '../plan/schemas'

const columns = [column('s', 'text'), column('t', 'text')]
const run = (text: string, s: string, t = '') =>
  compileExpression(`{{ ${text} }}`, columns, { table: '', database: '', source: '' }).evaluate([s, t])
const rejected = (words: RegExp) =>
  expect.objectContaining({ code: 'transform-failed', message: expect.stringMatching(words) })
const times = (count: number, text: string): string => Array.from({ length: count }, () => text).join()

const MB = 1_000_000

describe('the size of a result', () => {
  it.each([
    [`s${" | replace('a', s)".repeat(3)}`, 49],
    ["join(split(s, ''), s)", 5000],
    ["pad(split(s, ''), 1000)", 5000],
    ["replace(split(s, ''), 'a', s)", 5000],
    ['mask(s, 0, 0, s)', 5000],
    [`concat(${times(100, 's')})`, 100_000],
    [`concat_ws(s, ${times(100, '1')})`, 100_000],
    [`[${times(100, 's')}]`, 100_000],
    [`${'concat(['.repeat(24)}s${'])'.repeat(24)}`, 1],
  ])('is limited in expression %#', (text, length) => {
    expect(() => run(`length(${text})`, 'a'.repeat(length))).toThrow(rejected(/100,000 characters/))
  })

  it('is refused before it is built', () => {
    expect(() => run("replace(s, 'a', s)", 'a'.repeat(MB))).toThrow(rejected(/100,000 characters/))
  })

  it('may be 100,000 characters, and ten times the columns that it reads', () => {
    const grown = (length: number) => run("length(replace(s, 'a', '01234567890'))", 'a'.repeat(length))
    expect(grown(100_000)).toBe(1_100_000)
    expect(() => grown(100_001)).toThrow(rejected(/ten times/))
  })

  it('is limited for numbers too', () => {
    const small = `0.${'1'.repeat(600)}`
    expect(() => run('s * s * s', small)).toThrow(rejected(/1,000 digits/))
    expect(() => run('round(s, 2)', `0.${'1'.repeat(MB)}`)).toThrow(rejected(/1,000 digits/))
  })

  it('is limited for a date by the length of its format', () => {
    expect(() => compilePattern('yyyy '.repeat(100))).toThrow(/200 characters/)
  })
})

// Each of these would take minutes if its time grew with the square of its length.
describe('a long value', () => {
  it.each(['<b>', '<svg>', '<b></i>', '<form><b>', '<svg><title></feblend>', '<', '<a ', '<!--', '&#1', '&am'])(
    'of %s loses its tags',
    (part) => expect(run('strip_html(s)', `x${part.repeat(MB / part.length)}`)).toMatch(/^x/),
  )

  it('keeps its words and its scripts apart below many unclosed tags', () => {
    expect(run('strip_html(s)', `${'<font>'.repeat(1000)}<p>a</p>b<script>c</script>d`)).toBe('a bd')
  })

  it.each(["replace(s, t, '')", 'first(split(s, t))', "default(key_value(s, 'a', ';', t), s)"])(
    'is searched for another long value by %s',
    (text) => {
      const half = 'a'.repeat(MB / 4)
      expect(run(`length(${text})`, 'a'.repeat(MB), `${half}b${half}`)).toBe(MB)
    },
  )

  it('passes through every function, or is rejected', () => {
    for (const { name, signature } of EXPRESSION_FUNCTIONS) {
      const others = signature.split(',').filter((parameter) => !parameter.includes('?')).length - 1
      for (const part of [' ', '0', ';', '🌲']) {
        try {
          run(`${name}(s${', 1'.repeat(others)})`, `${part.repeat(MB / 4)}x`)
        } catch (error) {
          expect(error).toMatchObject({ code: 'transform-failed' })
        }
      }
    }
  })
})

describe('text', () => {
  const letters = (maxLength: number) =>
    fc.array(fc.constantFrom('a', 'a', 'b', '🌲', '\ud83c'), { maxLength }).map((all) => all.join(''))

  it('is cut at a long separator as at a short one', async () => {
    const stretched = (text: string): string => text.replace(/./gs, (one) => one.repeat(40))
    await fc.assert(
      fc.property(letters(30), letters(4), (text, on) => {
        const [s, t] = [stretched(text), stretched(on)]
        expect(run("replace(s, t, '-')", s, t)).toBe(s.replaceAll(t, '-'))
      }),
      { seed: 1, numRuns: 500 },
    )
  })

  it('is counted, sliced and reversed by characters', async () => {
    await fc.assert(
      fc.property(letters(8), fc.integer({ min: -9, max: 9 }), fc.integer({ min: -1, max: 9 }), (s, start, length) => {
        const all = [...s]
        expect(run(`[length(s), slice(s, ${start}, ${length}), reverse(s)]`, s)).toEqual([
          all.length,
          all.slice(start).slice(0, Math.max(0, length)).join(''),
          all.toReversed().join(''),
        ])
      }),
      { seed: 1, numRuns: 500 },
    )
  })
})
