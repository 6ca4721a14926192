import type { Difference } from '../api/verification'
import { isHashed } from '../documents/ids'
import { ownerFinder } from '../pipeline/owners'
import type { Entry, Feed, IndexPlan, Range, Slot } from '../plan/plan'
import type { TaskStore } from '../store'
import type { Destination, Stored } from '../targets/target'
import { compareBodies, type FieldDifference } from './compare'
import { detach } from './spill'

export interface SourceRow {
  feed: Feed
  slot: Slot
}

/** A document that may be wrong, with the row that makes it where that is known. */
export interface Suspect extends Partial<SourceRow> {
  /** Empty for whatever documents the row makes. */
  id: string
  /** Other rows that seem to make the same id. */
  rivals?: SourceRow[]
  /** If a row with a key makes it, a link says which. */
  linksKnown?: boolean
  /** Which page of the source held it. */
  page?: number
}

export interface Verdict extends Suspect, Pick<Difference, 'fields' | 'routing' | 'reason'> {
  /** `kept`: no row gives the document, but it may be that of a row that fails or cannot be read. */
  kind: Difference['kind'] | 'kept'
  /** Of a rejected row: the index holds its last good document. */
  stale?: boolean
  /** A digest of the document that the row gives. */
  digest?: string
}

/** What a verification is given to work with. */
export interface Surroundings {
  signal: AbortSignal
  /** Waits as the rate limit asks, and counts the rows as progress. */
  pass(rows: number): Promise<void>
  /** Waits until the task's run has applied all that is committed. Gives false if no run is known here. */
  catchUp(): Promise<boolean>
  /** Differs once a source has been written to; undefined if there is no telling. */
  position(): Promise<string | undefined>
}

export interface SubjectOptions {
  /** A document that no row is known to make may still be right, as when a table of the index cannot be read. */
  incomplete: boolean
  /** This state folder's runs filled the index, and so kept its links. */
  filledHere: boolean
  /** Only tells which documents exist. */
  idsOnly?: boolean
  /** Top-level fields that do not count. */
  ignored?: ReadonlySet<string>
}

const READ_AT_ONCE = 500
const ANY_BODY = '{}'

export const keyOfRow = ({ feed, slot }: Partial<SourceRow>): string => `${feed?.id}\n${slot}`

/** One index under verification. */
export class Subject {
  readonly feeds: Feed[]
  /** The feeds with a failing row whose last good document cannot be told from others. */
  readonly failing = new Set<Feed>()
  private readonly ownerOf: ReturnType<typeof ownerFinder<Feed>>

  constructor(
    readonly plan: IndexPlan,
    readonly destination: Destination,
    private readonly state: Pick<TaskStore, 'links' | 'rejects'>,
    readonly options: SubjectOptions,
  ) {
    this.feeds = plan.feeds
    this.ownerOf = ownerFinder(this.feeds, (feed) => feed)
  }

  /** Finds the row behind a stored document. */
  suspect(id: string): Suspect {
    const found = this.ownerOf(id)
    if (found) return { id, feed: found.owner, slot: found.slot }
    const link = this.state.links.holder(this.destination.identity, id)
    const feed = link && this.feeds.find((one) => one.id === link.feed)
    return feed ? { id, feed, slot: link.slot } : { id }
  }

  /** The rows that a stored document's own key fields may name. The shards of one rule all read them alike. */
  rowsNamedIn(body: string): SourceRow[] {
    const slots = new Map<number, Slot | undefined>()
    return this.feeds.flatMap((feed) => {
      if (!feed.keyed) return []
      if (!slots.has(feed.rule)) slots.set(feed.rule, detach(feed.stored.slotIn(body)))
      const slot = slots.get(feed.rule)
      return slot === undefined ? [] : { feed, slot }
    })
  }

  /** The feeds that have to be read whole to learn whether a row makes this document. */
  feedsToScan({ id, feed, linksKnown }: Suspect): Feed[] {
    if (feed) return feed.keyed ? [] : [feed]
    return this.feeds.filter((one) => !one.keyed || (!linksKnown && (one.linked || isHashed(id))))
  }

  /** For a document that no row gives: whether that proves nothing. */
  mayBeRight(suspect: Suspect): boolean {
    const { feed } = suspect
    // A row that has lost its new id to another keeps the document of its old one.
    if (feed?.keyed) return this.refusal(suspect)?.code === 'id-collision'
    if (feed) return this.failing.has(feed)
    return this.options.incomplete || this.failing.size > 0
  }

  /** The entry's documents as the target would hold them. */
  documents(entry: Entry): Stored[] {
    const { destination, options } = this
    const stored: Stored[] = []
    for (const { id, body } of entry.docs)
      if (body !== null) stored.push({ id, body: options.idsOnly ? ANY_BODY : (destination.asStored?.(body) ?? body) })
    return stored
  }

  /** The ids that the row has, or had when it was last written. */
  idsOf(feed: Feed, { slot, docs, linked }: Entry): string[] {
    const earlier = linked ? this.state.links.idsOf(this.destination.identity, feed.id, slot) : []
    return [...new Set([...docs.map(({ id }) => id), ...earlier])]
  }

  /** The rows that give no document because a rule fails on them. */
  rejected(feed: Feed, entries: readonly Entry[]): Verdict[] {
    const verdicts: Verdict[] = []
    for (const entry of entries) {
      const { slot, problem: reason } = entry
      if (!reason) continue
      const [id = ''] = this.idsOf(feed, entry)
      if (id === '' && (feed.keyed || reason.code !== 'id-collision')) this.failing.add(feed)
      verdicts.push({ kind: 'rejected', id, feed, slot, reason })
    }
    return verdicts
  }

  /** Why this state folder's runs could not write the row, if they could not. */
  refusal({ feed, slot }: Suspect): Verdict['reason'] {
    return feed && slot !== undefined ? this.state.rejects.find(this.destination.identity, feed.id, slot) : undefined
  }

  async stored(ids: readonly string[]): Promise<(string | undefined)[]> {
    const { destination, options } = this
    if (ids.length === 0) return []
    if (!options.idsOnly) return destination.get(ids)
    return (await destination.audit!.holds(ids)).map((held) => (held ? ANY_BODY : undefined))
  }

  differences(expected: string, found: string): FieldDifference[] {
    return compareBodies(expected, found, this.options.ignored)
  }

  /** Those of the rows' documents that the index lacks, or holds otherwise. */
  async mismatches(feed: Feed, docs: readonly (Stored & { slot: Slot })[]): Promise<Suspect[]> {
    const found = await this.stored(docs.map(({ id }) => id))
    const same = (body: string, stored?: string): boolean =>
      stored !== undefined && this.differences(body, stored).length === 0
    return docs.flatMap(({ id, body, slot }, at) => (same(body, found[at]) ? [] : { id, feed, slot }))
  }

  /** Those of the stored documents that no row seems to make. */
  async unclaimed(ids: readonly string[]): Promise<Suspect[]> {
    const stored = ids.map((id) => this.suspect(id))
    const suspects = stored.filter(({ feed }) => !feed)
    for (const feed of new Set(stored.flatMap((one) => one.feed ?? []))) {
      const own = stored.filter((one) => one.feed === feed)
      const slots = [...new Set(own.map(({ slot }) => slot!))]
      if (feed.keyed && feed.linked) {
        // The row may be there, and give other ids now.
        const made = new Set<string>()
        for await (const entries of this.read(feed, slots))
          for (const { id } of entries.flatMap((entry) => this.documents(entry))) made.add(id)
        suspects.push(...own.filter(({ id }) => !made.has(id)))
      } else {
        const absent = new Set(await feed.absent(slots))
        suspects.push(...own.filter(({ slot }) => absent.has(slot!)))
      }
    }
    return suspects
  }

  /** The entries of these rows, a few megabytes at a time. */
  async *read(feed: Feed, slots: readonly Slot[]): AsyncIterable<Entry[]> {
    for (let at = 0; at < slots.length;) {
      const { entries, count } = await feed.readSome(slots.slice(at, at + READ_AT_ONCE))
      at += count
      yield entries
    }
  }

  async *entries(feed: Feed, ranges?: Range[]): AsyncIterable<Entry[]> {
    for (const range of ranges ?? (await feed.split(1))) for await (const page of feed.scan(range)) yield page.entries
  }
}
