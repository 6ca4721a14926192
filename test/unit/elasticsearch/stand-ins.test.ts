import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { FallbackValues, withOriginals } from '../../../src/engine/targets/elasticsearch/fallback-values'

const properties = {
  flat: { type: 'flat_object' },
  words: { type: 'text' },
  rows: { properties: { flat: { type: 'flattened' } } },
}
const standIns = new FallbackValues({
  properties,
  _meta: { millrace_fields: { loose: ['flat', 'words', 'rows.flat'] } },
})
const json = fc
  .tuple(fc.jsonValue(), fc.constantFrom(0, 1))
  .map(([value, space]) => JSON.stringify(value, null, space).replaceAll('\n', ' '))
const elements = (value: unknown): unknown[] => [value].flat(100).filter((one) => one !== null)

it('gives every field a value of its shape, and a read the document byte for byte', async () => {
  const property = fc.property(json, json, json, fc.constantFrom('fitted', 'bare'), (flat, words, inner, attempt) => {
    const body = `{"id":1.50,"flat":${flat},"words":${words},"rows":[{"flat":${inner}},{"flat":null}],"other":${flat}}`
    const sent = standIns.of(body, attempt)
    const document = JSON.parse(sent) as { flat: unknown; words: unknown; rows: { flat: unknown }[]; other: unknown }
    expect(elements([document.flat, document.rows[0]!.flat]).filter((one) => typeof one !== 'object')).toEqual([])
    expect(elements(document.words).filter((one) => typeof one === 'object')).toEqual([])
    expect(document.other).toEqual(JSON.parse(flat))
    expect([withOriginals(sent), String(withOriginals(Buffer.from(sent)))]).toEqual([body, body])
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

it('leaves a document that fits as it is', () => {
  const body = '{"flat":[{"a":1},null],"words":["a",1],"rows":[]}'
  expect(standIns.of(body, 'fitted')).toBe(body)
})
