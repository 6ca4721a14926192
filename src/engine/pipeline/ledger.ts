/** Stands for the work that was taken on between two barriers. */
export interface Ticket {
  open: number
  passed?: { resolve(): void; reject(error: unknown): void }
}

/**
 * Tracks unfinished work, so that one can wait for all that was taken on up to now, while more keeps coming.
 * Work that follows from other work holds the same ticket; merged work keeps the older one.
 */
export class Ledger {
  /** Grows whenever work is taken on or finished. */
  changes = 0
  private readonly tickets: Ticket[] = [{ open: 0 }]
  private closed?: { error: unknown }

  hold(ticket: Ticket = this.tickets[this.tickets.length - 1]!): Ticket {
    this.changes++
    ticket.open++
    return ticket
  }

  /** For work that stands in for any of the work that is open. */
  holdOldest(): Ticket {
    return this.hold(this.tickets[0])
  }

  /** Gives a held ticket for both `held` and the work of `cause`. */
  merge(held: Ticket | undefined, cause?: Ticket): Ticket {
    if (!held) return this.hold(cause)
    if (!cause || this.tickets.indexOf(held) <= this.tickets.indexOf(cause)) return held
    this.hold(cause)
    this.release(held)
    return cause
  }

  release(ticket: Ticket): void {
    this.changes++
    if (--ticket.open === 0) this.advance()
  }

  get idle(): boolean {
    return this.tickets.length === 1 && this.tickets[0]!.open === 0
  }

  barrier(): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.closed) return reject(this.closed.error)
      this.tickets[this.tickets.length - 1]!.passed = { resolve, reject }
      this.tickets.push({ open: 0 })
      this.advance()
    })
  }

  /** Fails every barrier, now and later. */
  close(error: unknown): void {
    this.closed ??= { error }
    for (const ticket of this.tickets) ticket.passed?.reject(error)
  }

  private advance(): void {
    while (this.tickets.length > 1 && this.tickets[0]!.open === 0) this.tickets.shift()!.passed!.resolve()
  }
}
