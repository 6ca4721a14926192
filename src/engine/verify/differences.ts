import type { Difference } from '../api/verification'
import { ERRORS, type Problem } from '../errors'
import type { Repair } from '../store'
import type { IndexUnderCheck, Suspect, Verdict } from './index-under-check'

export const MASK = '"•••"'

export type DifferenceCounts = Record<Difference['kind'], number>

/** A difference with what a repair needs. A stored format, with the keys of `Link`. */
export interface StoredDifference extends Difference {
  feed?: string
  /** The row that holds the id which this one wants. */
  rival?: { feed: string; slot: string }
}

export type NewDifference = Omit<StoredDifference, 'n'>

export function noDifferences(): DifferenceCounts {
  return { missing: 0, different: 0, extra: 0, misrouted: 0, rejected: 0, unverified: 0 }
}

/** Unique within its index. A rejected row may have no id, and one id may have several copies. */
export function keyOf({ kind, id, feed: dataset, key, routing }: NewDifference): string {
  if (kind === 'rejected') return JSON.stringify([kind, dataset, key])
  return kind === 'misrouted' ? JSON.stringify([kind, id, routing]) : id
}

/** A rule or a server may quote the value that it fails on. */
export function masked<One extends NewDifference>(difference: One): One {
  const { fields, reason } = difference
  const quiet = (why: Problem): Problem => (ERRORS[why.code].kind === 'data' ? { ...why, message: why.code } : why)
  return {
    ...difference,
    fields: fields?.map(({ path, expected, found }) => ({ path, expected: expected && MASK, found: found && MASK })),
    reason: reason && quiet(reason),
  }
}

export function toDifference(verdict: Verdict, index: string, mask = false): NewDifference {
  const { kind, id, dataset, rowKey, fields, routing, reason, stale, rivals } = verdict
  const rival = kind === 'rejected' && rivals?.[0] ? { feed: rivals[0].dataset.id, slot: rivals[0].rowKey } : undefined
  const place = { index, id, table: dataset?.label, feed: dataset?.id, key: rowKey, routing }
  const difference = { kind: kind === 'kept' ? 'unverified' : kind, ...place, fields, reason, stale, rival } as const
  return mask ? masked(difference) : difference
}

export function toSuspect(
  { datasets }: IndexUnderCheck,
  { kind, id, feed: dataset, key, rival }: NewDifference,
): Suspect {
  const datasetOf = (name: string | undefined): Suspect['dataset'] => datasets.find((one) => one.id === name)
  const [own, other] = [datasetOf(dataset), datasetOf(rival?.feed)]
  const rivals = other && [{ dataset: other, rowKey: rival!.slot }]
  return { id: kind === 'rejected' && own ? '' : id, dataset: own, rowKey: own && key, rivals }
}

/** What the run has to do about these documents. Whether it may delete them is the caller's to decide. */
export function repairOf({ plan }: IndexUnderCheck, verdicts: readonly (Suspect & Partial<Verdict>)[]): Repair {
  // A row that gives other ids now sheds its old ones when it is read again. The run judges any other extra itself.
  const reread = verdicts.filter(({ kind, dataset }) => kind !== 'extra' || dataset?.linked)
  return {
    index: plan.label ?? plan.spec.name,
    rows: reread.flatMap(({ dataset, rowKey }) =>
      dataset && rowKey !== undefined ? { feed: dataset.id, slot: rowKey } : [],
    ),
    extras: verdicts.flatMap(({ kind, id }) => (kind === 'extra' ? id : [])),
  }
}
