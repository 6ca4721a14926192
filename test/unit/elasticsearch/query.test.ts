import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { Highlights } from '../../../src/engine/targets/elasticsearch/search/highlights'
import { readQuery } from '../../../src/engine/targets/elasticsearch/search/query'

const wordsOf = (query: string) => readQuery(query).words.map(({ field, text }) => (field ? `${field}=${text}` : text))

it.each([
  ['red  door', ['red', 'door']],
  ['name:"red door"~2 AND city: Lyon^3', ['name=red door', 'city=Lyon']],
  ['name:(red OR blue) door', ['name=red', 'name=blue', 'door']],
  ['a -b NOT c !d -(e f) NOT x:(g) h', ['a', 'h']],
  ['n:[1 TO 5] n:>3 /re x/ _exists_:n a\\:b first\\ name:x', ['a:b', 'first name=x']],
  ['{"bool": {"must": {"match": {"a": {"query": "x"}}}, "must_not": [{"term": {"b": 1}}]}}', ['a=x']],
  ['{"query": {"terms": {"boost": 2, "n": [9007199254740993]}}}', ['n=9007199254740993']],
])('finds the words that %s needs', (query, words) => {
  expect(wordsOf(query)).toEqual(words)
})

it('cuts a passage at its own marks, whatever the text holds', async () => {
  const text = fc.oneof(fc.string({ minLength: 1, unit: 'binary' }), fc.constantFrom('<em>', '</em>', '<mark>'))
  await fc.assert(
    fc.property(text, text, text, (before, match, after) => {
      const highlights = new Highlights({ properties: { a: { type: 'text', fields: { keyword: {} } } } })
      const { pre_tags: open, post_tags: close } = highlights.request
      const passage = `${before}${open[0]}${match}${close[0]}${after}`
      expect(highlights.read({ 'a.keyword': ['whole'], a: [passage] })).toEqual([
        { path: 'a', passages: [[{ text: before }, { text: match, matched: true }, { text: after }]] },
      ])
    }),
    { seed: 1 },
  )
})
