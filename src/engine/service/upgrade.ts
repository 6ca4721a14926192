import type { Draft, DraftTask } from '../api'
import type { Task } from '../task/schema'
import { mapSpecs, SECRET_SLOTS, sameRoute, type Spec, specsOf } from '../task/secrets'
import { same } from './catalog'
import type { ServiceParts } from './context'
import { forgetUnused } from './forget'
import { mapDraft, savedConnections, specOf } from './saved-connections'

/**
 * Older versions knew a connection by its address. This gives each task and draft the id of the connection that it
 * was using, and each connection its own claim on the secrets of that address. No keychain entry changes.
 */
export async function attachConnections(parts: ServiceParts): Promise<void> {
  const { store, secrets } = parts
  const done = store.records<true>('upgrade')
  if (done.get('connection ids')) return
  const shared = store.db.transaction(() => {
    if (done.get('connection ids')) return []
    const connections = savedConnections(store)
    const attached = <T extends DraftTask>(task: T): T =>
      mapSpecs(task, (spec) => {
        const role = spec === task.target ? 'target' : 'source'
        const fitting = connections.filter((one) => one.role === role && sameRoute(one.spec, spec))
        const agrees = (other: Spec): boolean => same({ ...spec, ...other }, spec)
        const closest = fitting
          .filter((one) => agrees(one.spec))
          .sort((one, other) => Object.keys(other.spec).length - Object.keys(one.spec).length)
        const connection = closest[0] ?? fitting[0]
        return connection ? { ...spec, connection: connection.id } : spec
      })
    const [tasks, drafts] = [store.records<Task>('task'), store.records<Draft>('draft')]
    for (const task of tasks.list()) tasks.put(task.name, attached(task))
    for (const draft of drafts.list()) drafts.put(draft.id, mapDraft(draft, attached))
    const specs = [...connections.map(specOf), ...tasks.list().flatMap(specsOf)]
    for (const spec of specs) secrets.copy({ ...spec, connection: undefined }, spec, SECRET_SLOTS)
    done.put('connection ids', true)
    return connections.map(({ spec }) => spec)
  })
  await forgetUnused(parts, shared)
}
