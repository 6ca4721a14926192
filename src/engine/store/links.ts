import type { Slot } from '../plan/plan'
import type { Database } from './database'

export interface Link {
  identity: string
  id: string
  feed: string
  slot: Slot
  /** 0 once the row has given the id up. The link stays as long as the document does. */
  live: number
}

export type Holder = Pick<Link, 'feed' | 'slot' | 'live'>

/** The links of one feed. They serve until the transaction ends in which they were asked for. */
export interface FeedLinks {
  idsOf(slot: Slot): string[]
  /** Gives the id to the row, unless another row holds it. */
  claim(id: string, slot: Slot): boolean
}

/** What a feed's links store in place of its index and itself. */
interface Numbers extends Pick<Link, 'identity' | 'feed'> {
  scope: number
  holder: number
}

/** The number of a feed, from the task, the identity and the feed. */
const NUMBER = 'SELECT n FROM holders WHERE task = ? AND identity = ? AND feed = ?'
/** One link, from the task, the identity and the id. */
const ONE = "scope = (SELECT n FROM holders WHERE task = ? AND identity = ? AND feed = '') AND id = ?"
const OF_TASK = 'FROM holders JOIN links ON holder = n WHERE task = ?'
const CLAIM = `INSERT INTO links VALUES (?, ?, ?, ?, 1)
  ON CONFLICT DO UPDATE SET holder = excluded.holder, slot = excluded.slot, live = 1
  WHERE NOT live OR (holder = excluded.holder AND slot = excluded.slot)`

/** Which row made each document, where its id does not say. `identity` is an index's. */
export class Links {
  constructor(
    private readonly db: Database,
    private readonly task: string,
  ) {}

  holder(identity: string, id: string): Holder | undefined {
    const sql = `SELECT feed, slot, live FROM links JOIN holders ON holder = n WHERE ${ONE}`
    return this.db.get(sql, this.task, identity, id)
  }

  idsOf(identity: string, feed: string, slot: Slot): string[] {
    const holder = this.numberOf(identity, feed)
    return holder === undefined ? [] : this.idsHeld(holder, slot)
  }

  /** Call it in a transaction. */
  of(identity: string, feed: string): FeedLinks {
    const { scope, holder } = this.numbersOf(identity, feed)
    return {
      idsOf: (slot) => this.idsHeld(holder, slot),
      claim: (id, slot) => this.db.run(CLAIM, scope, id, holder, slot) > 0,
    }
  }

  /** Gives false if no row held the id. */
  giveUp(identity: string, id: string): boolean {
    return this.db.run(`UPDATE links SET live = 0 WHERE ${ONE} AND live`, this.task, identity, id) > 0
  }

  /** Notes whose a document is, without giving the row its id. Call it in a transaction. */
  remember(identity: string, feed: string, id: string, slot: Slot): void {
    const { scope, holder } = this.numbersOf(identity, feed)
    this.db.run('INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, 0)', scope, id, holder, slot)
  }

  /** For a feed whose rule has changed. Each link still says which row made a document, until that is replaced. */
  giveUpFeed(identity: string, feed: string): void {
    this.db.run(`UPDATE links SET live = 0 WHERE holder = (${NUMBER})`, this.task, identity, feed)
  }

  deleted(identity: string, id: string): void {
    this.db.run(`DELETE FROM links WHERE ${ONE} AND NOT live`, this.task, identity, id)
  }

  clearFeed(identity: string, feed: string): void {
    this.db.run(`DELETE FROM links WHERE holder = (${NUMBER})`, this.task, identity, feed)
  }

  count(): number {
    return this.db.get<{ count: number }>(`SELECT count(*) AS count ${OF_TASK}`, this.task)!.count
  }

  /** Everything, for a hand-over; `restore` takes them back. */
  dump(): Link[] {
    return this.db.all(`SELECT identity, id, feed, slot, live ${OF_TASK}`, this.task)
  }

  restore(links: readonly Link[]): void {
    let own: Numbers | undefined
    for (const { identity, id, feed, slot, live } of links) {
      if (own?.identity !== identity || own.feed !== feed) own = this.numbersOf(identity, feed)
      this.db.run('INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?)', own.scope, id, own.holder, slot, live)
    }
  }

  clear(): void {
    this.db.run('DELETE FROM links WHERE scope IN (SELECT n FROM holders WHERE task = ?)', this.task)
    this.db.run('DELETE FROM holders WHERE task = ?', this.task)
  }

  private idsHeld(holder: number, slot: Slot): string[] {
    const sql = 'SELECT id FROM links WHERE holder = ? AND slot = ?'
    return this.db.all<{ id: string }>(sql, holder, slot).map((row) => row.id)
  }

  private numberOf(identity: string, feed: string): number | undefined {
    return this.db.get<{ n: number }>(NUMBER, this.task, identity, feed)?.n
  }

  private numbersOf(identity: string, feed: string): Numbers {
    return { identity, feed, scope: this.enrol(identity, ''), holder: this.enrol(identity, feed) }
  }

  private enrol(identity: string, feed: string): number {
    const sql = 'INSERT INTO holders (task, identity, feed) VALUES (?, ?, ?) RETURNING n'
    return this.numberOf(identity, feed) ?? this.db.get<{ n: number }>(sql, this.task, identity, feed)!.n
  }
}
