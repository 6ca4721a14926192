import type { ConnectionTest } from '../api/connections'
import type { SearchRequest, SearchResult } from '../api/search'
import type { Target } from '../model/target'

/** What a folder under `targets/` gives the registry. Specs arrive with their secrets filled in. */
export interface TargetConnector<Spec> {
  /** Does no I/O. `task` is the task's name. */
  open(spec: Spec, task: string): Target
  test(spec: Spec): Promise<ConnectionTest>
  /** Searches an index as its readers do. Present for the kinds that have the `search` capability. */
  search?(spec: Spec, task: string, index: string, request: Required<SearchRequest>): Promise<SearchResult>
}
