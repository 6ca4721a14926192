import type { Reject } from '../api/status'
import type { Problem } from '../errors'
import type { RowKey } from '../model/plan'
import type { Database } from './database'

export interface StoredReject extends Reject {
  identity: string
  feed: string
  /** The target refused it. Otherwise it was never sent: its transform failed or its id is taken. */
  sent: boolean
  /** Orders it among the writes of its row. */
  tick: number
}

const FIELDS = 'indexName AS "index", label AS "table", slot AS key, id, code, message, remedy, at'

/** The rows of one task that are not in the target, and why. `identity` is an index's. */
export class Rejects {
  constructor(
    private readonly db: Database,
    private readonly task: string,
  ) {}

  /** Gives false if it was listed already. */
  add(reject: StoredReject): boolean {
    const place = [this.task, reject.identity, reject.feed, reject.key, reject.id ?? '']
    const had = this.db.run(
      'DELETE FROM rejects WHERE task = ? AND identity = ? AND feed = ? AND slot = ? AND id = ?',
      ...place,
    )
    const { sent, tick, index, table, code, message, remedy, at } = reject
    this.db.run(
      'INSERT INTO rejects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
      ...[...place, Number(sent), tick, index, table, code, message, remedy, at],
    )
    return had === 0
  }

  /** Clears what the target refused under this id. Gives the dataset of each. */
  clearSent(identity: string, id: string): string[] {
    const sql =
      'DELETE FROM rejects INDEXED BY rejects_by_id WHERE task = ? AND identity = ? AND id = ? AND sent RETURNING feed'
    return this.db.all<{ feed: string }>(sql, this.task, identity, id).map((row) => row.feed)
  }

  /** Clears what a state of the row before `tick` could not send. Gives how many. */
  clearUnsent(identity: string, dataset: string, rowKey: RowKey, tick: number): number {
    const sql =
      'DELETE FROM rejects WHERE task = ? AND identity = ? AND feed = ? AND slot = ? AND NOT sent AND tick < ?'
    return this.db.run(sql, this.task, identity, dataset, rowKey, tick)
  }

  clearDataset(identity: string, dataset: string): void {
    this.db.run('DELETE FROM rejects WHERE task = ? AND identity = ? AND feed = ?', this.task, identity, dataset)
  }

  /** Why this row is listed, if it is. */
  find(identity: string, dataset: string, rowKey: RowKey): Problem | undefined {
    const sql = 'SELECT code, message, remedy FROM rejects WHERE task = ? AND identity = ? AND feed = ? AND slot = ?'
    const row = this.db.get<Problem>(sql, this.task, identity, dataset, rowKey)
    return row && { ...row }
  }

  /** The rows that could not have this id. */
  waitingFor(identity: string, id: string): { feed: string; slot: RowKey }[] {
    const sql =
      'SELECT feed, slot FROM rejects INDEXED BY rejects_by_id WHERE task = ? AND identity = ? AND id = ? AND NOT sent'
    return this.db.all(sql, this.task, identity, id)
  }

  /** A dataset's row keys in order, from `from` on. */
  rowKeys(identity: string, dataset: string, from: RowKey, limit: number): RowKey[] {
    const sql =
      'SELECT DISTINCT slot FROM rejects WHERE task = ? AND identity = ? AND feed = ? AND slot >= ? ORDER BY slot LIMIT ?'
    return this.db.all<{ slot: RowKey }>(sql, this.task, identity, dataset, from, limit).map((row) => row.slot)
  }

  counts(): { identity: string; feed: string; count: number }[] {
    return this.db.all('SELECT identity, feed, count(*) AS count FROM rejects WHERE task = ? GROUP BY 1, 2', this.task)
  }

  count(): number {
    return this.counts().reduce((sum, dataset) => sum + dataset.count, 0)
  }

  list(offset: number, limit: number): Reject[] {
    return this.db
      .all<Reject>(`SELECT ${FIELDS} FROM rejects WHERE task = ? LIMIT ? OFFSET ?`, this.task, limit, offset)
      .map((row) => ({ ...row, id: row.id || undefined }))
  }

  /** Everything, for a hand-over; `add` takes them back. */
  dump(): StoredReject[] {
    return this.db
      .all<StoredReject>(`SELECT ${FIELDS}, identity, feed, sent, tick FROM rejects WHERE task = ?`, this.task)
      .map((row) => ({ ...row, sent: Boolean(row.sent) }))
  }

  clear(): void {
    this.db.run('DELETE FROM rejects WHERE task = ?', this.task)
  }
}
