import type { Connection, Draft, DraftTask, Endpoint } from '../../api'
import type { Store } from '../../store'
import { addressOf, endpointsOf, mapSpecs, sameRoute, type Spec, specsOf, type WithEnds } from '../../task/secrets'
import { same } from '../tasks/task-repository'

const ROUTE_KEYS = ['host', 'port', 'url', 'user', 'tls', 'ssh', 'changefeed']

export function savedConnections(store: Store): Connection[] {
  return store.records<Connection>('connection').list()
}

/** The connection as a task holds it. */
export function specOf({ id, spec }: Connection): Spec {
  return { ...spec, connection: id }
}

export function sameAddress(one: Endpoint, other: Endpoint): boolean {
  return one.role === other.role && addressOf(one.spec) === addressOf(other.spec)
}

export function usesConnection(task: DraftTask, id: string): boolean {
  return specsOf(task).some(({ connection }) => connection === id)
}

/** An end that has no connection counts as production if a connection at its address does. */
export function isProduction(store: Store, task: DraftTask): boolean {
  const connections = savedConnections(store)
  return endpointsOf(task).some(({ endpoint }) => {
    const own = connections.find(({ id }) => id === endpoint.spec.connection)
    return own ? own.production : connections.some((one) => one.production && sameAddress(one, endpoint))
  })
}

function withKeys<S extends Spec>(spec: S, from: Spec, keys: string[]): S {
  if (spec.kind !== from.kind) return { ...from, connection: spec.connection } as S
  const entries = Object.entries({ ...spec, ...Object.fromEntries(keys.map((key) => [key, Reflect.get(from, key)])) })
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as S
}

/** Applies to a task's spec what changed in its connection. The task's own keys, such as `serverId`, stay. */
export function following<S extends Spec>(spec: S, before: Spec, after: Spec): S {
  const keys = Object.keys({ ...before, ...after })
  return withKeys(
    spec,
    after,
    keys.filter((key) => !same(Reflect.get(before, key), Reflect.get(after, key))),
  )
}

/** The id decides where a spec leads: a window may still hold the address that its connection had before. */
export function currentSpec<S extends Spec>(store: Store, spec: S): S {
  const saved = spec.connection ? store.records<Connection>('connection').get(spec.connection) : undefined
  return !saved || sameRoute(saved.spec, spec) ? spec : withKeys(spec, saved.spec, ROUTE_KEYS)
}

export function withCurrentSpecs<T extends WithEnds>(store: Store, task: T): T {
  return mapSpecs(task, (spec) => currentSpec(store, spec))
}

/** A draft's task, and the saved task that it began with. */
export function tasksOfDraft({ task, base }: Pick<Draft, 'task' | 'base'>): DraftTask[] {
  return base ? [task, base] : [task]
}

export function mapDraft(draft: Draft, change: <T extends DraftTask>(task: T) => T): Draft {
  return { ...draft, task: change(draft.task), base: draft.base && change(draft.base) }
}
