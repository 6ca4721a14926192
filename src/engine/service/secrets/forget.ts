import type { Draft, DraftTask } from '../../api'
import { type Spec, specsOf } from '../../task/secrets'
import { savedConnections, specOf, tasksOfDraft } from '../connections/saved'
import type { ServiceParts } from '../context'
import type { Shape } from '../tasks/task-repository'

/**
 * Drops the secrets of these specs, unless a saved connection, a task or a draft still needs them. Also drops the
 * values of variables that nothing names any more.
 */
export async function forgetUnused({ store, repository, secrets }: ServiceParts, specs: Spec[]): Promise<void> {
  const tasks = (): DraftTask[] => [...repository.list(), ...store.records<Draft>('draft').list().flatMap(tasksOfDraft)]
  const standbys = (): Shape[] =>
    repository.list().flatMap(({ name }) => repository.rebuilds(name).map((one) => one.otherTask))
  await secrets.forget(specs, () => [...savedConnections(store).map(specOf), ...tasks().flatMap(specsOf)])
  await secrets.values.forget(() => [...tasks(), ...standbys()])
}
