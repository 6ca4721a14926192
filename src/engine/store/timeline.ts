import type { TimelineEvent } from '../api/status'
import type { Database } from './database'

const KEPT = 500

/** A task's latest events. */
export class Timeline {
  constructor(
    private readonly db: Database,
    private readonly task: string,
  ) {}

  add(level: TimelineEvent['level'], message: string): void {
    this.db.transaction(() => {
      this.db.run('INSERT INTO timeline VALUES (NULL, ?, ?, ?, ?)', this.task, Date.now(), level, message)
      const oldest = `SELECT n FROM timeline WHERE task = ? ORDER BY n DESC LIMIT 1 OFFSET ${KEPT}`
      this.db.run(`DELETE FROM timeline WHERE task = ? AND n <= (${oldest})`, this.task, this.task)
    })
  }

  /** Newest first. */
  list(): TimelineEvent[] {
    return this.db
      .all<TimelineEvent>('SELECT at, level, message FROM timeline WHERE task = ? ORDER BY n DESC', this.task)
      .map((row) => ({ ...row }))
  }

  clear(): void {
    this.db.run('DELETE FROM timeline WHERE task = ?', this.task)
  }
}
