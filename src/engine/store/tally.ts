import type { Tally } from '../plan/plan'
import { Database } from './database'

export function createTally(): Tally {
  const db = new Database('')
  db.exec('PRAGMA journal_mode = OFF; CREATE TABLE tally (text TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID')
  const add = 'INSERT INTO tally VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count'
  const find = 'SELECT count FROM tally WHERE text = ?'
  const each = (sql: string, texts: readonly string[]): number[] =>
    db.transaction(() => texts.map((text) => db.all<{ count: number }>(sql, text)[0]?.count ?? 0))
  return {
    add: (texts) => each(add, texts),
    counts: (texts) => each(find, texts),
    close: () => db.close(),
  }
}
