import { isDeepStrictEqual } from 'node:util'
import { MillraceError } from '../../errors'
import { generationName, ORIGINAL } from '../../model/generation-name'
import type { PrepareRequest, IndexRequest } from '../../model/target'
import { changedMeanwhile, requireFound } from '../entry'
import {
  addressOf,
  claimsOf,
  findEmpty,
  findIndex,
  findIndices,
  type FoundIndex,
  generationOf,
  identityOf,
  refuseName,
} from './catalog'
import type { Cluster } from './cluster'
import { concreteNameOf, createIndex, predecessorOf } from './create'
import { indexGone, SearchIndex } from './destination'
import { extend, extendAround, type Extension, putMapping } from './extend'
import { changeAliases, SearchGenerations, withholdAliases } from './generations'
import { deleteDocuments, holdsOnlyOurWrites, isGuessed, unfitIndex } from './occupancy'

export async function attach(cluster: Cluster, spec: IndexRequest, empty?: boolean): Promise<SearchIndex | undefined> {
  const address = addressOf(spec)
  const found = await findIndex(cluster, address)
  if (!found) return undefined
  empty ??= (await findEmpty(cluster, new Map([[address, found]]))).has(address)
  return new SearchIndex(cluster, spec, found, empty, await cluster.dialect())
}

export async function prepare(cluster: Cluster, spec: IndexRequest, entry: PrepareRequest): Promise<SearchIndex> {
  const illegal = refuseName(spec.name)
  if (illegal) throw new MillraceError('bad-task', `${spec.name}: ${illegal}`)
  const index = await attach(cluster, spec)
  if (index?.found.unfit) throw unfitIndex(index.address, index.found)
  requireFound(addressOf(spec), index?.identity, entry)
  if (!index) return create(cluster, spec, entry)

  const { found, address } = index
  const stray = isGuessed(found) && (await holdsOnlyOurWrites(cluster, address, found))
  if (!stray && entry.destroy !== 'recreate') return enter(cluster, spec, index, entry)
  // Without an alias of its own there is nothing to swap.
  if (concreteNameOf(cluster, spec) === address) {
    await cluster.drop(found.concrete)
    return create(cluster, spec, entry, found.aliases)
  }
  const next = await createBeside(cluster, spec, found, entry)
  if (!stray) return next
  await next.replacement!.swap()
  return reopen(cluster, spec, true)
}

/** Takes an index into use as it is, or emptied. */
async function enter(
  cluster: Cluster,
  spec: IndexRequest,
  index: SearchIndex,
  entry: PrepareRequest,
): Promise<SearchIndex> {
  const { found } = index
  const { owner, guests, ...mark } = { ...found.mark, claims: entry.claims }
  const extension: Extension = entry.resumes
    ? await extendAround(cluster, index, spec)
    : { changed: await extend(cluster, index, spec) }
  let { changed } = extension
  if (entry.destroy === 'empty') {
    await deleteDocuments(cluster, index)
    mark.emptied = Date.now()
  }
  // The mark comes last: after a crash, the choice is applied again.
  const recorded = isDeepStrictEqual(JSON.parse(JSON.stringify(mark)), found.mark)
  if (!recorded) changed = await putMapping(cluster, found, { mark })
  const entered = changed ? await reopen(cluster, spec, index.empty || entry.destroy === 'empty') : index
  return Object.assign(entered, { conflict: extension.conflict })
}

async function reopen(cluster: Cluster, spec: IndexRequest, empty?: boolean): Promise<SearchIndex> {
  const index = await attach(cluster, spec, empty)
  if (index) return index
  throw new MillraceError('forbidden', `The index ${addressOf(spec)} exists, but this user cannot see it.`, {
    remedy: `Grant manage, read and write on ${spec.name} and ${spec.name}-*.`,
  })
}

async function create(
  cluster: Cluster,
  spec: IndexRequest,
  { claims }: PrepareRequest,
  aliases: FoundIndex['aliases'] = {},
): Promise<SearchIndex> {
  const first = concreteNameOf(cluster, spec)
  const fixed = first === addressOf(spec)
  const live = await predecessorOf(cluster, spec)
  if (live && spec.generation === ORIGINAL && generationOf(spec.name, live.concrete) === undefined) {
    // The index is still there, and only its number was taken away.
    await new SearchGenerations(cluster).number(spec.name)
    throw changedMeanwhile(first)
  }
  // The alias went with a live generation that was deleted.
  const named = !fixed || (first !== spec.name && !live && !(await findIndex(cluster, spec.name)))
  const { [first]: _itself, ...others } = aliases
  const put = (name: string): Promise<boolean> =>
    createIndex(cluster, spec, name, { claims }, named ? { [spec.name]: {}, ...others } : others, live)

  if (!(await put(first))) {
    const generations = fixed ? [] : await new SearchGenerations(cluster).list(spec.name)
    const next = generationName(spec.name, (generations.at(-1)?.generation ?? 1) + 1)
    if (fixed || generations.some(({ live }) => live) || !(await put(next))) throw changedMeanwhile(addressOf(spec))
  }
  if (live) await withholdAliases(cluster, first, live)
  return reopen(cluster, spec, true)
}

/** The index to take the place of `old`, which readers keep until the swap. After a restart it is found again. */
async function createBeside(
  cluster: Cluster,
  spec: IndexRequest,
  old: FoundIndex,
  entry: PrepareRequest,
): Promise<SearchIndex> {
  const replaces = identityOf(old)
  const numbers = (await new SearchGenerations(cluster).list(spec.name)).map(({ generation }) => generation)
  const others = await findIndices(
    cluster,
    numbers.map((number) => generationName(spec.name, number)),
  )
  const begun = numbers.find((number) => {
    const found = others.get(generationName(spec.name, number))
    return found?.mark.replaces === replaces && claimsOf(found).some(({ task }) => task === spec.taskId)
  })
  const generation = begun ?? (numbers.at(-1) ?? 0) + 1
  const [beside, name] = [{ ...spec, generation }, generationName(spec.name, generation)]
  if (!begun && !(await createIndex(cluster, spec, name, { claims: entry.claims, replaces })))
    throw changedMeanwhile(name)

  const index = await enter(cluster, beside, await reopen(cluster, beside, begun ? undefined : true), entry)
  const swap = async (): Promise<void> => {
    const live = await findIndex(cluster, spec.name)
    if (live?.concrete === name) return
    if (!live || live.unfit || identityOf(live) !== replaces) throw indexGone(spec.name)
    // An alias keeps its filter and its routing.
    const aliases = Object.entries({ [spec.name]: {}, ...live.aliases })
    const added = aliases.map(([alias, options]) => ({ add: { ...options, index: name, alias } }))
    await changeAliases(cluster, spec.name, [{ remove_index: { index: live.concrete } }, ...added])
  }
  return Object.assign(index, { replacement: { generation, swap } })
}
