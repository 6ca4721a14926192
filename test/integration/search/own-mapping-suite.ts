import { expect, it, onTestFinished } from 'vitest'
import type { Finding } from '../../../src/engine/errors/finding'
import type { Rule } from '../../../src/engine/model/task'
import type { SearchServer, SqlServer } from '../../rig'
import { openSite, verified } from '../documents/site'
import { found } from './findable-suite'

const TABLE = `CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(40), city VARCHAR(40), paid TINYINT(1), seen_at DATETIME);
  INSERT INTO t VALUES (1, 'Red Sofa', 'Lyon', 1, '2024-02-05 10:00:00')`
/** It keeps the case of a word, which the default does not. Every build has its parts. */
const analysis = { analyzer: { cased: { tokenizer: 'standard' } } }

export function ownMappingSuite(sql: SqlServer, search: SearchServer): void {
  const type = { es5: 'doc', es6: '_doc' }[search.name]
  const described = async (index: string) => {
    type Index = { mappings: Record<string, object>; settings: Record<string, string> }
    const [{ mappings, settings }] = Object.values(await search.request('GET', `${index}?flat_settings=true`)) as [
      Index,
    ]
    return { mapping: type ? mappings[type] : mappings, settings }
  }

  it("lays the task's mapping and settings over the proposal, runs twice, and takes later edits", async () => {
    const { db, replicate } = await openSite(sql, search, TABLE)
    const name = { type: 'text', copy_to: 'all', fields: { cased: { type: 'text', analyzer: 'cased' } } }
    const properties = {
      name,
      all: { type: 'text', index: true },
      paid: { type: 'boolean' },
      seen_at: { format: 'dd.MM.yyyy' },
    }
    const rule: Rule = {
      from: `${db}.t`,
      to: db,
      fields: { suggest: { value: 'name', type: 'completion' }, address: { value: "{{ '10.0.0.1' }}", type: 'ip' } },
      mapping: { _meta: { team: 'search' }, properties },
      settings: { analysis, index: { max_result_window: 20_000, number_of_shards: 2 } },
    }
    const replication = replicate({ tables: [rule] })
    await replication.clean()
    await replication.stop()
    expect((await replication.clean()).read).toBe(0)
    expect(await described(db)).toMatchObject({
      mapping: {
        _meta: { team: 'search', millrace: {} },
        properties: { name: { fields: { keyword: {}, cased: {} } } },
      },
      settings: { 'index.max_result_window': '20000', 'index.number_of_shards': '2' },
    })
    const queries = [
      { term: { 'name.cased': 'Sofa' } },
      { match: { all: 'sofa' } },
      { term: { paid: true } },
      { term: { seen_at: '05.02.2024' } },
    ]
    expect(await Promise.all(queries.map((query) => found(search, db, query)))).toEqual(['1', '1', '1', '1'])

    const city = { fields: { cased: { type: 'text', analyzer: 'cased' } } }
    const edited = {
      ...rule,
      mapping: { properties: { ...properties, city } },
      settings: { analysis, index: { max_result_window: 30_000 } },
    }
    await replication.edit({ tables: [edited] })
    await verified(replication)
    expect(await found(search, db, { term: { 'city.cased': 'Lyon' } })).toBe('1')
    expect((await described(db)).settings['index.max_result_window']).toBe('30000')

    await replication.edit({
      tables: [{ ...edited, mapping: { properties: { ...properties, city: { analyzer: 'cased' } } } }],
    })
    await expect
      .poll(() => replication.run!.status().concerns[0]?.message)
      .toMatch(/city: Its analyzer is not set/)
  })

  it('follows an index template, by name and by pattern, but for what the task says itself', async () => {
    const { db, replicate } = await openSite(sql, search, TABLE)
    const name = {
      type: 'text',
      analyzer: 'cased',
      search_analyzer: 'keyword',
      copy_to: 'all',
      fields: { raw: { type: 'keyword' } },
    }
    const mapping = {
      dynamic_templates: [{ times: { match: '*_at', mapping: { type: 'date', format: 'yyyy/MM/dd HH:mm' } } }],
      properties: { name, all: { type: 'text' }, city: { type: 'text', analyzer: 'cased' }, id: { type: 'short' } },
    }
    const contents = { settings: { analysis }, mappings: type ? { [type]: mapping } : mapping }
    const path = `${type ? '_template' : '_index_template'}/${db}`
    const patterns = search.name === 'es5' ? { template: `${db}-*` } : { index_patterns: [`${db}-*`] }
    await search.request('PUT', path, { ...patterns, ...(type ? contents : { template: contents }) })
    onTestFinished(async () => void (await search.request('DELETE', path)))

    const replication = replicate({ tables: [{ from: `${db}.t`, to: db, fields: { city: { analyzer: 'standard' } } }] })
    await verified(replication)
    await replication.stop()
    expect((await replication.clean()).read).toBe(0)
    expect((await described(db)).mapping).toMatchObject({
      properties: { name: { ...name, copy_to: ['all'] }, id: { type: 'short' }, paid: { type: 'long' } },
    })
    const queries = [
      { match: { name: 'Sofa' } },
      { match: { all: 'red' } },
      { match: { city: 'LYON' } },
      { term: { seen_at: '2024/02/05 10:00' } },
    ]
    expect(await Promise.all(queries.map((query) => found(search, db, query)))).toEqual(['1', '1', '1', '1'])
  })

  it('has the server judge types, analyzers, mappings and settings beforehand, and leaves nothing behind', async () => {
    const { db, planned } = await openSite(sql, search, TABLE)
    const rules: Record<string, Rule> = {
      analyzer: { fields: { name: { analyzer: 'englsh' } } },
      type: { fields: { name: { type: 'txet' } } },
      parameter: { mapping: { properties: { name: { serch_analyzer: 'simple' } } } },
      setting: { settings: { index: { max_ngram_dif: 5 } } },
      losable: { settings: { index: { translog: { durability: 'async' } } } },
      good: { fields: { name: { analyzer: 'cased' } }, settings: { analysis, index: { max_result_window: 5 } } },
    }
    const tables = Object.entries(rules).map(([name, rule]) => ({ from: `${db}.t`, to: `${db}_${name}`, ...rule }))
    const findings = await planned({ tables }, ({ indices }, { target }) =>
      target.check(
        indices.map(({ spec }) => spec),
        0,
      ),
    )
    const errors = findings.filter(({ level }) => level === 'error')
    expect(
      Object.fromEntries(errors.map(({ subject, title }: Finding) => [subject.slice(db.length + 1), title])),
    ).toEqual({
      analyzer: expect.stringContaining('englsh'),
      type: expect.stringContaining('txet'),
      parameter: expect.stringContaining('serch_analyzer'),
      setting: expect.stringContaining('max_ngram_dif'),
      losable: expect.stringContaining('async'),
    })
    expect(await search.request('GET', `${db}*/_alias`)).toEqual({})
  })
}
