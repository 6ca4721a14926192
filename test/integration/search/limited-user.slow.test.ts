import { expect, it, onTestFinished } from 'vitest'
import { describeWith } from '../../rig'
import { openSite, verified } from '../documents/site'
import { found } from './findable-suite'

describeWith('a user who may not read templates', ['mariadb', 'es9-secure'], (sql, search) => {
  it('gets their fields all the same, and has the mapping judged beforehand', async () => {
    const { db, replicate, planned } = await openSite(
      sql,
      search,
      `CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(40), city VARCHAR(40), j JSON, took TIME);
       INSERT INTO t VALUES (1, 'Red Sofa', 'Lyon', '{"a":"b"}', '10:00:00'), (2, '', '', '{"a":"c"}', NULL), (3, '', '', '7', NULL)`,
    )
    const template = { mappings: { properties: { name: { type: 'text', analyzer: 'keyword' } } } }
    await search.request('PUT', `_index_template/${db}`, { index_patterns: [`${db}-*`], template })
    onTestFinished(async () => void (await search.request('DELETE', `_index_template/${db}`)))
    const indices = [{ names: [db, `${db}-*`, `${db}_runs`], privileges: ['manage', 'read', 'write'] }]
    const { encoded } = await search.request<{ encoded: string }>('POST', '_security/api_key', {
      name: db,
      role_descriptors: { copier: { indices } },
    })
    const target = {
      kind: 'elasticsearch',
      url: search.url,
      tls: search.spec.tls,
      apiKey: encoded,
      leaseIndex: `${db}_runs`,
    } as const

    const refusal = await planned(
      { target, tables: [{ from: `${db}.t`, to: db, fields: { city: { analyzer: 'englsh' } } }] },
      ({ indices: [index] }, ends) => ends.target.validate!(index!.spec, undefined),
    )
    expect(refusal?.message).toContain('englsh')

    const replication = replicate({ target, tables: [{ from: `${db}.t`, to: db }] })
    await verified(replication)
    await replication.stop()
    expect((await replication.clean()).read).toBe(0)
    const queries = [
      { term: { name: 'Red Sofa' } },
      { match: { city: 'lyon' } },
      { term: { 'j.a': 'b' } },
      { term: { j: 7 } },
    ]
    expect(await Promise.all(queries.map((query) => found(search, db, query)))).toEqual(['1', '1', '1', '3'])
  })
})
