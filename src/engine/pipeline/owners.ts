import type { Dataset, RowKey } from '../model/plan'

/** Finds the dataset that can turn an id back into a row key. Neighbouring ids mostly share one, so it is tried first. */
export function ownerFinder<Owner>(
  owners: readonly Owner[],
  datasetOf: (owner: Owner) => Dataset,
): (id: string) => { owner: Owner; rowKey: RowKey } | undefined {
  let last = 0
  return (id) => {
    for (let step = 0; step < owners.length; step++) {
      const at = (last + step) % owners.length
      const owner = owners[at]!
      const rowKey = datasetOf(owner).rowKeyOf(id)
      if (rowKey === undefined) continue
      last = at
      return { owner, rowKey }
    }
    return undefined
  }
}
