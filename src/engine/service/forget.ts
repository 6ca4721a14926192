import type { Draft } from '../api'
import { type Spec, specsOf } from '../task/secrets'
import type { ServiceParts } from './context'
import { savedConnections, specOf, tasksOfDraft } from './saved-connections'

/** Drops the secrets of these specs, unless a saved connection, a task or a draft still needs them. */
export async function forgetUnused({ store, catalog, secrets }: ServiceParts, specs: Spec[]): Promise<void> {
  const inUse = (): Spec[] => [
    ...savedConnections(store).map(specOf),
    ...[...catalog.list(), ...store.records<Draft>('draft').list().flatMap(tasksOfDraft)].flatMap(specsOf),
  ]
  await secrets.forget(specs, inUse)
}
