// Nothing tells how large a row is, or how much it embeds, before it is read. So a read is stopped when it outgrows its
// budget, and made again for fewer rows. A single document that is larger still is made while no other such is.
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Source } from '../model/source'
import { ByteBudget, BudgetExceeded } from '../util/byte-budget'
import { collectGarbage } from '../util/garbage'
import type { Reader } from './assembly'

const SHRINK = 4
/** The part of its budget that a read aims at, so that uneven data seldom has to be read twice. */
const AIM = 2 / 3
/** A read that waits for a lock holds up other large ones for no longer than this. */
const LONGEST_TURN_MS = 30_000

/** What was made of the first `count` items. About `fits` such items fit into one read. */
export interface Batch<Made> {
  made: Made
  count: number
  fits: number
}

type Make<Item, Made> = (reader: Reader, items: readonly Item[]) => Promise<Made>

/** Undefined if the work outgrew its budget. */
export async function ifItFits<T>(work: (budget: ByteBudget) => Promise<T>): Promise<T | undefined> {
  try {
    return await work(new ByteBudget())
  } catch (error) {
    if (error instanceof BudgetExceeded) return undefined
    throw error
  }
}

/** Makes as many of the first items as fit into one budget. Undefined if not even the first does. */
export async function boundedBatch<Item, Made>(
  source: Source,
  items: readonly Item[],
  make: Make<Item, Made>,
): Promise<Batch<Made> | undefined> {
  for (let count = items.length; ; count = Math.ceil(count / SHRINK)) {
    const batch = await ifItFits(async (budget) => {
      const reader: Reader = { budget, lookup: (...question) => source.lookup(...question) }
      const made = await make(reader, count < items.length ? items.slice(0, count) : items)
      return {
        made,
        count,
        fits: budget.used > 0 ? Math.max(1, Math.floor((count * AIM) / budget.used)) : Infinity,
      }
    })
    if (batch || count <= 1) return batch
  }
}

/** The same, but a first item that does not fit is made `alone`. */
export async function firstBatch<Item, Made>(
  source: Source,
  items: readonly Item[],
  make: Make<Item, Made>,
): Promise<Batch<Made> | undefined> {
  return (
    (await boundedBatch(source, items, make)) ??
    alone(async () => ({ made: await make(source, items.slice(0, 1)), count: 1, fits: 1 }))
  )
}

let turn: Promise<unknown> | undefined

/**
 * Runs a read that has no budget. If another is under way in this process, it only waits for that one and gives
 * undefined: the caller must ask again, which it does once the target has taken the other's document.
 */
export async function alone<T>(work: () => Promise<T>): Promise<T | undefined> {
  if (turn) return void (await turn)
  collectGarbage()
  const working = work().finally(collectGarbage)
  let timer: NodeJS.Timeout | undefined
  const overdue = new Promise((resolve) => (timer = setTimeout(resolve, LONGEST_TURN_MS)))
  turn = Promise.race([working.then(ignore, ignore), overdue])
    .then(() => nextTurn(clearTimeout(timer)))
    .then(() => (turn = undefined))
  return working
}

function ignore(): void {}
