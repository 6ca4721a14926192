import { MillraceError, problem } from '../../src/engine/errors'
import type { Claim } from '../../src/engine/model/claim'
import type { Destination, IndexAddress, LeaseRecord, Target, WriteFailure } from '../../src/engine/model/target'
import { requireFound } from '../../src/engine/targets/entry'
import type { Life, World } from './world'

export const LATE_WRITE_MS = 5000

export class Index {
  claims: Claim[] = []
  emptied = 0
  /** A deleted document keeps its version. */
  readonly versions = new Map<string, number>()
  readonly documents = new Map<string, string>()
  searchable = new Map<string, string>()
}

export class Cluster {
  readonly indices = new Map<string, Index>()
  readonly leases = new Map<string, { record: LeaseRecord; stamp: string }>()
  stamps = 0
  /** Sees every change to a document before it is made. */
  onWrite?: (index: string, id: string, body: string | null) => void
}

const addressOf = ({ name, generation }: IndexAddress) => (generation ? `${name}-${generation}` : name)

export interface TargetFaults {
  /** Whether requests are refused, lose their reply or land late. */
  stormy(): boolean
  lateShare: number
  /** Breaks a rule: versions are ignored. */
  unfenced?: boolean
}

export function connectTarget(cluster: Cluster, world: World, life: Life, faults: TargetFaults): Target {
  /** The request lands whether or not its sender lives to hear of it. */
  const request = <T>(act: () => T) =>
    new Promise<T>((resolve, reject) => {
      const late = faults.stormy() && world.chance(faults.lateShare)
      if (late) life.after(world.delay(), () => reject(new MillraceError('timed-out', 'The target did not answer.')))
      world.after(late ? world.below(LATE_WRITE_MS) : world.delay(), () => {
        const result = act()
        if (!late) life.after(world.delay(), () => resolve(result))
      })
    })
  const identityOf = (name: string) =>
    cluster.indices.has(name) ? `${name}.${cluster.indices.get(name)!.emptied}` : undefined
  const open = (name: string): Destination => {
    const index = cluster.indices.get(name)!
    return {
      name,
      identity: identityOf(name)!,
      owned: index.claims.some(({ owns }) => owns),
      empty: index.documents.size === 0,
      refresh: () => request(() => void (index.searchable = new Map(index.documents))),
      count: () => request(() => index.searchable.size),
      get: (ids) => request(() => ids.map((id) => index.documents.get(id))),
      async *scan() {
        const all = await request(() => [...index.searchable].map(([id, body]) => ({ id, body })))
        while (all.length > 0) yield await request(() => undefined).then(() => all.splice(0, 8))
      },
    }
  }

  const target: Target = {
    traits: { fenced: true, versionsPerMs: 1000, maxIdBytes: 512, anyFieldName: false, refuseName: () => undefined },
    leases: {
      read: (task) => request(() => cluster.leases.get(task)),
      write: (task, record, stamp) =>
        request(() => {
          if (stamp !== cluster.leases.get(task)?.stamp) return undefined
          cluster.leases.set(task, { record, stamp: String(++cluster.stamps) })
          return String(cluster.stamps)
        }),
    },
    info: async () => ({ product: 'Model', version: '1' }),
    check: async () => [],
    identify: (indices) => target.inspect(indices),
    inspect: async (indices) =>
      indices.map(addressOf).map((name) => {
        const index = cluster.indices.get(name)
        const found = { identity: identityOf(name)!, dateFormats: {}, definition: {} }
        return index && { ...found, claims: index.claims, empty: index.documents.size === 0 }
      }),
    propose: async () => ({ fields: [], definition: '' }),
    async prepare(spec, entry) {
      const name = addressOf(spec)
      const found = await request(() => {
        const identity = identityOf(name)
        if (identity !== entry.found) return identity
        const index = cluster.indices.get(name) ?? cluster.indices.set(name, new Index()).get(name)!
        for (const id of entry.destroy ? [...index.documents.keys()] : []) {
          cluster.onWrite?.(name, id, null)
          index.documents.delete(id)
        }
        if (entry.destroy) index.emptied++
        index.claims = entry.claims
        return identity
      })
      requireFound(name, found, entry)
      return open(name)
    },
    attach: (spec) => request(() => (cluster.indices.has(addressOf(spec)) ? open(addressOf(spec)) : undefined)),
    write(writes, version) {
      const sent = writes.map(({ destination, id, body }) => ({
        name: destination.name,
        index: cluster.indices.get(destination.name)!,
        id,
        body,
      }))
      return request(() =>
        sent.flatMap(({ name, index, id, body }, at): WriteFailure[] => {
          if (faults.stormy() && world.chance(0.05)) return [{ ...problem('target-busy', 'Too many requests.'), at }]
          if (!faults.unfenced && (index.versions.get(id) ?? 0) >= version)
            return [{ ...problem('version-conflict', 'Stale.'), at }]
          index.versions.set(id, version)
          cluster.onWrite?.(name, id, body)
          if (body === null) index.documents.delete(id)
          else index.documents.set(id, body)
          return []
        }),
      )
    },
    close: async () => undefined,
  }
  return target
}
