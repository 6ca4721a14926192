import { afterAll } from 'vitest'
import type { Column } from '../../../src/engine/model/table'
import type { Destination, FieldSpec, IndexSpec, ScanOptions, WriteFailure } from '../../../src/engine/model/target'
import { connector } from '../../../src/engine/targets/elasticsearch'
import type { SearchSpec } from '../../../src/engine/targets/elasticsearch/client'
import { type SearchServer, uniqueName } from '../../rig'
import { admitted, type TestTarget as Target } from '../admitted'

export function field(name: string, column: Partial<Column> = {}, rest: Partial<FieldSpec> = {}): FieldSpec {
  const kind = column.kind ?? 'integer'
  return {
    name,
    column: { name, kind, sqlType: kind, nullable: true, bits: 32, ...column },
    options: {},
    inputs: [],
    ...rest,
  }
}

export function indexSpec(name: string, fields = [field('n')], rest: Partial<IndexSpec> = {}): IndexSpec {
  return { name, fields, open: false, settings: { shards: 1, replicas: 0 }, ...rest }
}

let version = Date.now() * 1000

/** Writes at a version above all before. A null body deletes. */
export function put(
  target: Target,
  destination: Destination,
  bodies: Record<string, string | null>,
): Promise<WriteFailure[]> {
  return target.write(
    Object.entries(bodies).map(([id, body]) => ({ destination, id, body })),
    ++version,
  )
}

export async function contents(destination: Destination, options?: ScanOptions): Promise<Record<string, string>> {
  await destination.refresh()
  const found: [string, string][] = []
  for await (const page of destination.scan(options))
    found.push(...page.map(({ id, body }): [string, string] => [id, body]))
  const byId = Object.fromEntries(found)
  if (Object.keys(byId).length !== found.length) throw new Error('The scan gave a document twice.')
  return byId
}

export interface Workbench {
  /** A new name, whose indices are dropped after the suite. */
  name(): string
  open(options?: Partial<SearchSpec>, task?: string): Target
  /** An index made by somebody else, with one document for each body. */
  plant(name: string, mapping: object, bodies?: object[], settings?: object): Promise<void>
}

export function workbench(search: SearchServer): Workbench {
  const prefix = uniqueName('es')
  const targets: Target[] = []
  const type = ['es5', 'es6'].includes(search.name) ? 'theirs' : undefined
  let count = 0
  afterAll(async () => {
    await Promise.all(targets.map((target) => target.close()))
    await search.dropIndices(prefix)
  })
  return {
    name: () => `${prefix}_${++count}x`,
    open(options, task = 'shop') {
      const spec = { ...search.spec, leaseIndex: `${prefix}_runs`, ...options }
      targets.push(admitted(connector.open(spec, task), spec, task))
      return targets.at(-1)!
    },
    async plant(name, mapping, bodies = [], settings) {
      const mappings = type ? { [type]: mapping } : mapping
      await search.request('PUT', name, {
        settings: { number_of_shards: 1, number_of_replicas: 0, ...settings },
        mappings,
      })
      for (const [at, body] of bodies.entries()) await search.request('PUT', `${name}/${type ?? '_doc'}/t${at}`, body)
    },
  }
}
