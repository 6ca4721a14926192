import type { Draft, DraftTask } from '../../api'
import type { Task } from '../../model/task'
import type { Store } from '../../store'
import { splitSalts } from '../../task/salts'
import { mapSpecs, SECRET_SLOTS, sameRoute, type Spec, specsOf } from '../../task/secrets'
import { withVariablesEscaped } from '../../task/variables'
import { mapDraft, savedConnections, specOf, tasksOfDraft } from '../connections/saved'
import type { ServiceParts } from '../context'
import { forgetUnused } from '../secrets/forget'
import { type RebuildRecord, reshaped, same, shapeOf } from './task-repository'

/** Changes every task, draft and standby definition in place. Their runs are not told: none may mean anything else. */
function rewrite(store: Store, change: <T extends DraftTask>(task: T) => T): void {
  const [tasks, drafts] = [store.records<Task>('task'), store.records<Draft>('draft')]
  const rebuilds = store.records<RebuildRecord[]>('rebuilds')
  for (const task of tasks.list()) {
    tasks.put(task.name, change(task))
    const changed = (one: RebuildRecord): RebuildRecord => ({
      ...one,
      otherTask: shapeOf(change(reshaped(task, one.otherTask))),
    })
    rebuilds.put(task.name, (rebuilds.get(task.name) ?? []).map(changed))
  }
  for (const draft of drafts.list()) drafts.put(draft.id, mapDraft(draft, change))
}

/**
 * Older versions knew a connection by its address. This gives each task and draft the id of the connection that it
 * was using, and each connection its own claim on the secrets of that address. No keychain entry changes.
 */
function attachConnections({ store, secrets }: ServiceParts): void {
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
  rewrite(store, attached)
  const specs = [...connections.map(specOf), ...store.records<Task>('task').list().flatMap(specsOf)]
  for (const spec of specs) secrets.copy({ ...spec, connection: undefined }, spec, SECRET_SLOTS)
}

const STEPS: Record<string, (parts: ServiceParts) => void> = {
  'connection ids': attachConnections,
  variables: ({ store }) => rewrite(store, withVariablesEscaped),
}

/** Brings the tasks, drafts and connections of an older state folder up to date, once. */
export async function upgradeRecords(parts: ServiceParts): Promise<void> {
  const { store } = parts
  const done = store.records<true>('upgrade')
  const due = (): string[] => Object.keys(STEPS).filter((step) => !done.get(step))
  if (due().length === 0) return
  store.db.transaction(() => {
    for (const step of due()) {
      STEPS[step]!(parts)
      done.put(step, true)
    }
  })
  await forgetUnused(
    parts,
    savedConnections(store).map(({ spec }) => spec),
  )
}

/**
 * Moves the salts that older versions stored to the keychain. Without one that works they stay where they are, since
 * the state folder may hold the only copy.
 */
export async function moveSaltsToKeychain({ repository, secrets, store }: ServiceParts): Promise<void> {
  const standbys = (task: Task): Task[] =>
    repository.rebuilds(task.name).map(({ otherTask }) => reshaped(task, otherTask))
  const drafts = store.records<Draft>('draft').list().flatMap(tasksOfDraft)
  const all = [...repository.list().flatMap((task) => [task, ...standbys(task)]), ...drafts]
  const salts = all.flatMap((task) => [...splitSalts(task).salts])
  if (salts.length === 0 || !(await secrets.values.rescueSalts(salts))) return
  store.db.durably(() => rewrite(store, (task) => splitSalts(task).task))
  // SQLite leaves what was overwritten in its free pages and its journal.
  store.db.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)')
}
