import type { TaskStatus } from '../api/status'
import type { Identity } from '../model/identity'
import type { TableRef } from '../model/table'
import type { LeaseRecord, LeaseRegistry } from '../model/target'
import type { Checkpoint, CheckpointSchemas, LeaseState } from './checkpoint'
import type { Database } from './database'
import { Links } from './links'
import { Mailbox } from './mailbox'
import { cell, Records, type StoredValue } from './records'
import { Rejects } from './rejects'
import { Timeline } from './timeline'

/** The kinds of record that a task's name is the key of. */
const CELLS = ['checkpoint', 'schemas', 'tenure', 'status', 'lease', 'identity', 'tables']
const TABLES = ['timeline', 'requests', 'rejects', 'holders']

/** What the runs of one task keep. */
export class TaskStore {
  readonly checkpoint: StoredValue<Checkpoint>
  readonly schemas: StoredValue<CheckpointSchemas>
  /** A hand-over carries it with the checkpoint, the rejects and the links. */
  readonly leaseState: StoredValue<LeaseState>
  /** The last that a run published, for other processes and for a task that is not running. */
  readonly status: StoredValue<TaskStatus>
  readonly identity: StoredValue<Identity>
  /** By source, the tables that the task has taken. One that is no longer listed may be hidden, not gone. */
  readonly tables: StoredValue<Record<string, TableRef[]>>
  /** The ids of the tasks that were deleted from this folder, which no new task may take up. */
  readonly deletedIds: Records<true>
  readonly rejects: Rejects
  readonly links: Links
  readonly mailbox: Mailbox
  readonly timeline: Timeline
  private readonly lease: StoredValue<{ record: LeaseRecord; stamp: string }>

  constructor(
    readonly db: Database,
    readonly task: string,
  ) {
    this.checkpoint = cell(db, 'checkpoint', task)
    this.schemas = cell(db, 'schemas', task)
    this.leaseState = cell(db, 'tenure', task)
    this.status = cell(db, 'status', task)
    this.lease = cell(db, 'lease', task)
    this.identity = cell(db, 'identity', task)
    this.tables = cell(db, 'tables', task)
    this.deletedIds = new Records(db, 'deleted')
    this.rejects = new Rejects(db, task)
    this.links = new Links(db, task)
    this.mailbox = new Mailbox(db, task)
    this.timeline = new Timeline(db, task)
  }

  /** For a target that cannot hold a lease. The task's lock already keeps this folder's runs apart. */
  get localLeases(): LeaseRegistry {
    return {
      read: async () => this.lease.get(),
      write: async (_task, record) => {
        this.lease.set({ record, stamp: record.run })
        return record.run
      },
    }
  }

  /** Absent until a task from a file has first run. A task that 0.1.0 ran has its name for an id. */
  get id(): string | undefined {
    return this.identity.get()?.id ?? (this.leaseState.get() ? this.task : undefined)
  }

  /** Other processes change it too, so it is read and written in one transaction. */
  changeIdentity(change: (identity: Identity) => Identity): void {
    this.db.durably(() => {
      const identity = { ...this.identity.get(), id: this.id }
      this.identity.set({ ...identity, ...change(identity) })
    })
  }

  /** Gives all that is kept to another name. */
  rename(name: string): void {
    this.db.transaction(() => {
      this.changeIdentity(() => ({}))
      new TaskStore(this.db, name).erase()
      for (const kind of CELLS)
        this.db.run('UPDATE OR REPLACE records SET id = ? WHERE kind = ? AND id = ?', name, kind, this.task)
      for (const table of TABLES) this.db.run(`UPDATE ${table} SET task = ? WHERE task = ?`, name, this.task)
    })
  }

  /** Forgets what the target holds. */
  dropProgress(): void {
    this.db.transaction(() => {
      this.checkpoint.set(undefined)
      this.schemas.set(undefined)
      this.rejects.clear()
      this.links.clear()
    })
  }

  /** Keeps only the local lease, whose versions must go on growing if the name is used again. */
  erase(): void {
    this.db.transaction(() => {
      this.dropProgress()
      for (const kept of [this.leaseState, this.status, this.identity, this.tables]) kept.set(undefined)
      this.mailbox.clear()
      this.timeline.clear()
    })
  }
}
