import type { ConnectionTest } from '../api/connections'
import type { Source } from '../model/source'

/** What a folder under `sources/` gives the registry. Specs arrive with their secrets filled in. */
export interface SourceConnector<Spec> {
  /** Does no I/O. `task` is the task's name. */
  open(spec: Spec, task: string): Source
  test(spec: Spec): Promise<ConnectionTest>
}
