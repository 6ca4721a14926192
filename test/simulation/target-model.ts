import { MillraceError, problem } from '../../src/engine/errors'
import type { Destination, LeaseRecord, Target, WriteFailure } from '../../src/engine/targets/target'
import type { Life, World } from './world'

export const LATE_WRITE_MS = 5000

class Index {
  /** A deleted document keeps its version. */
  readonly versions = new Map<string, number>()
  readonly documents = new Map<string, string>()
  searchable = new Map<string, string>()
}

export class Cluster {
  readonly indices = new Map<string, Index>()
  lease?: { record: LeaseRecord; stamp: string }
  stamps = 0
}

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
  const open = (name: string): Destination => {
    if (!cluster.indices.has(name)) cluster.indices.set(name, new Index())
    const index = cluster.indices.get(name)!
    return {
      name,
      identity: name,
      owned: true,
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

  return {
    traits: { fenced: true, versionsPerMs: 1000, maxIdBytes: 512, anyFieldName: false, refuseName: () => undefined },
    leases: {
      read: () => request(() => cluster.lease),
      write: (_task, record, stamp) =>
        request(() =>
          stamp === cluster.lease?.stamp
            ? (cluster.lease = { record, stamp: String(++cluster.stamps) }).stamp
            : undefined,
        ),
    },
    info: async () => ({ product: 'Model', version: '1' }),
    check: async () => [],
    inspect: async (indices) =>
      indices.map(({ name }) => ({ identity: name, empty: false, dateFormats: {}, definition: {} })),
    propose: async () => ({ fields: [], definition: '' }),
    prepare: ({ name }) => request(() => open(name)),
    attach: ({ name }) => request(() => open(name)),
    write(writes, version) {
      const sent = writes.map(({ destination, id, body }) => ({
        index: cluster.indices.get(destination.name)!,
        id,
        body,
      }))
      return request(() =>
        sent.flatMap(({ index, id, body }, at): WriteFailure[] => {
          if (faults.stormy() && world.chance(0.05)) return [{ ...problem('target-busy', 'Too many requests.'), at }]
          if (!faults.unfenced && (index.versions.get(id) ?? 0) >= version)
            return [{ ...problem('version-conflict', 'Stale.'), at }]
          index.versions.set(id, version)
          if (body === null) index.documents.delete(id)
          else index.documents.set(id, body)
          return []
        }),
      )
    },
    close: async () => undefined,
  }
}
