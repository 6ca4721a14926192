import { rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Difference, Verification } from '../api/verification'
import { MillraceError, problem } from '../errors'
import type { Records, Store } from '../store'
import type { WholeProgress } from './whole'

const KEPT_PER_TASK = 50

/** A difference with what a repair needs. */
export interface StoredDifference extends Difference {
  feed?: string
}

/** The verifications of a state folder, with their differences. */
export class History {
  readonly progress: Records<WholeProgress & { index: string }>
  private readonly records: Records<Verification>

  constructor(private readonly store: Store) {
    this.records = store.records('verification')
    this.progress = store.records('verification-progress')
  }

  /** Held while the verification runs or is repaired. */
  lock(id: string): () => void {
    const unlock = this.store.lock(lockName(id), 250)
    if (!unlock)
      throw new MillraceError('bad-request', 'That verification is still running.', { remedy: 'Wait for it.' })
    return unlock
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

  save(verification: Verification): void {
    this.records.put(verification.id, verification)
  }

  /** Drops what only a resumed verification needs. */
  dropProgress(id: string): void {
    this.progress.delete(id)
    rmSync(this.folder(id), { recursive: true, force: true })
  }

  /** Keeps the task's newest few. Of older unfinished ones, only the results stay. */
  prune(task: string, keep = KEPT_PER_TASK): void {
    this.list(task).forEach(({ id, state }, at) => {
      if (state === 'running') return
      if (at > 2 || at >= keep) this.dropProgress(id)
      if (at < keep) return
      this.records.delete(id)
      this.store.db.run('DELETE FROM differences WHERE verification = ?', id)
    })
  }

  /** A document that is listed already is replaced. */
  add(id: string, differences: Omit<StoredDifference, 'n'>[]): void {
    const { db } = this.store
    const sql = `INSERT INTO differences
      VALUES (?1, (SELECT coalesce(max(n), 0) + 1 FROM differences WHERE verification = ?1), ?2, ?3, ?4)
      ON CONFLICT (verification, indexName, id) DO UPDATE SET json = excluded.json`
    db.transaction(() => {
      for (const difference of differences) db.run(sql, id, difference.index, difference.id, JSON.stringify(difference))
    })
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
  tally(id: string, index: string): Record<Difference['kind'], number> {
    const sql = `SELECT json ->> 'kind' AS kind, count(*) AS count FROM differences
      WHERE verification = ? AND indexName = ? AND json ->> 'repaired' IS NOT 1 GROUP BY 1`
    const rows = this.store.db.all<{ kind: string; count: number }>(sql, id, index)
    return {
      missing: 0,
      different: 0,
      extra: 0,
      unverified: 0,
      ...Object.fromEntries(rows.map((row) => [row.kind, row.count])),
    }
  }

  private truthful(verification: Verification): Verification {
    if (verification.state !== 'running' || this.store.locked(lockName(verification.id))) return verification
    return {
      ...verification,
      state: 'failed',
      problem: problem('cancelled', 'The verification was interrupted.', 'Resume it.'),
    }
  }
}

/** A task's own lock has its name, which holds no line break. */
function lockName(id: string): string {
  return `verification\n${id}`
}
