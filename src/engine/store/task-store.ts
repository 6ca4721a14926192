import type { TaskStatus } from '../api/status'
import type { LeaseRecord, LeaseRegistry } from '../targets/target'
import type { Checkpoint, Tenure } from './checkpoint'
import type { Database } from './database'
import { Links } from './links'
import { Mailbox } from './mailbox'
import { cell, type Cell } from './records'
import { Rejects } from './rejects'
import { Timeline } from './timeline'

/** What the runs of one task keep. */
export class TaskStore {
  readonly checkpoint: Cell<Checkpoint>
  /** A hand-over carries it with the checkpoint, the rejects and the links. */
  readonly tenure: Cell<Tenure>
  /** The last that a run published, for other processes and for a task that is not running. */
  readonly status: Cell<TaskStatus>
  readonly rejects: Rejects
  readonly links: Links
  readonly mailbox: Mailbox
  readonly timeline: Timeline
  private readonly lease: Cell<{ record: LeaseRecord; stamp: string }>

  constructor(
    readonly db: Database,
    task: string,
  ) {
    this.checkpoint = cell(db, 'checkpoint', task)
    this.tenure = cell(db, 'tenure', task)
    this.status = cell(db, 'status', task)
    this.lease = cell(db, 'lease', task)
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

  /** Forgets what the target holds. */
  dropProgress(): void {
    this.db.transaction(() => {
      this.checkpoint.set(undefined)
      this.rejects.clear()
      this.links.clear()
    })
  }

  /** Keeps only the local lease, whose versions must go on growing if the name is used again. */
  erase(): void {
    this.db.transaction(() => {
      this.dropProgress()
      this.tenure.set(undefined)
      this.status.set(undefined)
      this.mailbox.clear()
      this.timeline.clear()
    })
  }
}
