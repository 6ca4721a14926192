import type { Slot } from '../plan/plan'
import type { Database } from './database'

export interface Link {
  identity: string
  id: string
  feed: string
  slot: Slot
  /** 0 once the row has given the id up. The link stays until the target has acknowledged the delete. */
  live: number
}

export type Holder = Pick<Link, 'feed' | 'slot' | 'live'>

/** Which row made each document, where its id does not say. `identity` is an index's. */
export class Links {
  constructor(
    private readonly db: Database,
    private readonly task: string,
  ) {}

  holder(identity: string, id: string): Holder | undefined {
    return this.db.get(
      'SELECT feed, slot, live FROM links WHERE task = ? AND identity = ? AND id = ?',
      this.task,
      identity,
      id,
    )
  }

  idsOf(identity: string, feed: string, slot: Slot): string[] {
    const sql =
      'SELECT id FROM links INDEXED BY links_by_slot WHERE task = ? AND identity = ? AND feed = ? AND slot = ?'
    return this.db.all<{ id: string }>(sql, this.task, identity, feed, slot).map((row) => row.id)
  }

  /** Gives the id to the row, unless another row holds it. */
  claim(identity: string, id: string, feed: string, slot: Slot): boolean {
    const sql = `INSERT INTO links VALUES (?, ?, ?, ?, ?, 1)
      ON CONFLICT DO UPDATE SET feed = excluded.feed, slot = excluded.slot, live = 1
      WHERE NOT live OR (feed = excluded.feed AND slot = excluded.slot)`
    return this.db.run(sql, this.task, identity, id, feed, slot) > 0
  }

  giveUp(identity: string, id: string): void {
    this.db.run('UPDATE links SET live = 0 WHERE task = ? AND identity = ? AND id = ?', this.task, identity, id)
  }

  deleted(identity: string, id: string): void {
    this.db.run('DELETE FROM links WHERE task = ? AND identity = ? AND id = ? AND NOT live', this.task, identity, id)
  }

  clearFeed(identity: string, feed: string): void {
    this.db.run(
      'DELETE FROM links INDEXED BY links_by_slot WHERE task = ? AND identity = ? AND feed = ?',
      this.task,
      identity,
      feed,
    )
  }

  count(): number {
    return this.db.get<{ count: number }>('SELECT count(*) AS count FROM links WHERE task = ?', this.task)!.count
  }

  /** Everything, for a hand-over; `restore` takes them back. */
  dump(): Link[] {
    return this.db.all('SELECT identity, id, feed, slot, live FROM links WHERE task = ?', this.task)
  }

  restore(links: readonly Link[]): void {
    for (const { identity, id, feed, slot, live } of links) {
      this.db.run('INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?)', this.task, identity, id, feed, slot, live)
    }
  }

  clear(): void {
    this.db.run('DELETE FROM links WHERE task = ?', this.task)
  }
}
