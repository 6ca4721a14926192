import { escaped } from '../documents/json-text'
import type { Tally } from '../plan/plan'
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
  const counts = (texts: readonly string[]): number[] => {
    const found = texts.map(() => 0)
    for (const { at, count } of db.all<{ at: number; count: number }>(FIND, listOf(texts))) found[at] = count
    return found
  }
  return {
    counts,
    add(texts) {
      const before = counts(texts)
      db.run(ADD, listOf(texts))
      const latest = new Map<string, number>()
      return texts.map((text, at) => latest.set(text, (latest.get(text) ?? before[at]!) + 1).get(text)!)
    },
    rest: () => db.exec('COMMIT; PRAGMA cache_size = -500'),
    close: () => db.close(),
  }
}
