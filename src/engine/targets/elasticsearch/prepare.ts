import { MillraceError } from '../../errors'
import { generationName } from '../generation-name'
import type { IndexSpec } from '../target'
import { addressOf, findEmpty, findIndex, type FoundIndex, refuseName } from './catalog'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import { SearchIndex } from './destination'
import type { Dialect } from './dialect'
import { extend, putMapping } from './extend'
import { Refusal } from './failures'
import { changeAliases, SearchGenerations } from './generations'
import { analysisDigest, definitionOf } from './mapping'
import { deleteDocuments, entryInto, holdsOnlyOurWrites, isGuessed, occupied } from './occupancy'

const ALREADY_EXISTS = ['resource_already_exists_exception', 'index_already_exists_exception']

/** The request body that creates an index. */
export function creationOf(cluster: Cluster, index: IndexSpec, dialect: Dialect, alias: boolean): object {
  const { settings, mappings } = definitionOf(index, dialect)
  const marked = { _meta: { millrace: { owner: cluster.task, mapped: analysisDigest(index.settings) } }, ...mappings }
  return {
    ...(alias && { aliases: { [index.name]: {} } }),
    settings,
    mappings: dialect.typeName ? { [dialect.typeName]: marked } : marked,
  }
}

/** The name that the index is first created under. */
export function concreteNameOf(cluster: Cluster, { name, generation }: IndexSpec): string {
  return cluster.spec.plainIndex && generation === undefined ? name : generationName(name, generation ?? 1)
}

export async function attach(cluster: Cluster, spec: IndexSpec, empty?: boolean): Promise<SearchIndex | undefined> {
  const address = addressOf(spec)
  const found = await findIndex(cluster, address)
  if (!found) return undefined
  empty ??= (await findEmpty(cluster, new Map([[address, found]]))).has(address)
  return new SearchIndex(cluster, spec, found, empty, await cluster.dialect())
}

export async function prepare(cluster: Cluster, spec: IndexSpec): Promise<SearchIndex> {
  const illegal = refuseName(spec.name)
  if (illegal) throw new MillraceError('bad-task', `${spec.name}: ${illegal}`)
  const index = await attach(cluster, spec)
  if (!index) return create(cluster, spec)
  const { found } = index
  if (found.unfit) throw occupied(index.address, found)

  const stray = await holdsOnlyOurWrites(cluster, index)
  const entry = stray && isGuessed(found) ? 'recreate' : entryInto(cluster, found, index.empty || stray)
  if (entry === 'refuse') throw occupied(index.address, found)
  if (entry === 'recreate') return create(cluster, spec, found)

  let { mark } = found
  let changed = await extend(cluster, index, spec)
  if (entry === 'keep') mark = { ...mark, guests: [...(mark.guests ?? []), cluster.task] }
  if (entry === 'empty') {
    await deleteDocuments(cluster, index)
    mark = { mapped: mark.mapped, owner: cluster.task, emptied: Date.now() }
  }
  // The mark comes last: after a crash, the choice is applied again.
  if (mark !== found.mark) changed = await putMapping(cluster, found, { mark })
  return changed ? reopen(cluster, spec, index.empty || entry === 'empty') : index
}

async function reopen(cluster: Cluster, spec: IndexSpec, empty: boolean): Promise<SearchIndex> {
  const index = await attach(cluster, spec, empty)
  if (index) return index
  throw new MillraceError('forbidden', `The index ${addressOf(spec)} exists, but this user cannot see it.`, {
    remedy: `Grant manage, read and write on ${spec.name} and ${spec.name}-*.`,
  })
}

async function create(cluster: Cluster, spec: IndexSpec, replaced?: FoundIndex): Promise<SearchIndex> {
  const put = (name: string, alias: boolean): Promise<boolean> =>
    cluster.withMapping(spec, async (dialect) => {
      const body = creationOf(cluster, spec, dialect, alias)
      const call = {
        method: 'PUT',
        path: pathOf(name),
        body,
        what: `to create ${name}`,
        invalid: 'mapping-conflict',
      } as const
      try {
        await cluster.client.bytes(call)
        return true
      } catch (error) {
        if (error instanceof Refusal && ALREADY_EXISTS.includes(error.detail.type ?? '')) return false
        throw error instanceof Refusal ? explainCreation(error, name) : error
      }
    })

  const first = concreteNameOf(cluster, spec)
  if (first === addressOf(spec)) {
    if (replaced) await cluster.drop(replaced.concrete)
    // The alias went with a live generation that was deleted.
    const alias = first !== spec.name && !(await findIndex(cluster, spec.name))
    if (!(await put(first, alias))) throw appeared(first)
    return reopen(cluster, spec, true)
  }

  let name = first
  if (!(await put(name, !replaced))) {
    const generations = await new SearchGenerations(cluster).list(spec.name)
    if (!replaced && generations.some(({ live }) => live)) throw appeared(spec.name)
    name = generationName(spec.name, (generations.at(-1)?.generation ?? 1) + 1)
    if (!(await put(name, !replaced))) throw appeared(name)
  }
  // The old index goes only once the new one stands, and in one step with the alias.
  if (replaced) {
    const actions = [{ remove_index: { index: replaced.concrete } }, { add: { index: name, alias: spec.name } }]
    await changeAliases(cluster, spec.name, actions)
  }
  return reopen(cluster, spec, true)
}

const appeared = (name: string): MillraceError =>
  new MillraceError('target-busy', `The index ${name} appeared while it was being created.`)

function explainCreation(error: Refusal, name: string): Error {
  if (error.detail.type === 'invalid_alias_name_exception') return appeared(name)
  if (error.code !== 'mapping-conflict') return error
  const remedy = "Correct the fields' types and analyzers, or the index settings."
  return new Refusal(error.status, error.detail, { code: error.code, message: error.message, remedy })
}
