import { toProblem } from '../errors'
import type { Control } from './catalog'
import type { ServiceParts } from './context'
import { ExpiryWatch } from './log-expiry'
import { Scheduler } from './schedules'

const TICK_MS = 500

/** The service's clock. It passes on what other processes asked or did, and looks after the tasks that this one keeps. */
export class Watch {
  private readonly scheduler: Scheduler
  private readonly expiry: ExpiryWatch
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref()
  private readonly seen = new Map<string, string>()
  private revisions?: string
  private keeps: (name: string, control: Control) => boolean = () => false
  /** Whether anybody is shown the tasks of other processes. */
  private relaying = false

  constructor(private readonly parts: ServiceParts) {
    this.scheduler = new Scheduler(parts)
    this.expiry = new ExpiryWatch(parts)
  }

  /** Runs the schedules, and watches the log expiry, of the tasks that `keeps` picks. */
  keep(keeps: (name: string, control: Control) => boolean): void {
    this.keeps = keeps
  }

  relay(): void {
    this.relaying = true
  }

  tick(): void {
    const { catalog, log, supervisor } = this.parts
    try {
      supervisor.obey()
      const controls = catalog.listControls()
      for (const { name, ...control } of controls) {
        if (this.relaying && !supervisor.runOf(name)) this.relayStatus(name, control)
        if (!this.keeps(name, control)) continue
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
    const { supervisor } = this.parts
    const before = this.seen.get(name)
    const running = (wanted === 'running' || before?.startsWith('at ')) && supervisor.isRunning(name)
    if (!running && (before ?? wanted) === wanted) return void this.seen.set(name, wanted)
    const status = supervisor.status(name)
    const mark = running ? `at ${status.at}` : wanted
    this.seen.set(name, mark)
    if (mark !== before) supervisor.publish(status)
  }
}
