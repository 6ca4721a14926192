import { randomUUID } from 'node:crypto'
import { MillraceError } from '../errors'
import { checkTask } from '../task/check'
import type { Task } from '../task/schema'
import { History } from '../verify/history'
import type { Shape } from './catalog'
import type { ServiceParts } from './context'
import { lockOut } from './supervisor'

export function refuseTakenName({ catalog }: ServiceParts, name: string): void {
  if (!catalog.find(name)) return
  throw new MillraceError('bad-request', `There is a task named "${name}" already.`, { remedy: 'Choose another name.' })
}

/** Saves a task that was made, copied or imported here. It is nobody's continuation, whatever it is called. */
export function saveNew({ catalog, store }: ServiceParts, task: Task): void {
  store.db.transaction(() => {
    const kept = store.task(task.name)
    kept.erase()
    kept.identity.set({ id: randomUUID() })
    catalog.save(task)
  })
}

/** Indices that were named after the task keep their names. */
function withNameWritten<Some extends Shape>(shape: Some, name: string): Some {
  const template = shape.naming?.template?.replaceAll('{task}', () => name)
  return template === undefined ? shape : { ...shape, naming: { ...shape.naming, template } }
}

export async function renameTask(parts: ServiceParts, name: string, newName: string): Promise<void> {
  const { catalog, store, supervisor } = parts
  const task = checkTask({ ...withNameWritten(catalog.saved(name), name), name: newName })
  refuseTakenName(parts, newName)
  const restart = supervisor.runOf(name) !== undefined && catalog.control(name).keeper === 'app'
  if (restart) await supervisor.release(name)
  const unlock = lockOut(store, name)
  try {
    const rebuilds = catalog.rebuilds(name).map((one) => ({ ...one, otherTask: withNameWritten(one.otherTask, name) }))
    store.db.durably(() => {
      refuseTakenName(parts, newName)
      catalog.rename(name, task, rebuilds)
      new History(store).rename(name, newName)
      store.records('draft').delete(`edit ${name}`)
      store.task(newName).timeline.add('info', `Renamed from "${name}".`)
    })
  } finally {
    unlock()
  }
  if (restart) await supervisor.start(task, 'app')
}
