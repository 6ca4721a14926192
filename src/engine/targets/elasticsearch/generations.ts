import { MillraceError } from '../../errors'
import { generationName } from '../generation-name'
import type { Generations } from '../target'
import { claimsOf, findIndex, generationOf } from './catalog'
import { pathOf } from './client'
import type { Cluster } from './cluster'

export function changeAliases(cluster: Cluster, name: string, actions: object[]): Promise<Buffer> {
  const what = `to move the alias ${name}`
  return cluster.client.bytes({ method: 'POST', path: '/_aliases', body: { actions }, what, invalid: 'index-occupied' })
}

export class SearchGenerations implements Generations {
  constructor(private readonly cluster: Cluster) {}

  async list(name: string): Promise<{ generation: number; live: boolean }[]> {
    const call = { method: 'GET', path: `${pathOf(name)}-*/_alias`, what: `to list the versions of ${name}` } as const
    const reply = await this.cluster.client.json<Record<string, { aliases?: object }>>(call)
    return Object.entries(reply)
      .flatMap(([concrete, { aliases = {} }]) => {
        const generation = generationOf(name, concrete)
        return generation === undefined ? [] : [{ generation, live: Object.hasOwn(aliases, name) }]
      })
      .sort((a, b) => a.generation - b.generation)
  }

  async swap(name: string, generation: number): Promise<void> {
    const index = generationName(name, generation)
    const [next, live] = await Promise.all([findIndex(this.cluster, index), findIndex(this.cluster, name)])
    if (!next) throw new MillraceError('not-found', `There is no index ${index}.`)
    if (live?.concrete === index) return
    if (live?.concrete === name || live?.unfit) {
      throw new MillraceError(
        'unsupported',
        `${name} ${live.unfit ?? 'is an index, not an alias'}, so it cannot be swapped.`,
        {
          remedy: `Delete ${name}, or have the task recreate it.`,
        },
      )
    }
    // The alias keeps its filter, if the user gave it one.
    const add = { add: { ...live?.aliases[name], index, alias: name } }
    await changeAliases(this.cluster, name, live ? [{ remove: { index: live.concrete, alias: name } }, add] : [add])
  }

  async drop(name: string, generation: number, taskId: string): Promise<void> {
    const found = await findIndex(this.cluster, generationName(name, generation))
    if (!found) return
    if (Object.hasOwn(found.aliases, name)) {
      throw new MillraceError('bad-request', `${found.concrete} is the index that ${name} points at.`, {
        remedy: 'Swap to another version first.',
      })
    }
    if (!claimsOf(found).some(({ task, owns }) => task === taskId && owns)) {
      throw new MillraceError('bad-request', `${found.concrete} does not belong to this task alone.`, {
        remedy: 'Delete it yourself if you no longer need it.',
      })
    }
    await this.cluster.drop(found.concrete)
  }
}
