import type { WorkTracker } from './work-tracker'

/** Follows the work that commits have called for, from the work queue until the target has acknowledged its writes. */
export class OwedCommits {
  /** The oldest commit whose rows went to the writer while the last wait for it was under way, and that wait's own. */
  private next?: number
  private writing?: number

  constructor(
    private readonly tracker: Pick<WorkTracker, 'oldestCommitAt'>,
    private readonly writer: { barrier(): Promise<void> },
  ) {}

  get oldestAt(): number | undefined {
    const times = [this.tracker.oldestCommitAt, this.next, this.writing].filter((time) => time !== undefined)
    return times.length > 0 ? Math.min(...times) : undefined
  }

  /** Call it once the rows of a commit have been read, and are with the writer. */
  handedOver(committedAt: number): void {
    this.next = Math.min(this.next ?? Infinity, committedAt)
    if (this.writing === undefined) this.await()
  }

  private await(): void {
    this.writing = this.next
    this.next = undefined
    // A writer that has stopped acknowledges nothing more, so the commit stays owed.
    if (this.writing !== undefined)
      this.writer.barrier().then(
        () => this.await(),
        () => undefined,
      )
  }
}
