import type { Draft, DraftTask } from '../api'
import { type Spec, specsOf } from '../task/secrets'
import type { Shape } from './catalog'
import type { ServiceParts } from './context'
import { savedConnections, specOf, tasksOfDraft } from './saved-connections'

/**
 * Drops the secrets of these specs, unless a saved connection, a task or a draft still needs them. Also drops the
 * values of variables that nothing names any more.
 */
export async function forgetUnused({ store, catalog, secrets }: ServiceParts, specs: Spec[]): Promise<void> {
  const tasks = (): DraftTask[] => [...catalog.list(), ...store.records<Draft>('draft').list().flatMap(tasksOfDraft)]
  const standbys = (): Shape[] =>
    catalog.list().flatMap(({ name }) => catalog.rebuilds(name).map((one) => one.otherTask))
  await secrets.forget(specs, () => [...savedConnections(store).map(specOf), ...tasks().flatMap(specsOf)])
  await secrets.values.forget(() => [...tasks(), ...standbys()])
}
