import type { Dataset, Page, Range } from '../model/plan'

/** Ranges that cover the dataset. Below `fromRows`, finding the cuts takes longer than they save. */
export function splitInto(dataset: Dataset, parts: number, fromRows: number): Promise<Range[]> {
  return dataset.split(dataset.estimatedRows < fromRows ? 1 : parts)
}

/** Reads one key range in pages, and goes on after a failure or a restart. Loads, slices and verifications use it. */
export class RangeReader {
  private rest: Range
  private begun = false
  private lastPageTaken = false

  constructor(
    readonly dataset: Dataset,
    range: Range,
  ) {
    this.rest = range
  }

  /** What is left to read. Plain data, from which a new reader goes on. */
  get range(): Range {
    return this.rest
  }

  get ended(): boolean {
    return this.lastPageTaken
  }

  /** A table without a key is one stream, which cannot go on from the middle. */
  get resumable(): boolean {
    return this.dataset.keyed || !this.begun
  }

  /** Call it once the page's rows are dealt with. Until then a new `read` gives them again. */
  advance({ rest }: Page): void {
    this.begun = true
    if (rest) this.rest = rest
    else this.lastPageTaken = true
  }

  /** Repeats `step`, which fetches a page and calls `advance`, until the range has ended or it gives false. */
  async read(step: (nextPage: () => Promise<Page>) => Promise<boolean | void>): Promise<void> {
    const pages = this.dataset.scan(this.rest)
    const nextPage = async (): Promise<Page> => ((await pages.next()).value as Page | undefined) ?? { entries: [] }
    try {
      while (!this.ended) if ((await step(nextPage)) === false) return
    } finally {
      await pages.return?.()
    }
  }
}
