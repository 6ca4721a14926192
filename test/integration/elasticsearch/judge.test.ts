import { expect, it, onTestFinished } from 'vitest'
import { judgeOf } from '../../../src/engine/targets/elasticsearch/judge'
import type { Property } from '../../../src/engine/targets/elasticsearch/property'
import { describeWith, uniqueName } from '../../rig'

const TYPES = ['byte', 'integer', 'long', 'double', 'boolean', 'date', 'ip', 'keyword', 'text', 'object', 'nested']
const PROPERTIES: Property[] = [
  ...TYPES.map((type) => ({ type })),
  { type: 'integer', coerce: false },
  { type: 'integer', ignore_malformed: true },
  { type: 'date', format: 'dd/MM/yyyy' },
  { type: 'object', dynamic: 'strict' },
  { type: 'object', enabled: false },
]
const VALUES = [
  ...[null, true, 0, -128, 127, 127.5, 128, 2 ** 31, 1.5, [], [1, null], [1, 'x'], {}, { a: 1 }, [{ a: 2 }]],
  ...['', ' ', 'Lyon', '12', ' 12', '+12', '1.5', '1e2', '2f', 'true', 'NaN', '10.0.0.1', '::1', '31/12/2020'],
  ...[
    '2020',
    '2020-12',
    '2020-12-31',
    '2020-12-31T10:00:00.123456+01:00',
    '2020-12-31 10:00:00',
    '9223372036854775807',
  ],
]

describeWith('the judgement of a document by its mapping', ['opensearch'], (search) => {
  it('never refuses what the server takes, and refuses most of what it does not', async () => {
    const index = uniqueName('judge')
    onTestFinished(() => search.dropIndices(index))
    const mappings = { properties: Object.fromEntries(PROPERTIES.map((property, at) => [`f${at}`, property])) }
    await search.request('PUT', index, { mappings })
    const bodies = PROPERTIES.flatMap((_, at) => VALUES.map((value) => JSON.stringify({ [`f${at}`]: value })))
    const response = await fetch(`${search.url}/${index}/_bulk`, {
      method: 'POST',
      headers: { 'content-type': 'application/x-ndjson' },
      body: bodies.map((body) => `{"index":{}}\n${body}\n`).join(''),
    })
    const { items } = (await response.json()) as { items: { index: { error?: unknown } }[] }
    const refused = bodies.filter((_, at) => items[at]!.index.error)
    const judged = bodies.filter(judgeOf(mappings, {}))
    expect(judged.filter((body) => !refused.includes(body))).toEqual([])
    expect(judged.length / refused.length).toBeGreaterThan(0.8)
  })
})
