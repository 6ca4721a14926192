import { expect, it } from 'vitest'
import type { IndexSpec } from '../../../src/engine/model/target'
import { creationOf } from '../../../src/engine/targets/elasticsearch/create'
import { dialectOf } from '../../../src/engine/targets/elasticsearch/dialect'
import type { JsonObject } from '../../../src/renderer/mapping/json-input'
import { type Path, setIn } from '../../../src/renderer/mapping/paths'
import { ownPartsOf } from '../../../src/renderer/mapping/raw-edits'
import { field, indexSpec } from '../../integration/elasticsearch/fixtures'

const spec = indexSpec('i', [field('n'), field('type', { kind: 'text' }), field('note', { kind: 'text' })])

it.each(['9.1', '6.8'])('keeps the least that gives the edited request again, on %s', (version) => {
  const request = (more?: Partial<IndexSpec>) =>
    JSON.parse(
      JSON.stringify(creationOf({ ...spec, ...more }, dialectOf({ product: 'Elasticsearch', version }))),
    ) as JsonObject
  const fields = ['mappings', ...(version === '6.8' ? ['_doc'] : []), 'properties']
  const edits: [Path, unknown][] = [
    [[...fields, 'n'], { type: 'scaled_float', scaling_factor: 10 }],
    [[...fields, 'type', 'fields'], undefined],
    [[...fields, 'note', 'copy_to'], 'all'],
    [[...fields, 'all'], { type: 'text' }],
    [['settings', 'index.max_ngram_diff'], 5],
  ]
  const edited = edits.reduce((json, [path, value]) => setIn(json, path, value), request())
  const { mapping, index } = ownPartsOf(request(), edited)
  expect([mapping, index]).toEqual([
    { properties: { n: edits[0]![1], type: { fields: null }, note: { copy_to: 'all' }, all: { type: 'text' } } },
    { max_ngram_diff: 5 },
  ])
  expect(request({ mapping, settings: { ...spec.settings, index: index as IndexSpec['settings']['index'] } })).toEqual(
    edited,
  )
  expect(ownPartsOf(request(), request())).toEqual({})
  expect(ownPartsOf(request(), { ...edited, aliases: { other: {} } }).refused).toMatch(/not aliases/)
})
