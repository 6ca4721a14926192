import type { Source } from './source'
import type { Target } from './target'

/** The servers of one task. */
export interface Ends {
  sources: ReadonlyMap<string, Source>
  target: Target
  close(): Promise<void>
}
