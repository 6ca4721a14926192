import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import type { Task } from '../../../src/engine/model/task'
import { dialectOf } from '../../../src/engine/targets/elasticsearch/dialect'
import { compare } from '../../../src/engine/targets/elasticsearch/mapping'
import type { Mapping } from '../../../src/engine/targets/elasticsearch/property'
import { planOver, taskOf } from '../plan/schemas'
import { EVERY_COLUMN, RULES } from './every-column'

const file = new URL('../stored-formats/0.1.0/mappings.json', import.meta.url)
const released = JSON.parse(readFileSync(file, 'utf8')) as Record<string, { fingerprint: string; mapping: Mapping }>

async function today(name: string, more?: Partial<Task>, schema = EVERY_COLUMN) {
  const { indices, datasets } = await planOver([schema], taskOf([{ from: 'db.t', ...RULES[name] }], more))
  const dialect = dialectOf({ product: 'OpenSearch', version: '2.19.0' })
  return { fingerprint: datasets[0]!.fingerprint, ...compare(indices[0]!.spec, dialect, released[name]!.mapping) }
}

it.each(Object.keys(RULES))('keeps a released index as it is, with no conflict and no reload: %s', async (name) => {
  for (const settings of [undefined, { lean: true }]) {
    const { fingerprint, fields, additions, wanted } = await today(name, { settings })
    expect([fields.filter(({ conflict }) => conflict), additions]).toEqual([[], {}])
    expect(fields.map(({ path }) => path)).toEqual(expect.arrayContaining(wanted.deferred))
    expect(fingerprint).toBe(released[name]!.fingerprint)
  }
})

it('says which of its fields a rebuild would make searchable', async () => {
  const outdated = async (more?: Partial<Task>) =>
    (await today('plain', more)).fields.flatMap(({ path, outdated }) => (outdated ? path : []))
  expect(await outdated()).toEqual(['serial', 'code', 'note', 'took', 'attrs', 'ref', 'spot'])
  expect(await outdated({ settings: { lean: true } })).toEqual(['serial', 'code', 'took', 'ref', 'spot'])
})

it('goes on taking a column that has outgrown its released type', async () => {
  const columns = EVERY_COLUMN.columns.map((one) => (one.name === 'tiny' ? { ...one, bits: 64 } : one))
  const { fields, additions } = await today('plain', {}, { ...EVERY_COLUMN, columns })
  expect(fields[1]).toMatchObject({ path: 'tiny', conflict: undefined, outdated: expect.stringMatching(/whole range/) })
  expect(additions).toMatchObject({ tiny: { type: 'byte', ignore_malformed: true, fields: { keyword: {} } } })
})
