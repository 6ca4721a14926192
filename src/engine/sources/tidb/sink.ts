import type { TidbPosition, Tso } from './position'
import type { Relay } from './relay'

/** Where a changefeed writes. `promised` means that TiCDC has said that the feed began at or before that point. */
export interface Sink {
  /** For messages, such as `the topic shop`. */
  readonly label: string
  /** The sink as TiCDC is to be told of it, without options. */
  readonly uri: string
  /** Resolves when `signal` aborts. Rejects with `position-lost` unless the sink holds every commit after `from`. */
  read(from: TidbPosition, relay: Relay, promised: boolean, signal: AbortSignal): Promise<void>
  /** Whether it holds every commit after this one. */
  holds(tso: Tso, promised: boolean): Promise<boolean>
  /** Whether TiCDC has written to it yet, and with watermarks. Throws if it cannot be reached. */
  examine(): Promise<'absent' | 'empty' | 'no-watermarks' | 'ready'>
}
