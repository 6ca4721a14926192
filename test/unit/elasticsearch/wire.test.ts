import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { encode } from '../../../src/engine/targets/elasticsearch/bulk-body'
import { refuseName, requireWhole } from '../../../src/engine/targets/elasticsearch/catalog'
import { pathGroups, pathOf } from '../../../src/engine/targets/elasticsearch/client'
import type { SearchIndex } from '../../../src/engine/targets/elasticsearch/destination'
import { classify } from '../../../src/engine/targets/elasticsearch/failures'
import { readPage } from '../../../src/engine/targets/elasticsearch/hits'

const text = fc.string({ unit: fc.constantFrom('"', '\\', '}', ']', ',', ':', ' ', '\n', 'é', '😀', '_source') })

it('takes any _source out of a reply exactly as it lies there', async () => {
  const source = fc.tuple(fc.dictionary(text, fc.oneof(text, fc.jsonValue())), fc.constantFrom(0, 2))
  await fc.assert(
    fc.property(fc.array(fc.tuple(text, source)), (documents) => {
      const hits = documents.map(([id, [value, indent]]) => ({ id, body: JSON.stringify(value, null, indent) }))
      const lines = hits.map(
        ({ id, body }) => `{"_id":${JSON.stringify(id)},"_score":null, "_source" : ${body},"sort":[0]}`,
      )
      const reply = `{"_scroll_id":"s","took":1,"hits":{"total":{"value":3},"hits":[${lines}]},"timed_out":false}`
      expect(readPage(Buffer.from(reply))).toEqual({
        _scroll_id: 's',
        took: 1,
        hits: { total: { value: 3 }, hits },
        timed_out: false,
      })
    }),
    { seed: 1 },
  )
})

it('fails on a reply that is cut short or lacks a shard', () => {
  expect(() => readPage(Buffer.from('{"hits":{"hits":[{"_id":"a","_source":{"n":"x'))).toThrow()
  expect(() => requireWhole({ _shards: { total: 2, successful: 1 } }, 'shop')).toThrow(/Not every shard of shop/)
  expect(() => requireWhole({ timed_out: true, _shards: { total: 1, successful: 1 } }, 'shop')).toThrow(/timed out/)
})

it('encodes a bulk whole, however many bytes its characters take', async () => {
  const indices = [
    { address: 'a', found: {}, guarded: true },
    { address: 'b', found: { typeName: 'doc' }, guarded: false },
  ] as SearchIndex[]
  const body = fc
    .tuple(fc.constantFrom('a', 'é', '界', '😀'), fc.nat(90_000))
    .map(([unit, count]) => `"${unit.repeat(count)}"`)
  await fc.assert(
    fc.property(
      fc.array(fc.record({ destination: fc.constantFrom(...indices), id: text, body: fc.option(body) })),
      (writes) => {
        const expected = writes.flatMap(({ destination: { address, found, guarded }, id, body }) => {
          const guard = guarded && body !== null ? { require_alias: true } : {}
          const action = {
            _index: address,
            _type: found.typeName,
            ...guard,
            _id: id,
            version: 7,
            version_type: 'external',
          }
          return body === null ? [JSON.stringify({ delete: action })] : [JSON.stringify({ index: action }), body]
        })
        expect(encode(writes, 7).equals(Buffer.from(expected.map((line) => `${line}\n`).join('')))).toBe(true)
      },
    ),
    { seed: 1, numRuns: 40 },
  )
})

it.each([
  [429, 'es_rejected_execution_exception', 'target-busy'],
  [429, 'circuit_breaking_exception', 'target-busy'],
  [429, 'cluster_block_exception', 'target-blocked'],
  [403, 'cluster_block_exception', 'target-blocked'],
  [403, 'security_exception', 'forbidden'],
  [503, 'unavailable_shards_exception', 'target-busy'],
  [404, 'shard_not_found_exception', 'target-busy'],
  [404, 'index_not_found_exception', 'index-missing'],
  [500, 'i_o_exception', 'target-failed'],
  [400, 'document_parsing_exception', 'document-refused'],
])('reads an item with %i %s as %s', (status, type, code) => {
  expect(classify(status, { type, reason: 'anything' }, 'it', 'document-refused').code).toBe(code)
})

it('refuses names that would mean other indices, and keeps paths short', () => {
  for (const name of ['a*', 'a,b', '_all', '-a', '<a>', 'a:b', 'A', '..', '.kibana', 'a b', 'é'.repeat(128)])
    expect(refuseName(name)).toBeDefined()
  expect(refuseName('商店_a.b-%')).toBeUndefined()
  const names = Array.from({ length: 1000 }, (_, n) => `商店${n}`)
  expect(pathGroups(names).flat()).toEqual(names)
  expect(Math.max(...pathGroups(names).map((group) => pathOf(group).length))).toBeLessThan(4000)
})
