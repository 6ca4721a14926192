import { rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Verification } from '../api/verification'
import { MillraceError, problem } from '../errors'
import type { Records, Store } from '../store'
import { worded } from '../summaries/verification'
import { keyOf, noDifferences, type NewDifference, type StoredDifference, type DifferenceCounts } from './differences'
import { forgetPlaces, renamePlaces } from './self-check/positions'
import type { WholeProgress } from './whole'

const KEPT_PER_TASK = 50
const WATCH_MS = 300

/** The verifications of a state folder, with their differences. */
export class History {
  readonly progress: Records<WholeProgress & { index: string }>
  private readonly records: Records<Verification>

  constructor(private readonly store: Store) {
    this.records = store.records('verification')
    this.progress = store.records('verification-progress')
  }

  /**
   * Held while the verification runs or is repaired. The signal also aborts once the verification has been deleted,
   * by any process.
   */
  attend(id: string, given?: AbortSignal): { signal: AbortSignal; release(): void } {
    const unlock = this.store.lock(lockName(id), 250)
    if (!unlock)
      throw new MillraceError('bad-request', 'That verification is still running.', { remedy: 'Wait for it.' })
    const deleted = new AbortController()
    const watching = setInterval(() => {
      try {
        if (!this.has(id)) throw new MillraceError('cancelled', 'The task was deleted.')
      } catch (error) {
        deleted.abort(error)
      }
    }, WATCH_MS)
    return {
      signal: AbortSignal.any([deleted.signal, ...(given ? [given] : [])]),
      release: () => {
        clearInterval(watching)
        unlock()
        if (!this.has(id)) this.remove(id)
      },
    }
  }

  has(id: string): boolean {
    return this.store.db.get("SELECT 1 FROM records WHERE kind = 'verification' AND id = ?", id) !== undefined
  }

  folder(id: string): string {
    return join(this.store.folder, 'verifying', id)
  }

  get(id: string): Verification {
    const found = this.records.get(id)
    if (!found) throw new MillraceError('not-found', `There is no verification ${id}.`)
    return this.truthful(found)
  }

  /** Newest first. */
  list(task: string): Verification[] {
    const own = this.records.list().filter((one) => one.task === task)
    return own.reverse().map((one) => this.truthful(one))
  }

  create(verification: Verification): void {
    this.records.put(verification.id, verification)
  }

  /** Gives it as it is stored now, under its task's present name; undefined if it has been deleted. */
  save(verification: Verification): Verification | undefined {
    return this.store.db.transaction(() => {
      const task = this.records.get(verification.id)?.task
      if (task === undefined) return undefined
      const saved = worded({ ...verification, task })
      this.records.put(saved.id, saved)
      return saved
    })
  }

  rename(from: string, to: string): void {
    this.store.db.transaction(() => {
      for (const one of this.records.list()) if (one.task === from) this.records.put(one.id, { ...one, task: to })
      renamePlaces(this.store, from, to)
    })
  }

  /** Deletes all of a task's verifications, which cancels those that run, and what its self-check has kept. */
  forget(task: string): void {
    forgetPlaces(this.store, task)
    for (const { id, state } of this.list(task)) {
      // One that runs clears its own files away.
      if (state === 'running') this.records.delete(id)
      else this.remove(id)
    }
  }

  /** Drops what only a resumed verification needs. */
  dropProgress(id: string): void {
    this.progress.delete(id)
    rmSync(this.folder(id), { recursive: true, force: true })
  }

  /** Keeps the task's newest few. Of older unfinished ones, only the results stay. */
  prune(task: string): void {
    this.list(task).forEach(({ id, state }, at) => {
      if (state === 'running') return
      if (at >= KEPT_PER_TASK) this.remove(id)
      else if (at > 2) this.dropProgress(id)
    })
  }

  /** What is listed already is replaced. Gives those that are new. */
  add(id: string, differences: NewDifference[]): NewDifference[] {
    const { db } = this.store
    const sql = `INSERT INTO differences VALUES (?, ?, ?, ?, ?)
      ON CONFLICT (verification, indexName, id) DO UPDATE SET json = excluded.json RETURNING n`
    return db.transaction(() => {
      let last = this.count(id)
      return differences.filter((one) => {
        const [row] = db.all<{ n: number }>(sql, id, last + 1, one.index, keyOf(one), JSON.stringify(one))
        return row!.n > last && ++last
      })
    })
  }

  revise(id: string, differences: StoredDifference[]): void {
    const { db } = this.store
    const sql = 'UPDATE differences SET json = ? WHERE verification = ? AND n = ?'
    db.transaction(() => differences.forEach(({ n, ...one }) => db.run(sql, JSON.stringify(one), id, n)))
  }

  /** Differences are numbered from 1, without gaps. */
  differences(id: string, offset: number, limit: number): StoredDifference[] {
    const sql = 'SELECT n, json FROM differences WHERE verification = ? AND n > ? ORDER BY n LIMIT ?'
    return this.store.db
      .all<{ n: number; json: string }>(sql, id, offset, limit)
      .map(({ n, json }) => ({ ...(JSON.parse(json) as StoredDifference), n }))
  }

  *pages(id: string, size: number): Iterable<StoredDifference[]> {
    for (let offset = 0; offset < this.count(id); offset += size) yield this.differences(id, offset, size)
  }

  count(id: string): number {
    return (
      this.store.db.get<{ n: number | null }>('SELECT max(n) AS n FROM differences WHERE verification = ?', id)!.n ?? 0
    )
  }

  /** How many of each kind are not repaired. */
  tally(id: string, index: string): DifferenceCounts {
    const sql = `SELECT json ->> 'kind' AS kind, count(*) AS count FROM differences
      WHERE verification = ? AND indexName = ? AND json ->> 'repaired' IS NOT 1 GROUP BY 1`
    const rows = this.store.db.all<{ kind: string; count: number }>(sql, id, index)
    return {
      ...noDifferences(),
      ...Object.fromEntries(rows.map((row) => [row.kind, row.count])),
    }
  }

  private remove(id: string): void {
    this.dropProgress(id)
    this.records.delete(id)
    this.store.db.run('DELETE FROM differences WHERE verification = ?', id)
  }

  /** An older release knew fewer kinds of difference, and a process that died could not say so. */
  private truthful(stored: Verification): Verification {
    const indices = stored.indices.map((one) => ({ ...noDifferences(), ...one }))
    if (stored.state !== 'running' || this.store.locked(lockName(stored.id))) return worded({ ...stored, indices })
    const interrupted = problem('cancelled', 'The verification was interrupted.', 'Resume it.')
    return worded({ ...stored, indices, state: 'failed', problem: interrupted })
  }
}

/** A task's own lock has its name, which holds no line break. */
function lockName(id: string): string {
  return `verification\n${id}`
}
