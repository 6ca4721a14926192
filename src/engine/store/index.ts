import { createHash } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { MillraceError } from '../errors'
import { Database } from './database'
import { Records } from './records'
import { TaskStore } from './task-store'

export type * from './checkpoint'
export type * from '../model/identity'
export type { Repair, RunRequest } from './mailbox'
export type { Records, TaskStore }

const SQLITE_BUSY = 5

/** The state folder. Several processes may have it open at once. It never holds a secret. */
export class Store {
  readonly db: Database

  constructor(readonly folder: string) {
    try {
      mkdirSync(join(folder, 'locks'), { recursive: true, mode: 0o700 })
    } catch (cause) {
      throw new MillraceError('store-failed', `Cannot use ${folder} for state: ${(cause as Error).message}.`, { cause })
    }
    this.db = new Database(join(folder, 'millrace.db'))
    this.db.migrate()
  }

  /** A collection such as `task`, `connection` or `draft`. */
  records<T>(kind: string): Records<T> {
    return new Records<T>(this.db, kind)
  }

  task(name: string): TaskStore {
    return new TaskStore(this.db, name)
  }

  /**
   * Takes a lock that the system frees when the process dies, and gives the function that frees it. Gives undefined
   * if it is still held after `waitMs`. A run holds the lock of its task's name.
   */
  lock(name: string, waitMs = 0): (() => void) | undefined {
    const file = createHash('sha256').update(name).digest('hex').slice(0, 32)
    const lock = new Database(join(this.folder, 'locks', file), waitMs)
    try {
      lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE')
      return () => lock.close()
    } catch (error) {
      lock.close()
      if (((error as Error).cause as { errcode?: number }).errcode === SQLITE_BUSY) return undefined
      throw error
    }
  }

  /** Whether any process holds the lock. */
  locked(name: string): boolean {
    const free = this.lock(name)
    free?.()
    return !free
  }

  close(): void {
    this.db.close()
  }
}
