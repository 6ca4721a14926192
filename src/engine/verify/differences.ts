import type { Difference, IndexVerdict } from '../api/verification'
import { ERRORS, type Problem } from '../errors'
import type { Repair } from '../store'
import type { Subject, Suspect, Verdict } from './subject'

export const MASK = '"•••"'
export const KINDS = ['missing', 'different', 'extra', 'misrouted', 'rejected', 'unverified'] as const

export type Tally = Record<Difference['kind'], number>

/** A difference with what a repair needs. */
export interface StoredDifference extends Difference {
  feed?: string
  /** The row that holds the id which this one wants. */
  rival?: { feed: string; slot: string }
}

export type NewDifference = Omit<StoredDifference, 'n'>

export function noDifferences(): Tally {
  return { missing: 0, different: 0, extra: 0, misrouted: 0, rejected: 0, unverified: 0 }
}

export function wrongIn(verdict: IndexVerdict): number {
  return KINDS.reduce((sum, kind) => sum + verdict[kind], 0)
}

/** Unique within its index. A rejected row may have no id, and one id may have several copies. */
export function keyOf({ kind, id, feed, key, routing }: NewDifference): string {
  if (kind === 'rejected') return JSON.stringify([kind, feed, key])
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
  const { kind, id, feed, slot, fields, routing, reason, stale, rivals } = verdict
  const rival = kind === 'rejected' && rivals?.[0] ? { feed: rivals[0].feed.id, slot: rivals[0].slot } : undefined
  const place = { index, id, table: feed?.label, feed: feed?.id, key: slot, routing }
  const difference = { kind: kind === 'kept' ? 'unverified' : kind, ...place, fields, reason, stale, rival } as const
  return mask ? masked(difference) : difference
}

export function toSuspect({ feeds }: Subject, { kind, id, feed, key, rival }: NewDifference): Suspect {
  const feedOf = (name: string | undefined): Suspect['feed'] => feeds.find((one) => one.id === name)
  const [own, other] = [feedOf(feed), feedOf(rival?.feed)]
  const rivals = other && [{ feed: other, slot: rival!.slot }]
  return { id: kind === 'rejected' && own ? '' : id, feed: own, slot: own && key, rivals }
}

/** What the run has to do about these documents. Whether it may delete them is the caller's to decide. */
export function repairOf({ plan }: Subject, verdicts: readonly (Suspect & Partial<Verdict>)[]): Repair {
  // A row that gives other ids now sheds its old ones when it is read again. The run judges any other extra itself.
  const reread = verdicts.filter(({ kind, feed }) => kind !== 'extra' || feed?.linked)
  return {
    index: plan.label ?? plan.spec.name,
    rows: reread.flatMap(({ feed, slot }) => (feed && slot !== undefined ? { feed: feed.id, slot } : [])),
    extras: verdicts.flatMap(({ kind, id }) => (kind === 'extra' ? id : [])),
  }
}
