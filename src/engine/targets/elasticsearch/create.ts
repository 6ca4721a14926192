import { generationName } from '../../model/generation-name'
import type { FieldSpec, IndexRequest, IndexSpec } from '../../model/target'
import { changedMeanwhile } from '../entry'
import { successorOf } from './carry-over'
import { findIndex, type FoundIndex } from './catalog'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import type { SearchDialect } from './dialect'
import { extend } from './extend'
import { Refusal } from './failures'
import { analysisDigest, definitionOf, type IndexDefinition } from './mapping'
import type { Mapping, IndexMetadata } from './property'
import type { Base } from './proposal'
import { baseOf, templatesFor } from './templates'

const ALREADY_EXISTS = ['resource_already_exists_exception', 'index_already_exists_exception']

type Aliases = FoundIndex['aliases']

function requestOf(
  index: IndexSpec,
  dialect: SearchDialect,
  { settings, mappings }: IndexDefinition,
  aliases?: Aliases,
  mark: IndexMetadata = {},
  made = true,
): object {
  const { _meta, ...rest } = mappings
  const mapped = made ? analysisDigest(index.settings) : undefined
  const marked = { ...rest, _meta: { ..._meta, millrace: { ...mark, mapped } } }
  return { mappings: dialect.typeName ? { [dialect.typeName]: marked } : marked, settings, aliases }
}

/** The request body that creates an index. */
export function creationOf(
  index: IndexSpec,
  dialect: SearchDialect,
  base?: Base,
  aliases?: Aliases,
  mark?: IndexMetadata,
): object {
  return requestOf(index, dialect, definitionOf(index, dialect, base), aliases, mark)
}

/** What the server's templates give the index when it is created. */
export async function templateBaseOf(cluster: Cluster, index: IndexSpec): Promise<Base | undefined> {
  return baseOf(await templatesFor(cluster, concreteNameOf(cluster, index)))
}

const hasOwnMapping = ({
  options: { name: _name, value: _value, ...options },
  nested,
  children = [],
}: FieldSpec): boolean => Object.keys(options).length > 0 || nested === true || children.some(hasOwnMapping)

/** Without the fields that the task says nothing of, so that templates which cannot be read still have their say. */
function bare(index: IndexSpec, { settings, mappings }: IndexDefinition): IndexDefinition {
  const named = (index.mapping as Mapping | undefined)?.properties ?? {}
  const left = index.fields.filter((field) => !hasOwnMapping(field) && !Object.hasOwn(named, field.name))
  // A sort order can only be given to fields that the index starts with.
  if ('index.sort.field' in settings) return { settings, mappings }
  const properties = Object.entries(mappings.properties ?? {}).filter(
    ([name]) => !left.some((field) => field.name === name),
  )
  const _meta = { ...mappings._meta, millrace_fields: { ...mappings._meta?.millrace_fields, given: ['*'] } }
  return { settings, mappings: { ...mappings, _meta, properties: Object.fromEntries(properties) } }
}

/** The name that the index is first created under. */
export function concreteNameOf(cluster: Cluster, { name, generation }: IndexSpec): string {
  return cluster.spec.plainIndex && generation === undefined ? name : generationName(name, generation ?? 1)
}

/** The live index that a new generation is to be like. */
export async function predecessorOf(cluster: Cluster, spec: IndexSpec): Promise<FoundIndex | undefined> {
  const live = spec.generation === undefined ? undefined : await findIndex(cluster, spec.name)
  return live?.unfit ? undefined : live
}

/** Gives false if there is an index of that name. */
export async function createIndex(
  cluster: Cluster,
  spec: IndexRequest,
  name: string,
  mark: IndexMetadata,
  aliases?: Aliases,
  live?: FoundIndex,
): Promise<boolean> {
  const templates = await templatesFor(cluster, name)
  const base = await baseOf(templates)
  const created = await cluster.withMapping(spec, async (dialect) => {
    const definition = live ? successorOf(spec, dialect, live, base) : definitionOf(spec, dialect, base)
    // The successor of an index that the user mapped is the user's mapping too.
    const made = !live || live.mark.mapped !== undefined
    const body = requestOf(spec, dialect, templates || live ? definition : bare(spec, definition), aliases, mark, made)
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
  const found = created && !templates && !live && (await findIndex(cluster, name))
  if (found) await extend(cluster, { found, address: name }, spec)
  return created
}

function explain(error: Refusal, name: string): Error {
  if (error.detail.type === 'invalid_alias_name_exception') return changedMeanwhile(name)
  if (error.code !== 'mapping-conflict') return error
  const remedy = "Correct the fields' types and analyzers, or the index settings."
  return new Refusal(error.status, error.detail, { code: error.code, message: error.message, remedy })
}
