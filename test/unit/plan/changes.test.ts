import { describe, expect, it } from 'vitest'
import type { Embed } from '../../../src/engine/model/task'
import { column, effectsOf, datasetOver, references, table } from './schemas'

const _ = undefined

describe('a change to a plain table', async () => {
  const t = table('db.t', ['id', 'v', 'memo'])
  const dataset = await datasetOver([t], { from: 'db.t', exclude: ['memo'] })

  it('is written from a whole image', () => {
    expect(effectsOf(dataset, t, { after: [1, 2, _] })).toEqual(['write 1 {"id":1,"v":2}'])
    expect(effectsOf(dataset, t, { before: [1, 2, 3], after: [5, 2, 3] })).toEqual([
      'delete 1',
      'write 5 {"id":5,"v":2}',
    ])
    expect(effectsOf(dataset, t, { before: [1, _, _] })).toEqual(['delete 1'])
    expect(effectsOf(dataset, structuredClone(t), { before: [1, 2, 3] })).toEqual(['delete 1'])
  })

  it('is skipped if no used column changed, unless it is doubtful', () => {
    expect(effectsOf(dataset, t, { before: [1, 2, 3], after: [1, 2, 4] })).toEqual([])
    expect(effectsOf(dataset, t, { before: [1, 2, 3], after: [1, 2, 4], doubtful: true })).toEqual(['reread 1'])
  })

  it('is read again from a reduced image, by both keys', () => {
    expect(effectsOf(dataset, t, { before: [1, _, _], after: [_, 9, _], kept: [0, 2] })).toEqual(['reread 1'])
    expect(effectsOf(dataset, t, { before: [1, _, _], after: [_, 9, _] })).toEqual(['reread 1', 'rescan'])
    expect(effectsOf(dataset, t, { before: [1, _, _], after: [5, _, _] })).toEqual(['reread 1', 'reread 5'])
    expect(effectsOf(dataset, t, { after: [_, 9, _] })).toEqual(['rescan'])
  })

  it("only names its row if it was decoded with another rule's columns", () => {
    expect(effectsOf(dataset, table('db.t', ['v', 'id']), { after: [2, 1] })).toEqual(['reread 1'])
  })

  it('is left to the server where there is a filter', async () => {
    const filtered = await datasetOver([t], { from: 'db.t', exclude: ['memo'], where: 'MEMO > 3' })
    expect(effectsOf(filtered, t, { before: [1, 2, 3], after: [1, 2, 4] })).toEqual(['reread 1'])
  })

  it('means a rescan where there is no key', async () => {
    const keyless = { ...t, key: [] }
    expect(effectsOf(await datasetOver([keyless], { from: 'db.t' }), keyless, { after: [1, 2, 3] })).toEqual(['rescan'])
  })
})

describe('a change to a join', async () => {
  const film = table('db.film', ['id', 'language_id'], {
    foreignKeys: [references('language_id', 'language', 'none', 'cascade')],
  })
  const language = table('db.language', ['id', 'name'])
  const actor = table('db.actor', ['id', 'name'])
  const role = table('db.role', ['id', 'film_id', 'actor_id'], {
    foreignKeys: [
      references('film_id', 'film', 'cascade', 'cascade'),
      references('actor_id', 'actor', 'none', 'cascade'),
    ],
  })
  const embed: Embed[] = [
    { as: 'language', from: 'language', match: { id: 'language_id' } },
    { as: 'actors', from: 'actor', match: { id: 'actor_id' }, through: { from: 'role', match: { film_id: 'id' } } },
  ]
  const dataset = await datasetOver([film, language, actor, role], { from: 'db.film', embed })

  it('touches the old parent and the new', () => {
    expect(effectsOf(dataset, role, { before: [1, 10, 5], after: [1, 20, 5] })).toEqual(['reread 10', 'reread 20'])
  })

  it('probes for the documents that hold a row, and never rescans for an ordinary update', () => {
    expect(effectsOf(dataset, language, { before: [1, 1], after: [1, 2] })).toEqual(['probe 0 language_id=1'])
    expect(effectsOf(dataset, actor, { before: [1, 1], after: [7, 1] })).toEqual([
      'probe 0/actors?through actor_id=1',
      'probe 0/actors?through actor_id=7',
    ])
    expect(effectsOf(dataset, film, { before: [1, 1] })).toEqual(['delete 1'])
  })

  it('finds an unchanged link by the key, and rescans for an unknown old one', () => {
    expect(effectsOf(dataset, role, { before: [1, _, _], after: [_, _, 6], kept: [0, 1] })).toEqual([
      'probe 0/actors?through id=1',
    ])
    expect(effectsOf(dataset, role, { before: [1, _, _], after: [1, _, 6] })).toEqual(['rescan'])
    expect(effectsOf(dataset, role, { before: [1, _, _], after: [_, 20, _] })).toEqual(['rescan'])
    expect(effectsOf(dataset, role, { before: [1, _, _] })).toEqual(['rescan'])
  })

  it('rescans for a virtual link only if what it is computed from has changed', async () => {
    const child = table('db.c', ['id', 'raw', 'v', column('film_id', 'integer', { virtual: true })], {
      derived: { 3: [1] },
    })
    const joined = await datasetOver([film, child], {
      from: 'db.film',
      embed: [{ as: 'c', from: 'c', match: { film_id: 'id' } }],
    })
    expect(effectsOf(joined, child, { before: [1, 1, 1, _], after: [1, 1, 2, _] })).toEqual(['probe 0/c id=1'])
    expect(effectsOf(joined, child, { before: [1, 1, 1, _], after: [1, 2, 1, _] })).toEqual(['rescan'])
  })

  it('asks the server for the spelling of a text key', async () => {
    const parent = table('db.p', [column('code', 'text')])
    const child = table('db.c', ['id', column('code', 'text')])
    const joined = await datasetOver([parent, child], {
      from: 'db.p',
      embed: [{ as: 'c', from: 'c', match: { code: 'code' } }],
    })
    expect(effectsOf(joined, child, { after: [1, 'ABC'] })).toEqual(['probe 0 code=ABC'])
  })
})

describe('a cascade', () => {
  const p = table('db.p', ['id', 'v'])
  const c = table('db.c', ['id', 'pid'], { foreignKeys: [references('pid', 'p', 'cascade', 'cascade')] })
  const s = table('db.s', ['id', 'cid'], { foreignKeys: [references('cid', 'c', 'set', 'none')] })
  const all = [p, c, s]

  it('into a direct child is swept by its field', async () => {
    const dataset = await datasetOver(all, { from: 'db.c' })
    expect(dataset.watches).toEqual([c, p])
    expect(effectsOf(dataset, p, { before: [1, 1] })).toEqual(['sweep pid=1'])
    expect(effectsOf(dataset, p, { before: [2, 1], after: [3, 1] })).toEqual(['sweep pid=2', 'probe 0 pid=3'])
    expect(effectsOf(dataset, p, { before: [2, 1], after: [2, 5] })).toEqual([])
    expect(effectsOf(dataset, p, { before: [2, _], after: [_, 5], kept: [0] })).toEqual([])
    expect(effectsOf(dataset, p, { after: [4, 1] })).toEqual([])
  })

  it('means a rescan if the field cannot be searched, or the child is further down', async () => {
    for (const rule of [
      { exclude: ['pid'] },
      { fields: { pid: { index: false } } },
      { code: '(row) => row' },
      { from: 'db.s' },
    ]) {
      expect(effectsOf(await datasetOver(all, { from: 'db.c', ...rule }), p, { before: [1, 1] })).toEqual(['rescan'])
    }
    expect(effectsOf(await datasetOver(all, { from: 'db.s' }), p, { before: [2, 1], after: [3, 1] })).toEqual([])
  })

  it('means a rescan if SET NULL can bring a row into the filter', async () => {
    expect(effectsOf(await datasetOver(all, { from: 'db.s', where: 'cid IS NULL' }), c, { before: [1, 1] })).toEqual([
      'rescan',
    ])
  })

  it('is not watched if it changes no used column', async () => {
    expect((await datasetOver(all, { from: 'db.s', exclude: ['cid'] })).watches).toEqual([s])
  })

  it('through a shared key names the slots', async () => {
    const detail = table('db.d', ['id'], { foreignKeys: [references('id', 'p', 'cascade', 'cascade')] })
    expect(effectsOf(await datasetOver([p, detail], { from: 'db.d' }), p, { before: [2, 1], after: [3, 1] })).toEqual([
      'reread 2',
      'reread 3',
    ])
  })

  it("into embedded children is left to their parent's own answer", async () => {
    const dataset = await datasetOver(all, {
      from: 'db.c',
      embed: [{ as: 's', from: 's', match: { cid: 'id' }, many: true }],
    })
    expect(effectsOf(dataset, p, { before: [1, 1] })).toEqual(['sweep pid=1'])
  })

  it('round a cycle is planned, and rescans', async () => {
    const tree = table('db.tree', ['id', 'up'], { foreignKeys: [references('up', 'tree', 'cascade', 'none')] })
    expect(effectsOf(await datasetOver([tree], { from: 'db.tree' }), tree, { before: [1, null] })).toContain('rescan')
  })
})
