import * as fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { datumEncoder } from '../../../src/engine/documents/datum'
import { checkExpression, compileExpression } from '../../../src/engine/documents/expression'
import { EXPRESSION_FUNCTIONS } from '../../../src/engine/documents/functions'
import type { ValueForm } from '../../../src/engine/documents/values'
import { column } from '../plan/schemas'

const columns = [
  column('id'),
  column('title', 'text'),
  column('price', 'decimal'),
  column('big'),
  column('attrs', 'json'),
  column('unit price', 'text'),
  column('nothing', 'text'),
  column('order', 'text'),
]
const row = [
  123456,
  'Lamp',
  '0.10',
  '9007199254740993',
  '{"color":"red","n":9007199254740995,"sizes":[1,2],"in":{"x":1}}',
  '7',
  null,
  'o',
]
const origin = { table: 'my_table_0', database: 'shop', source: 'main' }
const run = (text: string, form?: ValueForm) =>
  datumEncoder(form)(compileExpression(text, columns, origin).evaluate(row))

describe('expressions', () => {
  it.each<[string, string, ValueForm?]>([
    ['{{ concat(title, id) }}', '"Lamp123456"'],
    ["{{ concat('idg', id) }}", '"idg123456"'],
    ['title', '"Lamp"'],
    ['{{ title ~ "-" ~ nothing ~ id + 1 }}', '"Lamp-123457"'],
    ["p/{{ TITLE | upper | slice(0, 2) }}/{{ '}}' }}{{ $database }}", '"p/LA/}}shop"'],
    ['{{ `unit price` * 2 }}', '14'],
    ['{{ price * 3 }}', '0.30'],
    ['{{ big + 1 }}', '9007199254740994'],
    ['{{ -big % 10 }}', '-3'],
    ['{{ id / 0 }}', 'null'],
    ['{{ round(-2.345, 2) }}', '-2.35'],
    ['{{ abs(0 - price) }}', '0.10'],
    ["{{ price < 1 and not empty(order) ? 'cheap' : 'dear' }}", '"cheap"'],
    ['{{ nothing == null or id > 1 }}', 'true'],
    ["{{ upper(nothing) | default('none') }}", '"none"'],
    ['{{ attrs.n }}', '9007199254740995'],
    ['{{ attrs.sizes[1] }}', '2'],
    ['{{ attrs.constructor }}', 'null'],
    ["{{ attrs['in'] }}", '"{\\"x\\":1}"'],
    ["{{ attrs['in'] }}", '{"x":1}', 'json'],
    ["{{ md5('abc') | substring(0, 4) }}", '"9001"'],
    ["{{ hash('abc') | slice(0, 8) }}", '"ba7816bf"'],
    ["{{ hash('what do ya want for nothing?', 'Jefe') | slice(0, 8) }}", '"5bdcc146"'],
    ["{{ mask('4111222233334444', 0, 4) }}", '"************4444"'],
    ["{{ mask('123', 2, 2) }}", '"***"'],
    ["{{ replace('a.b', '.', '$&') }}", '"a$&b"'],
    ['{{ pad(id, 8) | reverse }}', '"65432100"'],
    ["{{ [title, id] | join('+') }}", '"Lamp+123456"'],
    ["{{ last(split('a,b')) ~ first(title) ~ length('🌲') }}", '"bL1"'],
  ])('%s gives %s', (text, result, form) => expect(run(text, form)).toBe(result))

  it.each<[string, string, ValueForm?]>([
    ["{{ JsonKeyValueExtractor(attrs, 'color') }}", '"red"'],
    ["{{ json_key(attrs, 'sizes') }}", '[1,2]'],
    ["{{ MultiValueSpliter('4,5', ',') }}", '[4,5]', 'number'],
    ["{{ split('a\u001db', '\\u001D') }}", '["a","b"]'],
    ["{{ KeyValueExtractor('a:1,2;b:3', 'a', ';', ':', ',') }}", '[1,2]', 'number'],
    ["{{ keys('a:1,2;b:3') }}", '["a","b"]'],
    ["{{ key_value('a:1;a:2', 'a') }}", '"2"'],
    ["{{ StringCatenateExtractor('-', id, $table) }}", '"123456-my_table_0"'],
    ["{{ HTMLTagRemover('<p>a &amp; <b>x</b>y</p><script>1<2</script><p>z') }}", '"a & xy z"'],
  ])("PolarDB's plug-in: %s gives %s", (text, result, form) => expect(run(text, form)).toBe(result))

  it.each([
    ['{{ concat(titel, id) }}', 10, 'no column "titel"'],
    ['x{{ id | uper }}', 9, 'no function "uper"'],
    ['{{ slice(title) }}', 3, 'too few'],
    ['{{ concat(title, id }}', 20, 'Expected )'],
    ['a {{ id', 2, 'never closed'],
    ['{{ title id }}', 9, 'operator is missing'],
    ['{{ }}', 2, 'empty'],
    ['titel', 0, 'no column'],
    [`{{ ${'('.repeat(4000)}id${')'.repeat(4000)} ${'+1'.repeat(300)} }}`, 2, 'nests'],
  ])('reports mistake %# at its place', (text, offset, message) => {
    expect(checkExpression(text, columns)).toMatchObject({ offset, message: expect.stringContaining(message) })
  })

  it('fails a row whose text is no number', () => {
    expect(() => run('{{ title * 2 }}')).toThrow(expect.objectContaining({ code: 'transform-failed' }))
  })

  it('never does more with typed text than report it, fail the row, or give JSON', async () => {
    const words = [
      ...EXPRESSION_FUNCTIONS.map(({ name }) => `${name}(`),
      ...`id title price big attrs nothing ) ) , | ~ + - * / % . [ ] ? : == < not and '' 'a' '+1' 0 -1 1.5 1e999 null true this \``.split(
        ' ',
      ),
    ]
    const safe = (parts: string[]) => {
      const text = `{{ ${parts.join(' ')} }}`
      const mistake = checkExpression(text, columns)
      if (mistake) return mistake.offset! >= 0 && mistake.offset! <= text.length
      try {
        JSON.parse(run(text))
        return true
      } catch (error) {
        return (error as { code?: string }).code === 'transform-failed'
      }
    }
    await fc.assert(fc.property(fc.array(fc.constantFrom(...words), { maxLength: 7 }), safe), {
      seed: 4,
      numRuns: 20_000,
    })
  })
})
