import { randomUUID } from 'node:crypto'
import { MillraceError } from '../../errors'
import type { Task } from '../../model/task'
import { checkTask } from '../../task/check'
import { History } from '../../verify/history'
import type { ServiceParts } from '../context'
import { lockOut } from '../runs/run-manager'
import type { Shape } from './task-repository'

export function refuseTakenName({ repository }: ServiceParts, name: string): void {
  if (!repository.find(name)) return
  throw new MillraceError('bad-request', `There is a task named "${name}" already.`, { remedy: 'Choose another name.' })
}

/** Saves a task that was made, copied or imported here. It is nobody's continuation, whatever it is called. */
export function saveNew({ repository, store }: ServiceParts, task: Task): void {
  store.db.transaction(() => {
    const kept = store.task(task.name)
    kept.erase()
    kept.identity.set({ id: randomUUID() })
    repository.save(task)
  })
}

/** Indices that were named after the task keep their names. */
function withNameWritten<Some extends Shape>(shape: Some, name: string): Some {
  const template = shape.naming?.template?.replaceAll('{task}', () => name)
  return template === undefined ? shape : { ...shape, naming: { ...shape.naming, template } }
}

export async function renameTask(parts: ServiceParts, name: string, newName: string): Promise<void> {
  const { repository, store, runs } = parts
  const task = checkTask({ ...withNameWritten(repository.saved(name), name), name: newName })
  refuseTakenName(parts, newName)
  const restart = runs.runOf(name) !== undefined && repository.control(name).keeper === 'app'
  if (restart) await runs.release(name)
  const unlock = lockOut(store, name)
  try {
    const rebuilds = repository
      .rebuilds(name)
      .map((one) => ({ ...one, otherTask: withNameWritten(one.otherTask, name) }))
    store.db.durably(() => {
      refuseTakenName(parts, newName)
      repository.rename(name, task, rebuilds)
      new History(store).rename(name, newName)
      store.records('draft').delete(`edit ${name}`)
      store.task(newName).timeline.add('info', `Renamed from "${name}".`)
    })
  } finally {
    unlock()
  }
  if (restart) await runs.start(task, 'app')
}
