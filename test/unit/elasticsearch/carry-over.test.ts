import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import type { Rule } from '../../../src/engine/model/task'
import { successorOf } from '../../../src/engine/targets/elasticsearch/carry-over'
import type { FoundIndex } from '../../../src/engine/targets/elasticsearch/catalog'
import { dialectOf } from '../../../src/engine/targets/elasticsearch/dialect'
import { differencesOf } from '../../../src/engine/targets/elasticsearch/differences'
import { analysisDigest, compare, definitionOf } from '../../../src/engine/targets/elasticsearch/mapping'
import type { Mapping } from '../../../src/engine/targets/elasticsearch/property'
import { flatSettings, mergeMappings } from '../../../src/engine/task/mapping'
import { planOver, taskOf } from '../plan/schemas'
import { EVERY_COLUMN, RULES } from './every-column'

const file = new URL('../stored-formats/0.1.0/mappings.json', import.meta.url)
const released = JSON.parse(readFileSync(file, 'utf8')) as Record<string, { mapping: Mapping }>
const dialect = dialectOf({ product: 'OpenSearch', version: '2.19.0' })
const OURS = { mapped: analysisDigest({}) }

const specOf = async (rule: Rule) =>
  (await planOver([EVERY_COLUMN], taskOf([{ from: 'db.t', ...rule }]))).indices[0]!.spec

function live(mapping: Mapping, settings: object = {}, mark = mapping._meta?.millrace ?? {}): FoundIndex {
  const flat = Object.entries(flatSettings({ gc_deletes: '300s', uuid: 'u', 'blocks.write': true, ...settings }))
  return {
    concrete: 'db_t-000001',
    uuid: 'u',
    mapping: { ...mapping, _meta: { ...mapping._meta, millrace: mark } },
    mark,
    aliases: {},
    settings: Object.fromEntries(
      flat.map(([name, value]) => [name, (Array.isArray(value) ? value : `${value}`) as string]),
    ),
  }
}

describe.each(Object.keys(RULES))('the successor of an index: %s', (name) => {
  it('is the same again, with the same record of its fields', async () => {
    const spec = await specOf(RULES[name]!)
    const { mappings, settings } = definitionOf(spec, dialect)
    const index = live(mappings, settings, OURS)
    const next = successorOf(spec, dialect, index)
    expect([next.mappings, differencesOf(index, next)]).toEqual([mappings, []])
    expect(Object.keys(next.settings)).toEqual(expect.not.arrayContaining(['index.uuid']))
    expect(next.settings['index.blocks.write']).toBeUndefined()
  })

  it('keeps a released mapping, and goes on saying what searches miss in it', async () => {
    const [spec, index] = [await specOf(RULES[name]!), live(released[name]!.mapping)]
    const { mappings } = successorOf(spec, dialect, index)
    // The task asks for this field to be searchable, and the task wins.
    if (RULES[name]!.fields?.spot?.index) index.mapping = mergeMappings(index.mapping, { properties: { spot: null } })
    expect(mappings.properties).toMatchObject(index.mapping.properties!)
    const again = { ...mappings, _meta: { ...mappings._meta, millrace: index.mark } }
    const outdated = (mapping: Mapping) => compare(spec, dialect, mapping).fields.map((field) => field.outdated)
    expect(outdated(again)).toEqual(outdated(index.mapping))
  })

  it("gets today's mapping on request", async () => {
    const spec = await specOf(RULES[name]!)
    const { mappings } = successorOf({ ...spec, newMapping: true }, dialect, live(released[name]!.mapping))
    expect(mappings).toEqual(definitionOf(spec, dialect).mappings)
  })
})

it('keeps what was added to a field whose analyzer changes, and replaces a redefined analyzer whole', async () => {
  const fr = { type: 'text', analyzer: 'french' }
  const note = { type: 'text', analyzer: 'mine', copy_to: ['all'], fields: { fr } }
  const mine = { tokenizer: 'standard', filter: ['lowercase'] }
  const index = live({ properties: { note } }, { analysis: { analyzer: { mine, other: mine } } }, OURS)
  const settings = { analysis: { analyzer: { mine: { tokenizer: 'whitespace' } } } }
  const next = successorOf(await specOf({ fields: { note: { analyzer: 'english' } }, settings }), dialect, index)
  expect(next.mappings.properties!.note).toMatchObject({ ...note, analyzer: 'english' })
  expect(Object.keys(next.settings).filter((name) => name.includes('.analyzer.'))).toEqual(
    ['other.tokenizer', 'other.filter', 'mine.tokenizer'].map((name) => `index.analysis.analyzer.${name}`),
  )
})
