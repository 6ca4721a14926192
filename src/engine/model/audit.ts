import type { DocumentAddress } from './target'

/** A document that was written with a routing value. */
export type RoutedCopy = Required<DocumentAddress>

/** How far a listing has come. Plain data, and only the target looks inside. */
export type ListingCursor = Record<string, number>

/** What a comparison needs of a search index, beyond reading its documents. */
export interface Audit {
  /** Why documents cannot be read back as they were written, if they cannot. */
  readonly unreadable?: string
  /** Whether each document exists, refreshed or not. */
  holds(ids: readonly string[]): Promise<boolean[]>
  /** Whether the server passes what is written through an ingest pipeline today. */
  ingests(): Promise<boolean>
  /**
   * About `count` more ids, with nothing left open on the server. There is no `next` after the last. A listing holds
   * every document that was searchable at its start and has not been written since.
   */
  list?(
    from: ListingCursor | undefined,
    count: number,
  ): Promise<{ ids: string[]; misrouted: RoutedCopy[]; next?: ListingCursor }>
  /** The copies that lie in another shard than their id names, where no read or write by id reaches them. */
  misrouted(): AsyncIterable<RoutedCopy[]>
  /** Those of the copies that are still there, and misrouted. */
  stillMisrouted(copies: readonly RoutedCopy[]): Promise<RoutedCopy[]>
  /** Deletes those that are still misrouted. It needs no lease, since a task never writes where they are. */
  removeMisrouted(copies: readonly RoutedCopy[]): Promise<void>
}
