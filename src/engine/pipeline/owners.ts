import type { Feed, Slot } from '../plan/plan'

/** Finds the feed that can turn an id back into a slot. Neighbouring ids mostly share one, so it is tried first. */
export function ownerFinder<Owner>(
  owners: readonly Owner[],
  feedOf: (owner: Owner) => Feed,
): (id: string) => { owner: Owner; slot: Slot } | undefined {
  let last = 0
  return (id) => {
    for (let step = 0; step < owners.length; step++) {
      const at = (last + step) % owners.length
      const owner = owners[at]!
      const slot = feedOf(owner).slotOf(id)
      if (slot === undefined) continue
      last = at
      return { owner, slot }
    }
    return undefined
  }
}
