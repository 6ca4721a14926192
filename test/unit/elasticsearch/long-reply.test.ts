import { Readable } from 'node:stream'
import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { readPage } from '../../../src/engine/targets/elasticsearch/hits'
import { readReduced } from '../../../src/engine/targets/elasticsearch/long-reply'

const reduce = (source: Buffer): string => (source.length > 1000 ? `${source.length} bytes` : String(source))
const large = `{"_id":"large","_source":{"v":"${'\\"{'.repeat(3 << 20)}"}},`

it('reduces the documents of a long reply as they arrive, to what the whole reply gives', async () => {
  const tricky = fc.string({ unit: fc.constantFrom('"', '\\', '{', ']', 'é', '"_source":') })
  const source = fc.dictionary(tricky, fc.oneof(tricky, fc.jsonValue({ maxDepth: 3 })))
  const hits = fc.array(fc.record({ _id: tricky, fields: source, _source: source }), { minLength: 1 })
  await fc.assert(
    fc.property(hits, fc.integer({ min: 1, max: 40 }), async (hits, size) => {
      const start = Buffer.from(`{"_shards":{"failures":[{"reason":{"type":"x"}}]},"hits":{"total":1,"hits":[${large}`)
      const rest = Buffer.from(`${JSON.stringify(hits).slice(1)}}}`)
      const chunks = Array.from({ length: Math.ceil(rest.length / size) }, (_, at) =>
        rest.subarray(at * size, (at + 1) * size),
      )
      const read = await readReduced(Readable.from([start, ...chunks]), reduce)
      expect(read.json.length).toBeLessThan(rest.length + 200)
      expect(readPage(read.json, false, read.reduce)).toEqual(readPage(Buffer.concat([start, rest]), false, reduce))
    }),
    { seed: 1, numRuns: 8 },
  )
})
