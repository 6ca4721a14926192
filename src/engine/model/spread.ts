import type { KeyRange } from './source'

/** Short key ranges from all over a table. */
export interface Spread {
  ranges: KeyRange[]
  /** The ranges leave out some of the table. */
  partial?: true
  /** The rows of the table. Of a large one it is the server's estimate. */
  rows: number
}
