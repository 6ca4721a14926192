import type { Concern } from '../api/status'
import type { IndexView } from '../pipeline/status'
import type { Definition } from '../plan/definition'

const MEANWHILE = 'Rows that fit are still written, and the others are listed as rejects.'

/** The indices whose mappings do not fit. One that a swap has replaced owes readers nothing. */
export function conflictsOf(indices: readonly IndexView[], { standbys = [] }: Definition): Concern[] {
  return indices.flatMap(({ destination: { conflict }, spec, label }) => {
    if (!conflict) return []
    const rebuild = standbys.find(({ index }) => index === spec.name)
    const older = rebuild !== undefined && spec.generation === Math.min(rebuild.live, rebuild.standby)
    if (older && rebuild.swapped) return []
    const owed = rebuild?.swapped ? 'Finish the rebuild, then start another.' : conflict.remedy
    const remedy = older ? 'Swap to the new index once it is ready.' : owed
    return [{ ...conflict, remedy: `${MEANWHILE} ${remedy}`, index: label }]
  })
}
