import { MillraceError } from '../errors'
import type { PrepareRequest } from '../model/target'

export function changedMeanwhile(name: string): MillraceError {
  return new MillraceError('target-busy', `${name} was created or replaced while the task was opening it.`)
}

/** A consent is for one index, so no target may act on another that has taken its name. */
export function requireFound(name: string, identity: string | undefined, { found }: PrepareRequest): void {
  if (identity !== found) throw changedMeanwhile(name)
}
