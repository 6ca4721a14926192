import { MillraceError } from '../../errors'
import { generationName, ORIGINAL } from '../../model/generation-name'
import type { Generations, IndexRequest, LiveIndex, GenerationPreview } from '../../model/target'
import { successorOf } from './carry-over'
import { claimsOf, findIndex, type FoundIndex, generationOf } from './catalog'
import { pathOf } from './client'
import type { Cluster } from './cluster'
import { templateBaseOf } from './create'
import { differencesOf } from './differences'
import { compare } from './mapping'
import { isGuessed, unfitIndex } from './occupancy'

export function changeAliases(cluster: Cluster, name: string, actions: object[]): Promise<Buffer> {
  const what = `to move the alias ${name}`
  return cluster.client.bytes({ method: 'POST', path: '/_aliases', body: { actions }, what, invalid: 'index-occupied' })
}

/** The aliases that readers know the index by. */
function readersAliases(name: string, { aliases }: FoundIndex): [alias: string, options: object][] {
  return Object.entries(aliases).filter(([alias]) => alias !== generationName(name, ORIGINAL))
}

/** An alias keeps its filter and its routing. */
const addTo = (index: string, aliases: [string, object][]): object[] =>
  aliases.map(([alias, options]) => ({ add: { ...options, index, alias } }))

const removeFrom = (index: string, aliases: string[]): object[] =>
  aliases.map((alias) => ({ remove: { index, alias } }))

export class SearchGenerations implements Generations {
  constructor(private readonly cluster: Cluster) {}

  async list(name: string): Promise<{ generation: number; live: boolean }[]> {
    const call = { method: 'GET', path: `${pathOf(name)}-*/_alias`, what: `to list the versions of ${name}` } as const
    const reply = await this.cluster.client.json<Record<string, { aliases?: object }>>(call)
    return Object.entries(reply)
      .flatMap(([concrete, { aliases = {} }]) => {
        const original = Object.hasOwn(aliases, generationName(name, ORIGINAL))
        const generation = original ? ORIGINAL : generationOf(name, concrete)
        return generation === undefined ? [] : [{ generation, live: concrete === name || Object.hasOwn(aliases, name) }]
      })
      .sort((a, b) => a.generation - b.generation)
  }

  async serving(name: string): Promise<LiveIndex> {
    const { concrete } = await this.live(name)
    return { concrete, generation: generationOf(name, concrete) ?? ORIGINAL }
  }

  async preview(spec: IndexRequest): Promise<GenerationPreview> {
    const { cluster } = this
    const [live, dialect] = await Promise.all([this.live(spec.name), cluster.dialectFor(spec)])
    const templates = await templateBaseOf(cluster, spec)
    const [plain, renewed] = [false, true].map((newMapping) =>
      successorOf({ ...spec, newMapping }, dialect, live, templates),
    )
    const next = spec.newMapping ? renewed! : plain!
    const sharded = [live.settings, next.settings].some((settings) => Number(settings['index.number_of_shards']) > 1)
    // During a rebuild the task writes past the alias, so a document would land on another shard.
    if (sharded && 'index_routing' in (live.aliases[spec.name] ?? {})) {
      throw new MillraceError('unsupported', `The alias ${spec.name} routes writes, so it cannot be rebuilt.`, {
        remedy: 'Point the task at an alias without index_routing, or have it recreate the index.',
      })
    }
    const _meta = { ...plain!.mappings._meta, millrace: live.mark }
    const stale = compare(spec, dialect, { ...plain!.mappings, _meta }).fields
    return {
      differences: differencesOf(live, next),
      aliases: readersAliases(spec.name, live).map(([alias]) => alias),
      renewable: differencesOf({ ...live, mapping: plain!.mappings }, renewed!).some(({ kind }) => kind === 'field'),
      outdated: stale.flatMap(({ path, outdated }) => (outdated ? path : [])),
    }
  }

  async number(name: string): Promise<void> {
    const { concrete } = await this.live(name)
    if (generationOf(name, concrete) !== undefined) return
    await changeAliases(this.cluster, name, addTo(concrete, [[generationName(name, ORIGINAL), {}]]))
  }

  async swap(name: string, generation: number): Promise<void> {
    const address = generationName(name, generation)
    const [next, live] = await Promise.all([findIndex(this.cluster, address), findIndex(this.cluster, name)])
    if (!next) throw new MillraceError('not-found', `There is no index ${address}.`)
    if (live?.unfit) throw unfitIndex(name, live)
    if (live?.concrete === next.concrete) return
    const moving = live ? readersAliases(name, live) : []
    const names = moving.map(([alias]) => alias)
    // No alias can have the name of an index.
    const leave =
      live?.concrete === name ? [{ remove_index: { index: name } }] : live ? removeFrom(live.concrete, names) : []
    const arrive = addTo(next.concrete, names.includes(name) ? moving : [[name, {}], ...moving])
    await changeAliases(this.cluster, name, [...leave, ...arrive])
  }

  async drop(name: string, generation: number, taskId: string): Promise<void> {
    const address = generationName(name, generation)
    const [found, live] = await Promise.all([findIndex(this.cluster, address), findIndex(this.cluster, name)])
    if (!found) return
    if (found.concrete === name || Object.hasOwn(found.aliases, name)) {
      throw new MillraceError('bad-request', `${found.concrete} is the index that ${name} points at.`, {
        remedy: 'Swap to another version first.',
      })
    }
    // A late write to an original that the swap has deleted makes the server create an index.
    const stray = generation === ORIGINAL && found.concrete === address && isGuessed(found)
    if (!stray && !claimsOf(found).some(({ task, owns }) => task === taskId && owns)) {
      throw new MillraceError('bad-request', `${found.concrete} does not belong to this task alone.`, {
        remedy: 'Delete it yourself if you no longer need it.',
      })
    }
    const left = readersAliases(name, found).filter(([alias]) => !Object.hasOwn(live?.aliases ?? {}, alias))
    if (left.length === 0) return this.cluster.drop(found.concrete)
    const heir = (await this.live(name)).concrete
    await changeAliases(this.cluster, name, [...addTo(heir, left), { remove_index: { index: found.concrete } }])
  }

  async unnumber(name: string): Promise<void> {
    const alias = generationName(name, ORIGINAL)
    const found = await findIndex(this.cluster, alias)
    if (found && found.concrete !== alias) await changeAliases(this.cluster, name, removeFrom(found.concrete, [alias]))
  }

  private async live(name: string): Promise<FoundIndex> {
    const live = await findIndex(this.cluster, name)
    if (live?.unfit) throw unfitIndex(name, live)
    if (live) return live
    throw new MillraceError('not-found', `There is no index ${name}.`, { remedy: 'Check the name, or run the task.' })
  }
}

/** A template may give a new index an alias at once, through which readers would see every document twice. */
export async function withholdAliases(cluster: Cluster, index: string, live: FoundIndex): Promise<void> {
  const early = Object.keys((await findIndex(cluster, index))?.aliases ?? {}).filter((alias) =>
    Object.hasOwn(live.aliases, alias),
  )
  if (early.length > 0) await changeAliases(cluster, early[0]!, removeFrom(index, early))
}
