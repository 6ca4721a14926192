const MAX_SESSIONS = 8
/** Under a cap, one connection is left for the log, and two for a verification or a pre-check beside the task. */
const SPARED = 3
/** How long a refusal keeps the number of connections down. */
const CROWDED_MS = 30_000

/** How many connections may be at work, given what the server allows. Whoever holds a slot must not wait for another. */
export class ConnectionLimit {
  /** The user's limit on connections. */
  cap = Infinity
  busy = 0
  private readonly waiters: (() => void)[] = []
  private crowded = { limit: Infinity, until: 0 }

  get limit(): number {
    const crowded = Date.now() < this.crowded.until ? this.crowded.limit : Infinity
    return Math.max(1, Math.min(MAX_SESSIONS, this.cap - SPARED, crowded))
  }

  /** Others may be waiting for a connection that is idle here. */
  get scarce(): boolean {
    return this.limit < MAX_SESSIONS
  }

  async take(): Promise<void> {
    const turn = new Promise<void>((resolve) => this.waiters.push(resolve))
    this.admit()
    await turn
  }

  give(): void {
    this.busy--
    this.admit()
  }

  /** The server has refused a connection, so no more than `limit` are tried for a while. */
  lower(limit: number): void {
    this.crowded = { limit: Math.min(this.limit, limit), until: Date.now() + CROWDED_MS }
  }

  private admit(): void {
    for (; this.waiters.length > 0 && this.busy < this.limit; this.busy++) this.waiters.shift()!()
  }
}
