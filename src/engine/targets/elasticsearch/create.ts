import { changedMeanwhile } from '../entry'
import { generationName } from '../generation-name'
import type { IndexSpec } from '../target'
import type { FoundIndex } from './catalog'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import type { Dialect } from './dialect'
import { Refusal } from './failures'
import { analysisDigest, definitionOf } from './mapping'
import type { Mark } from './property'

const ALREADY_EXISTS = ['resource_already_exists_exception', 'index_already_exists_exception']

type Aliases = FoundIndex['aliases']

/** The request body that creates an index. */
export function creationOf(index: IndexSpec, dialect: Dialect, aliases?: Aliases, mark: Mark = {}): object {
  const { settings, mappings } = definitionOf(index, dialect)
  const marked = { _meta: { millrace: { ...mark, mapped: analysisDigest(index.settings) } }, ...mappings }
  return { aliases, settings, mappings: dialect.typeName ? { [dialect.typeName]: marked } : marked }
}

/** The name that the index is first created under. */
export function concreteNameOf(cluster: Cluster, { name, generation }: IndexSpec): string {
  return cluster.spec.plainIndex && generation === undefined ? name : generationName(name, generation ?? 1)
}

/** Gives false if there is an index of that name. */
export function createIndex(
  cluster: Cluster,
  spec: IndexSpec,
  name: string,
  mark: Mark,
  aliases?: Aliases,
): Promise<boolean> {
  return cluster.withMapping(spec, async (dialect) => {
    const body = creationOf(spec, dialect, aliases, mark)
    try {
      await cluster.client.bytes({
        method: 'PUT',
        path: pathOf(name),
        body,
        what: `to create ${name}`,
        invalid: 'mapping-conflict',
      })
      return true
    } catch (error) {
      if (error instanceof Refusal && ALREADY_EXISTS.includes(error.detail.type ?? '')) return false
      throw error instanceof Refusal ? explain(error, name) : error
    }
  })
}

function explain(error: Refusal, name: string): Error {
  if (error.detail.type === 'invalid_alias_name_exception') return changedMeanwhile(name)
  if (error.code !== 'mapping-conflict') return error
  const remedy = "Correct the fields' types and analyzers, or the index settings."
  return new Refusal(error.status, error.detail, { code: error.code, message: error.message, remedy })
}
