/** Stands for some of the work that was taken on between two barriers. */
export interface Ticket {
  readonly n: number
  /** The time of the oldest commit that called for the work; absent if none did. */
  readonly committedAt?: number
  open: number
  passed?: { resolve(): void; reject(error: unknown): void }
}

/** Commits this close together share a ticket. */
const SAME_TIME_MS = 500

/**
 * Tracks unfinished work, so that one can wait for all that was taken on up to now, while more keeps coming.
 * Work that follows from other work holds the same ticket; merged work keeps the older one.
 */
export class WorkTracker {
  /** Grows whenever work is taken on or finished. */
  changes = 0
  /** Oldest first. All but the last are open, or hold a barrier. */
  private readonly tickets: Ticket[] = [{ n: 0, open: 0 }]
  private committedAt?: number
  private closed?: { error: unknown }

  /** `onDone` hears of each ticket of a commit, once its work is finished. */
  constructor(private readonly onDone?: (committedAt: number) => void) {}

  hold(ticket: Ticket = this.current()): Ticket {
    this.changes++
    ticket.open++
    return ticket
  }

  /** For work that stands in for any of the work that is open. */
  holdOldest(): Ticket {
    return this.idle ? this.hold() : this.hold(this.tickets[0])
  }

  /** Counts other work as unfinished while it runs. What it asks for with the ticket is waited for with it. */
  async during(work: (ticket: Ticket) => Promise<void>): Promise<void> {
    const ticket = this.hold()
    await work(ticket).finally(() => this.release(ticket))
  }

  /** All work that `step` takes on is owed to a commit of this time. */
  causedBy<T>(committedAt: number | undefined, step: () => T): T {
    const outer = this.committedAt
    this.committedAt = committedAt
    try {
      return step()
    } finally {
      this.committedAt = outer
    }
  }

  /** Gives a held ticket for both `held` and the work of `cause`. */
  merge(held: Ticket | undefined, cause?: Ticket): Ticket {
    if (!held) return this.hold(cause)
    if (!cause || held.n <= cause.n) return held
    this.hold(cause)
    this.release(held)
    return cause
  }

  release(ticket: Ticket): void {
    this.changes++
    if (--ticket.open > 0) return
    if (ticket.committedAt !== undefined) this.onDone?.(ticket.committedAt)
    if (!ticket.passed && ticket !== this.last) this.tickets.splice(this.tickets.indexOf(ticket), 1)
    this.advance()
  }

  get idle(): boolean {
    return this.tickets.length === 1 && this.last.open === 0
  }

  /** The time of the oldest commit whose work is not finished. */
  get oldestCommitAt(): number | undefined {
    return this.tickets.find(({ open, committedAt }) => open > 0 && committedAt !== undefined)?.committedAt
  }

  /** Whether work is open that no commit called for, such as a reload or a repair. */
  get owesOtherWork(): boolean {
    return this.tickets.some(({ open, committedAt }) => open > 0 && committedAt === undefined)
  }

  barrier(): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.closed) return reject(this.closed.error)
      this.last.passed = { resolve, reject }
      this.tickets.push({ n: this.last.n + 1, open: 0 })
      this.advance()
    })
  }

  /** Fails every barrier, now and later. */
  close(error: unknown): void {
    this.closed ??= { error }
    for (const ticket of this.tickets) ticket.passed?.reject(error)
  }

  private get last(): Ticket {
    return this.tickets[this.tickets.length - 1]!
  }

  private current(): Ticket {
    const { last, committedAt } = this
    if (committedAt === last.committedAt || Math.abs(committedAt! - last.committedAt!) < SAME_TIME_MS) return last
    if (last.open === 0) this.tickets.pop()
    this.tickets.push({ n: last.n + 1, committedAt, open: 0 })
    return this.last
  }

  private advance(): void {
    while (this.tickets.length > 1 && this.tickets[0]!.open === 0) this.tickets.shift()!.passed?.resolve()
  }
}
