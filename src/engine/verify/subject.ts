import { ownerFinder } from '../pipeline/owners'
import type { Entry, Feed, IndexPlan, Range, Slot } from '../plan/plan'
import type { Links } from '../store/links'
import type { Destination, Stored } from '../targets/target'

/** A document that may be wrong, with the row that makes it where that is known. */
export interface Suspect {
  id: string
  feed?: Feed
  slot?: Slot
  /** Which page of the source held it. */
  page?: number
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

/** One index under verification. */
export class Subject {
  readonly feeds: Feed[]
  private readonly ownerOf: ReturnType<typeof ownerFinder<Feed>>

  constructor(
    readonly plan: IndexPlan,
    readonly destination: Destination,
    /** Only if this state folder's runs filled the index. */
    private readonly links: Links | undefined,
  ) {
    this.feeds = plan.feeds
    this.ownerOf = ownerFinder(this.feeds, (feed) => feed)
  }

  /** Finds the row behind a stored document. */
  suspect(id: string): Suspect {
    const found = this.ownerOf(id)
    if (found) return { id, feed: found.owner, slot: found.slot }
    const link = this.links?.holder(this.destination.identity, id)
    const feed = link && this.feeds.find((one) => one.id === link.feed)
    return feed ? { id, feed, slot: link.slot } : { id }
  }

  /** The feeds that have to be read whole to learn whether a row makes this document. */
  feedsToScan({ feed }: Suspect): Feed[] {
    if (feed) return feed.keyed ? [] : [feed]
    return this.feeds.filter((one) => !one.keyed || (one.linked && !this.links))
  }

  /** The entry's documents as the target would hold them. */
  documents(entry: Entry): Stored[] {
    const { destination } = this
    const stored: Stored[] = []
    for (const { id, body } of entry.docs)
      if (body !== null) stored.push({ id, body: destination.asStored?.(body) ?? body })
    return stored
  }

  async *entries(feed: Feed, ranges?: Range[]): AsyncIterable<Entry[]> {
    for (const range of ranges ?? (await feed.split(1))) for await (const page of feed.scan(range)) yield page.entries
  }
}
