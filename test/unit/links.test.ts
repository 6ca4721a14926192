import { readFileSync } from 'node:fs'
import { expect, it, onTestFinished } from 'vitest'
import { Database } from '../../src/engine/store/database'
import { Links } from '../../src/engine/store/links'

const ROWS = ['a', 'b'].flatMap((task) =>
  ['i', 'j'].flatMap((identity) =>
    ['f', 'g'].map((feed, live) => ({
      task,
      identity,
      id: `of ${feed}`,
      feed,
      slot: task + identity,
      live,
    })),
  ),
)

/** Two tasks with the same indices, datasets and ids, as 0.1.0 stored them. */
function upgraded() {
  const db = new Database('')
  onTestFinished(() => db.close())
  db.exec(readFileSync(new URL('stored-formats/0.1.0/state.sql', import.meta.url), 'utf8'))
  for (const row of ROWS) db.run('INSERT INTO links VALUES (?, ?, ?, ?, ?, ?)', ...Object.values(row))
  db.migrate()
  return { a: new Links(db, 'a'), b: new Links(db, 'b') }
}

it('keeps every link through the upgrade', () => {
  const links = upgraded()
  expect(Object.entries(links).flatMap(([task, own]) => own.dump().map((link) => ({ task, ...link })))).toEqual(ROWS)
  expect(links.b.holder('j', 'of g')).toEqual({ feed: 'g', slot: 'bj', live: 1 })
})

it('takes back a dump of several indices and feeds', () => {
  const { a, b } = upgraded()
  b.clear()
  b.restore(a.dump())
  expect(b.dump()).toEqual(a.dump())
  expect(b.holder('j', 'of g')).toEqual({ feed: 'g', slot: 'aj', live: 1 })
})

it('gives an id to one row of an index, whichever feed asks', () => {
  const { a } = upgraded()
  const own = a.of('i', 'new')
  expect([own.claim('of g', '1'), own.claim('of f', '1'), own.claim('of f', '2')]).toEqual([false, true, false])
  expect([own.idsOf('1'), a.idsOf('i', 'f', 'ai'), a.idsOf('j', 'f', 'aj')]).toEqual([['of f'], [], ['of f']])
})

it('forgets one feed, or one task, and no other', () => {
  const { a, b } = upgraded()
  a.clearDataset('i', 'f')
  expect([a.count(), b.count()]).toEqual([3, 4])
  b.clear()
  b.of('k', 'f')
  expect([a.count(), b.count(), b.holder('k', 'of g')]).toEqual([3, 0, undefined])
})
