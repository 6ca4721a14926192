import type { Difference } from '../../api/verification'
import type { Problem } from '../../errors'
import type { ListingCursor } from '../../model/audit'
import type { Range } from '../../model/plan'
import type { Records, Store } from '../../store'
import type { NewDifference } from '../differences'

/** A difference that the self-check may not or cannot repair. It holds no values. */
export interface Unrepaired extends NewDifference {
  /** Of the document that the row gives. */
  digest?: string
}

/** How far one walk has come: that of a table, or that of an index in search of extra documents. A stored format. */
export interface ScanPosition {
  key: string
  /** Of the rules that it was begun under. */
  fingerprint: string
  /** When the present or the last round began, and when the last whole one ended. */
  startedAt?: number
  comparedAt?: number
  /** What is left of a round. */
  ranges?: Range[]
  bookmark?: ListingCursor
  /** Documents of this round that were put down to other writers. */
  accepted?: number
  /** How many the index allowed of those when the list was last looked at. */
  allowed?: number
  /** Rows of the rate that it has to let pass before its next turn. */
  debt: number
  unrepaired: Unrepaired[]
  /** Fields that an ingest pipeline changes. */
  ignored?: string[]
  /** Why its last turn failed. */
  problem?: Problem
}

const kindOf = (task: string): string => `self-check of ${task}`

export function placesOf(store: Store, task: string): Records<ScanPosition> {
  return store.records(kindOf(task))
}

export function unrepairedOf(store: Store, task: string): Difference[] {
  const all = placesOf(store, task)
    .list()
    .flatMap(({ unrepaired }) => unrepaired)
  return all.map(({ feed: _dataset, rival: _rival, digest: _digest, ...difference }, at) => ({
    ...difference,
    n: at + 1,
  }))
}

export function forgetPlaces(store: Store, task: string): void {
  store.db.run('DELETE FROM records WHERE kind = ?', kindOf(task))
}

export function renamePlaces(store: Store, from: string, to: string): void {
  store.db.run('UPDATE OR REPLACE records SET kind = ? WHERE kind = ?', kindOf(to), kindOf(from))
}
