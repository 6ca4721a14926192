import type { Ledger } from './ledger'

/** Follows the work that commits have called for, from the agenda until the target has acknowledged its writes. */
export class OwedCommits {
  /** The oldest commit whose rows went to the writer while the last wait for it was under way, and that wait's own. */
  private next?: number
  private writing?: number

  constructor(
    private readonly ledger: () => Pick<Ledger, 'oldestCommitAt'>,
    private readonly acknowledged: () => Promise<void>,
  ) {}

  get oldestAt(): number | undefined {
    const times = [this.ledger().oldestCommitAt, this.next, this.writing].filter((time) => time !== undefined)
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
      this.acknowledged().then(
        () => this.await(),
        () => undefined,
      )
  }
}
