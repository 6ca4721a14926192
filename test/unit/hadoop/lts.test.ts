import { expect, it } from 'vitest'
import type { Rule } from '../../../src/engine/model/task'
import { checkTask } from '../../../src/engine/task/check'
import { fromLtsJob, isLtsJob, ltsTargetKind } from '../../../src/engine/task/lts'
import { hbaseJob, job } from './lts-jobs'

const source = { kind: 'mysql', host: 'db', user: 'u' } as const
const ruleOf = (text: string, kind = ltsTargetKind(text)): Rule =>
  checkTask(fromLtsJob(text, { source, target: { kind, url: 'http://gateway' } })).tables[0]!
const rowkey = { value: 'id' }

it('imports an HBase job, comments and trailing comma included', () => {
  const text = hbaseJob('rds.test', 't1')
  expect(isLtsJob(text)).toBe(true)
  expect(fromLtsJob(text, { source, target: { kind: 'hbase', url: 'http://gateway' } })).toMatchObject({
    name: 'lts-t1',
    mode: 'load',
  })
  expect(ruleOf(text)).toEqual({
    querySql: [expect.stringContaining('id < 8'), expect.stringContaining('id >= 8')],
    to: 'default:t1',
    id: "{{ concat('idg', id) }}",
    family: 'f1',
    fields: { 'f1:col1': { value: '{{ concat(title, id) }}' }, content: { name: 'f1:col2', type: 'string' } },
  })
})

it('copies only the listed columns when none ends in :*, and one of them twice if asked', () => {
  const columns = [{ name: 'f:a' }, { name: 'g:again', value: 'a', type: 'long' }]
  expect(ruleOf(job({ tableName: 't', rowkey, columns }))).toMatchObject({
    id: 'id',
    include: ['a'],
    fields: { a: { name: 'f:a' }, 'g:again': { value: 'a', type: 'long' } },
  })
})

it("imports a Phoenix job's key, renames and types", () => {
  const columns = [
    { name: 'k', value: 'id', isPk: true },
    { name: 'n', isPk: true, type: 'long' },
    { name: 'title', value: 'title' },
  ]
  expect(ruleOf(job({ tableName: 'dtstest', columns }))).toEqual({
    querySql: ['select * from db.t'],
    to: 'dtstest',
    key: ['id', 'n'],
    include: ['id', 'n', 'title'],
    fields: { id: { name: 'k' }, n: { type: 'BIGINT' } },
  })
})

it.for([
  ['{ "reader": {, "writer": {', /not valid JSON.*1:14/],
  ['{ "reader": {}, "writer": {} }', /reader\.querySql/],
  [job({ tableName: 't', columns: [{ name: 'f:a' }] }), /no writer\.rowkey/],
  [job({ tableName: 't', rowkey, columns: [{ name: 'a' }] }), /names no family/],
  [job({ tableName: 't', rowkey, columns: [{ name: 'f:*' }, { name: 'g:*' }] }), /only one/],
  [job({ tableName: 't', rowkey, columns: [{ name: 'f:a' }, { name: 'f:a' }] }), /twice/],
  [job({ tableName: 't', columns: [{ name: 'a', ispk: true }] }), /ispk/],
  [job({ tableName: 't', columns: [{ name: 'a' }] }), /isPk/],
] as const)('explains what is wrong with %s', ([text, message]) => {
  expect(isLtsJob(text)).toBe(true)
  expect(() => ruleOf(text)).toThrow(message)
})

it('refuses the wrong kind of target, and takes no task file for a job', () => {
  expect(() => ruleOf(hbaseJob('a.b', 't'), 'phoenix')).toThrow('writes to HBase')
  expect(isLtsJob('version: 1\ntables: [{ from: blog.reader, to: writer }]')).toBe(false)
})
