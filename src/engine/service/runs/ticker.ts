import { toProblem } from '../../errors'
import type { ServiceParts } from '../context'
import type { Control } from '../tasks/task-repository'
import { ExpiryWatch } from './log-expiry'
import { Scheduler } from './schedules'

const TICK_MS = 500

/** The service's clock. It passes on what other processes asked or did, and looks after the tasks that this one keeps. */
export class Ticker {
  private readonly scheduler: Scheduler
  private readonly expiry: ExpiryWatch
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref()
  private readonly seen = new Map<string, string>()
  private revisions?: string
  private readonly kept = new Set<string>()
  /** The app keeps its own tasks, and shows those of other processes. */
  private forApp = false

  constructor(private readonly parts: ServiceParts) {
    this.scheduler = new Scheduler(parts)
    this.expiry = new ExpiryWatch(parts)
  }

  /** Runs this task's schedules from now on, and watches the expiry of its log. */
  keepTask(name: string): void {
    this.kept.add(name)
  }

  keepAppTasks(): void {
    this.forApp = true
  }

  tick(): void {
    const { repository, log, runs } = this.parts
    try {
      runs.obey()
      const controls = repository.listControls()
      for (const { name, ...control } of controls) {
        if (this.forApp && !runs.runOf(name)) this.relayStatus(name, control)
        if (!this.kept.has(name) && !(this.forApp && control.keeper === 'app')) continue
        this.scheduler.tick(name, control)
        this.expiry.tick(name, control)
      }
      const revisions = JSON.stringify(controls.map(({ name, revision }) => [name, revision]))
      if (revisions !== (this.revisions ?? revisions)) this.parts.emit({ kind: 'changed' })
      this.revisions = revisions
    } catch (error) {
      log.error(toProblem(error), 'The state folder could not be read.')
    }
  }

  async close(): Promise<void> {
    clearInterval(this.timer)
    this.expiry.close()
    await this.scheduler.close()
  }

  /** Reads the status only of a task that may be running elsewhere, or has just stopped. */
  private relayStatus(name: string, { wanted }: Control): void {
    const { runs } = this.parts
    const before = this.seen.get(name)
    const running = (wanted === 'running' || before?.startsWith('at ')) && runs.isRunning(name)
    if (!running && (before ?? wanted) === wanted) return void this.seen.set(name, wanted)
    const status = runs.status(name)
    const mark = running ? `at ${status.at}` : wanted
    this.seen.set(name, mark)
    if (mark !== before) runs.publish(status)
  }
}
