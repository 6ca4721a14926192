import { StatefulSet } from 'kubernetes-models/apps/v1/StatefulSet'
import { Job } from 'kubernetes-models/batch/v1/Job'
import { ConfigMap } from 'kubernetes-models/v1/ConfigMap'
import { expect, it } from 'vitest'
import { parseAllDocuments } from 'yaml'
import type { Task } from '../../../src/engine/model/task'
import { manifests } from '../../../src/engine/scale-out/manifests'
import type { SlicePlan } from '../../../src/engine/scale-out/slice-plan'
import { portable } from '../../../src/engine/task/export'

const MODELS: Record<string, new (data: never) => { validate(): void }> = { ConfigMap, Job, StatefulSet }

const task: Task = {
  version: 1,
  name: 'Shop: a rather long name, with $(signs) in it',
  sources: { main: { kind: 'mysql', host: 'db', user: 'repl', password: 'hunter2', tls: { key: '/home/me/key.pem' } } },
  target: { kind: 'elasticsearch', url: 'https://search:9200', apiKey: '${SEARCH_KEY}' },
  tables: [{ from: 'shop.*' }],
}
const plan: SlicePlan = {
  format: 1,
  task: task.name,
  run: '0123abcd-0000',
  version: 1,
  slices: 4,
  feeds: [],
  handOver: 'x',
}
const textOf = (mode: Task['mode']): string => manifests(portable({ ...task, mode }, undefined), plan, 'millrace:1')

it.each([
  ['both', ['ConfigMap', 'Job', 'StatefulSet', 'Job']],
  ['load', ['ConfigMap', 'Job', 'Job', 'Job']],
] as const)("passes Kubernetes' schema in mode %s", (mode, kinds) => {
  const documents = parseAllDocuments(textOf(mode)).map((document) => document.toJS())
  expect(documents.map(({ kind }) => kind)).toEqual(kinds)
  for (const document of documents) {
    new MODELS[document.kind]!(document as never).validate()
    expect(document.metadata.name).toMatch(/^[a-z][a-z0-9-]{0,57}[a-z0-9]$/)
  }
  expect(documents[1].spec).toMatchObject({ completionMode: 'Indexed', completions: 4 })
  expect(() => new Job({ ...documents[1], spec: { ...documents[1].spec, completions: 'four' } }).validate()).toThrow()
})

it('passes secrets and files by reference', () => {
  const text = textOf('both')
  expect(text).not.toMatch(/hunter2|\/home\/me/)
  const { env } = parseAllDocuments(text)[1]!.toJS().spec.template.spec.containers[0]
  expect(env).toMatchObject([
    { valueFrom: { secretKeyRef: { key: expect.stringMatching(/_MAIN_PASSWORD$/) } } },
    { name: 'SEARCH_KEY', valueFrom: { secretKeyRef: { key: 'SEARCH_KEY' } } },
    { value: expect.stringMatching(/^\/run\/millrace\/\w+_TLS_KEY$/) },
  ])
})

it('refuses a plan that no ConfigMap holds', () => {
  expect(() => manifests(task, { ...plan, handOver: 'x'.repeat(2 ** 20) }, 'millrace:1')).toThrow(/ConfigMap/)
})
