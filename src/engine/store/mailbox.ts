import type { Reject } from '../api/status'
import type { RowKey } from '../model/plan'
import type { Database } from './database'

export interface Repair {
  index: string
  /** Rows to read again and write. */
  rows: { feed: string; slot: RowKey }[]
  /** Documents to delete, unless a row turns out to make them. */
  extras: string[]
}

export type RunRequest =
  /** Read the tables again and remove extra documents; also retries paused tables. */
  | { kind: 'reload'; indices?: string[] }
  /** Ask again which indices the task may write to, as after a consent. */
  | { kind: 'reopen' }
  | { kind: 'retry-rejects'; only?: Pick<Reject, 'index' | 'table' | 'key'>[] }
  | { kind: 'repair'; repairs: Repair[] }
  /** Nothing but the wait that follows every request. */
  | { kind: 'catch-up' }

/**
 * Requests for a task's run, from any process. One stays here, across restarts, until it has been carried out and
 * all that was committed before it is searchable.
 */
export class Mailbox {
  constructor(
    private readonly db: Database,
    private readonly task: string,
  ) {}

  post(request: RunRequest): number {
    const sql = 'INSERT INTO requests (task, json) VALUES (?, ?) RETURNING n'
    return this.db.all<{ n: number }>(sql, this.task, JSON.stringify(request))[0]!.n
  }

  after(n: number): { n: number; request: RunRequest }[] {
    return this.db
      .all<{ n: number; json: string }>(
        'SELECT n, json FROM requests WHERE task = ? AND n > ? ORDER BY n',
        this.task,
        n,
      )
      .map((row) => ({ n: row.n, request: JSON.parse(row.json) as RunRequest }))
  }

  holds(n: number): boolean {
    return this.db.get('SELECT 1 FROM requests WHERE n = ?', n) !== undefined
  }

  remove(n: number): void {
    this.db.run('DELETE FROM requests WHERE n = ?', n)
  }

  clear(): void {
    this.db.run('DELETE FROM requests WHERE task = ?', this.task)
  }
}
