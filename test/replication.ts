import { expect } from 'vitest'
import type { Task } from '../src/engine/model/task'
import { startRun, type Run } from '../src/engine/run'
import { createService } from '../src/engine/service'
import { type Choice, Store } from '../src/engine/store'
import { tempDir, uniqueName } from './rig'

/** The self-check would mend what a fault of the log path leaves wrong, and so hide it. */
const UNCHECKED = { selfCheckRowsPerSecond: 0 }

/** A task in this process, with a state folder of its own. Call `close` when done. */
export class Replication {
  readonly store = new Store(tempDir())
  task: Task
  run?: Run
  checkEveryMs?: number

  constructor(task: Omit<Task, 'version' | 'name'> & { name?: string }) {
    this.task = {
      version: 1,
      name: uniqueName('task'),
      ...task,
      limits: { lateWriteSeconds: 2, ...UNCHECKED, ...task.limits },
    }
  }

  get state() {
    return this.store.task(this.task.name)
  }

  /** Starts or resumes, and returns once the indices are prepared. */
  async start() {
    this.run = startRun({ definition: { task: this.task }, store: this.store, checkEveryMs: this.checkEveryMs })
    await this.run.ready
    return this.run
  }

  /** Starts if need be, and gives the status once all that is committed is searchable. */
  async caughtUp() {
    const run = this.run ?? (await this.start())
    await run.caughtUp()
    return run.status()
  }

  /** The same, with no reject and no paused table. */
  async clean() {
    const status = await this.caughtUp()
    expect(this.state.rejects.list(0, 5)).toEqual([])
    expect(status.tables.filter((table) => table.problem)).toEqual([])
    return status
  }

  /** Waits until a table is paused for want of a consent, and gives it. */
  async consentOnceAsked(choice: Choice) {
    await expect.poll(() => this.run!.status().state).toMatchObject({ problem: { code: 'index-occupied' } })
    const { calls, close } = await createService({ stateDir: this.store.folder })
    const { indices } = await calls.reviewConsent(this.task, choice)
    await calls
      .giveConsents(
        this.task.name,
        indices.flatMap(({ consent }) => consent ?? []),
      )
      .finally(close)
  }

  async edit(change: Partial<Task>) {
    this.task = { ...this.task, ...change, limits: { ...UNCHECKED, ...(change.limits ?? this.task.limits) } }
    await this.run?.update({ task: this.task })
  }

  async stop() {
    const { run } = this
    this.run = undefined
    return run?.stop()
  }

  async close() {
    await this.stop()
    this.store.close()
  }
}
