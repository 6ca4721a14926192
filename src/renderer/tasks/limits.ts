import type { Limits } from '../../engine/api'
import { plain } from '../engine-client/plain'

/** A key set to undefined goes, and so does an empty `limits`, which keeps the exported file free of it. */
export function withLimits(limits: Limits | undefined, changes: Limits): Limits | undefined {
  const next = plain({ ...limits, ...changes })
  return Object.keys(next).length > 0 ? next : undefined
}
