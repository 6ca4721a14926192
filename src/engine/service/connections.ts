import { randomUUID } from 'node:crypto'
import type { Connection, ConnectionCalls, Endpoint, SavedConnection } from '../api'
import { MillraceError } from '../errors'
import { sourceConnector } from '../sources/registry'
import { targetConnector } from '../targets/registry'
import { checkSpec } from '../task/check'
import { sourceSchema, targetSchema } from '../task/connection-schema'
import type { SourceSpec, TargetSpec, Task } from '../task/schema'
import { addressOf, endpointsOf, mapSpecs, SECRET_NAMES, specsOf, splitSecrets } from '../task/secrets'
import { same } from './catalog'
import type { ServiceParts } from './context'

type Spec = SourceSpec | TargetSpec

function checked<E extends Endpoint>(endpoint: E): E {
  const spec =
    endpoint.role === 'source' ? checkSpec(sourceSchema, endpoint.spec) : checkSpec(targetSchema, endpoint.spec)
  return { ...endpoint, spec }
}

export function savedConnections({ store }: ServiceParts): Connection[] {
  return store.records<Connection>('connection').list()
}

export function sameAddress(one: Endpoint, other: Endpoint): boolean {
  return one.role === other.role && addressOf(one.spec) === addressOf(other.spec)
}

export function usesConnection(task: Task, connection: Connection): boolean {
  return endpointsOf(task).some(({ endpoint }) => sameAddress(endpoint, connection))
}

/** Drops the secrets of these specs, unless a saved connection or task still needs them. */
export async function forgetUnused(parts: ServiceParts, specs: Spec[]): Promise<void> {
  const inUse = [...savedConnections(parts).map(({ spec }) => spec), ...parts.catalog.list().flatMap(specsOf)]
  for (const spec of specs) await parts.secrets.forget(spec, inUse)
}

/** Applies to a task's spec what changed in its connection. The task's own keys, such as `existing`, stay. */
function following<S extends Spec>(spec: S, before: Spec, after: Spec): S {
  if (before.kind !== after.kind) return after as S
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])]
  const changes = keys.filter((key) => !same(Reflect.get(before, key), Reflect.get(after, key)))
  return { ...spec, ...Object.fromEntries(changes.map((key) => [key, Reflect.get(after, key)])) }
}

export function connectionCalls(parts: ServiceParts): ConnectionCalls {
  const { catalog, secrets, supervisor, emit } = parts
  const records = parts.store.records<Connection>('connection')

  async function describe(connection: Connection, tasks: Task[]): Promise<SavedConnection> {
    const found = await secrets.find(connection.spec)
    const usedBy = tasks.filter((task) => usesConnection(task, connection)).map(({ name }) => name)
    return { ...connection, known: SECRET_NAMES.filter((name) => found[name]), usedBy }
  }

  function get(id: string): Connection {
    const connection = records.get(id)
    if (!connection)
      throw new MillraceError('not-found', 'That connection has been deleted.', { remedy: 'Add it again.' })
    return connection
  }

  /** A running task connects anew with a changed secret, and keeps its checkpoint. */
  function announce(endpoint: Endpoint): void {
    for (const task of catalog.list()) {
      if (endpointsOf(task).some((end) => sameAddress(end.endpoint, endpoint))) catalog.touch(task.name)
    }
    supervisor.obey()
    emit({ kind: 'changed' })
  }

  return {
    async listConnections() {
      const tasks = catalog.list()
      return Promise.all(records.list().map((connection) => describe(connection, tasks)))
    },

    async saveConnection(given, typed) {
      const { id, name, preset, production, role, spec } = checked(given)
      if (!name?.trim()) throw new MillraceError('bad-request', 'The connection has no name.', { remedy: 'Name it.' })
      const before = id ? get(id) : undefined
      const after = {
        id: id || randomUUID(),
        name,
        preset,
        production,
        role,
        spec: splitSecrets(spec).spec,
      } as Connection

      // The user's own change of TLS or tunnel keeps the login. Another host or user never inherits it.
      const kept = before && sameAddress(before, after) ? await secrets.find(before.spec) : {}
      if (before?.spec.ssh?.host !== spec.ssh?.host || before?.spec.ssh?.auth !== spec.ssh?.auth)
        delete kept.sshPassword
      const { api, sinkUri, ...login } = kept
      await secrets.save(after.spec, login)
      await secrets.save(spec, typed ?? {})

      records.put(after.id, after)
      if (before) {
        for (const task of catalog.list().filter((task) => usesConnection(task, before))) {
          const sources = new Set<Spec>(Object.values(task.sources))
          const follows = (own: Spec): boolean =>
            sources.has(own) === (role === 'source') && addressOf(own) === addressOf(before.spec)
          catalog.save(mapSpecs(task, (own) => (follows(own) ? following(own, before.spec, after.spec) : own)))
        }
        await forgetUnused(parts, [before.spec])
      }
      announce(after)
      return describe(after, catalog.list())
    },

    async deleteConnection(id) {
      const { spec } = get(id)
      records.delete(id)
      await forgetUnused(parts, [spec])
      emit({ kind: 'changed' })
    },

    async testConnection(given, typed) {
      const endpoint = await secrets.fillEndpoint(checked(given), typed ?? {})
      if (endpoint.role === 'source') return (await sourceConnector(endpoint.spec.kind)).test(endpoint.spec)
      return (await targetConnector(endpoint.spec.kind)).test(endpoint.spec)
    },

    async saveSecrets(given, typed) {
      const endpoint = checked(given)
      await secrets.save(endpoint.spec, typed ?? {})
      announce(endpoint)
    },
  }
}
