import { escaped } from '../documents/json-text'
import type { Tally } from '../model/plan'
import { Database } from './database'

const FIND = 'SELECT key AS at, count FROM json_each(?) CROSS JOIN tally ON text = value'
const ADD = 'INSERT INTO tally SELECT value, 1 FROM json_each(?) WHERE true ON CONFLICT DO UPDATE SET count = count + 1'

/** One statement takes a whole list. Its texts are kept escaped, so that SQLite meets no NUL or lone surrogate. */
const listOf = (texts: readonly string[]): string => JSON.stringify(texts.map(escaped))

export function createTally(): Tally {
  const db = new Database('')
  db.exec('PRAGMA journal_mode = OFF; CREATE TABLE tally (text TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID')
  // A commit would write out the cache each time.
  db.exec('PRAGMA cache_size = -12000; BEGIN')
  const counts = (texts: readonly string[], list = listOf(texts)): number[] => {
    const found = texts.map(() => 0)
    for (const { at, count } of db.all<{ at: number; count: number }>(FIND, list)) found[at] = count
    return found
  }
  return {
    counts,
    add(texts) {
      const list = listOf(texts)
      const before = counts(texts, list)
      db.run(ADD, list)
      const latest = new Map<string, number>()
      return texts.map((text, at) => {
        const count = (latest.get(text) ?? before[at]!) + 1
        latest.set(text, count)
        return count
      })
    },
    rest: () => db.exec('COMMIT; PRAGMA cache_size = -500'),
    close: () => db.close(),
  }
}
