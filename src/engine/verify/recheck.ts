import { setTimeout as sleep } from 'node:timers/promises'
import type { Difference } from '../api/verification'
import type { Entry, Feed } from '../plan/plan'
import { compareBodies } from './compare'
import type { Subject, Surroundings, Suspect } from './subject'

export type Verdict = Suspect & Pick<Difference, 'kind' | 'fields'>

/** Suspects to settle at once. */
export const RECHECK_BATCH = 2000
const READ_AT_ONCE = 500
/** A row that flips between two states looks stuck in one look out of four, so it takes this many to believe it. */
export const STEADY_LOOKS = 9
/** Each look at a table without a key reads all of it. */
const STEADY_SCANS = 2
const MOST_CHANGES = 6
const BETWEEN_LOOKS_MS = 15
/** How long to give a writer that cannot be asked: a run on another machine, or another tool. */
const GRACE_MS = 3000

interface Case {
  suspect: Suspect
  expected?: string
  found?: string
  /** Looks since either side last changed, all after the writer had caught up. */
  steady: number
  changes: number
}

/** Tells real differences from writes that are still on their way. */
export class Rechecker {
  /** The source's position when a writer that cannot be asked was last given time. */
  private gracedAt?: string

  constructor(
    private readonly subject: Subject,
    private readonly around: Surroundings,
  ) {}

  /** Gives a verdict for each suspect that is wrong or never settles. */
  async settle(suspects: Suspect[]): Promise<Verdict[]> {
    const { around, subject } = this
    const verdicts: Verdict[] = []
    let open: Case[] = suspects.map((suspect) => ({ suspect, steady: 0, changes: -1 }))
    const start = await around.position()
    open = await this.look(open)
    while (open.length > 0) {
      if (open.some((one) => one.steady === 0)) await this.awaitWriter()
      else await sleep(BETWEEN_LOOKS_MS)
      around.signal.throwIfAborted()
      open = await this.look(open)
      const quiet = start !== undefined && start === (await around.position())
      open = open.filter((one) => {
        const needed = quiet ? 1 : subject.feedsToScan(one.suspect).length > 0 ? STEADY_SCANS : STEADY_LOOKS
        if (one.steady >= needed) verdicts.push(judge(one))
        else if (one.changes >= MOST_CHANGES) verdicts.push({ ...one.suspect, kind: 'unverified' })
        else return true
        return false
      })
    }
    return verdicts
  }

  private async awaitWriter(): Promise<void> {
    const { around } = this
    if (await around.catchUp()) return
    const position = await around.position()
    if (position === undefined || position !== this.gracedAt) await sleep(GRACE_MS)
    this.gracedAt = position
  }

  /** Reads the target, then the source. Gives the cases in which the target matches neither this read nor the last. */
  private async look(cases: Case[]): Promise<Case[]> {
    const found: (string | undefined)[] = []
    for (const part of chunks(cases))
      found.push(...(await this.subject.destination.get(part.map((one) => one.suspect.id))))
    const expected = await this.expected(cases.map((one) => one.suspect))
    return cases.filter((one, at) => {
      const now = { expected: expected.get(one.suspect.id), found: found[at] }
      const first = one.changes < 0
      if (same(now.expected, now.found) || (!first && same(one.expected, now.found))) return false
      const unchanged = !first && now.expected === one.expected && now.found === one.found
      Object.assign(one, now, unchanged ? { steady: one.steady + 1 } : { steady: 0, changes: one.changes + 1 })
      return true
    })
  }

  /** The bodies that the source gives now, by id. Notes on each suspect the row that makes it. */
  private async expected(suspects: Suspect[]): Promise<Map<string, string>> {
    const { subject } = this
    const byId = new Map(suspects.map((suspect) => [suspect.id, suspect]))
    const bodies = new Map<string, string>()
    const take = (feed: Feed, entries: Entry[]): void => {
      for (const entry of entries) {
        for (const { id, body } of subject.documents(entry)) {
          if (!byId.has(id)) continue
          bodies.set(id, body)
          Object.assign(byId.get(id)!, { feed, slot: entry.slot })
        }
      }
    }
    const toScan = new Set(suspects.flatMap((suspect) => subject.feedsToScan(suspect)))
    const toRead = new Map<Feed, Set<string>>()
    // An id can pass from one row to another, so the row that holds it now is asked too.
    for (const { feed, slot } of [...suspects, ...suspects.map(({ id }) => subject.suspect(id))]) {
      if (feed?.keyed && slot !== undefined) toRead.set(feed, (toRead.get(feed) ?? new Set<string>()).add(slot))
    }
    for (const [feed, slots] of toRead) for (const part of chunks([...slots])) take(feed, await feed.read(part))
    for (const feed of toScan) {
      for await (const entries of subject.entries(feed)) {
        this.around.signal.throwIfAborted()
        take(feed, entries)
      }
    }
    return bodies
  }
}

function same(expected: string | undefined, found: string | undefined): boolean {
  return expected === undefined || found === undefined
    ? expected === found
    : compareBodies(expected, found).length === 0
}

function judge({ suspect, expected, found }: Case): Verdict {
  if (expected === undefined) return { ...suspect, kind: 'extra' }
  if (found === undefined) return { ...suspect, kind: 'missing' }
  return { ...suspect, kind: 'different', fields: compareBodies(expected, found) }
}

function* chunks<Item>(items: Item[]): Iterable<Item[]> {
  for (let at = 0; at < items.length; at += READ_AT_ONCE) yield items.slice(at, at + READ_AT_ONCE)
}
