import type { Database } from './database'

/** JSON values of one kind, by id. */
export class Records<T> {
  constructor(
    private readonly db: Database,
    private readonly kind: string,
  ) {}

  get(id: string): T | undefined {
    const row = this.db.get<{ json: string }>('SELECT json FROM records WHERE kind = ? AND id = ?', this.kind, id)
    return row && (JSON.parse(row.json) as T)
  }

  /** In the order in which they were first put. */
  list(): T[] {
    return this.db
      .all<{ json: string }>('SELECT json FROM records WHERE kind = ? ORDER BY rowid', this.kind)
      .map((row) => JSON.parse(row.json) as T)
  }

  put(id: string, value: T): void {
    const sql = 'INSERT INTO records VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET json = excluded.json'
    this.db.run(sql, this.kind, id, JSON.stringify(value))
  }

  delete(id: string): void {
    this.db.run('DELETE FROM records WHERE kind = ? AND id = ?', this.kind, id)
  }
}

/** One JSON value. */
export interface StoredValue<T> {
  get(): T | undefined
  /** `undefined` removes it. */
  set(value: T | undefined): void
}

export function cell<T>(db: Database, kind: string, id: string): StoredValue<T> {
  const records = new Records<T>(db, kind)
  return {
    get: () => records.get(id),
    set: (value) => (value === undefined ? records.delete(id) : records.put(id, value)),
  }
}
