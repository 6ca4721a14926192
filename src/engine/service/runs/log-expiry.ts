import { withEnds } from '../../connectors'
import type { ServiceParts } from '../context'
import { logFailure } from '../log'
import type { Control } from '../tasks/task-repository'

const ASK_EVERY_MS = 10 * 60_000
/** The warning comes when this share of the retention is left. */
const WARN_AT = 0.25

/** Asks each source how long it keeps its log. A source that does not answer keeps its last figure. */
export async function noteRetention({ repository, secrets }: ServiceParts, name: string): Promise<void> {
  const retention = { ...repository.control(name).retention }
  await withEnds(await secrets.fill(repository.saved(name)), async ({ sources }) => {
    for (const [source, { log }] of sources) {
      const seconds = await log?.retentionSeconds().catch(() => retention[source])
      if (seconds) retention[source] = seconds
      else delete retention[source]
    }
  })
  repository.steer(name, { retention })
}

/** Keeps the time left to a paused task current, and warns before its position leaves the log. */
export class ExpiryWatch {
  private readonly askedAt = new Map<string, number>()
  private readonly warned = new Set<string>()
  private closed = false

  constructor(private readonly parts: ServiceParts) {}

  /** A running task is asked too, so that the figure is at hand when it stops. */
  tick(name: string, { wanted }: Control): void {
    if (wanted !== 'paused' && wanted !== 'running') return
    const key = `${wanted} ${name}`
    if (Date.now() - (this.askedAt.get(key) ?? 0) < ASK_EVERY_MS) return
    this.askedAt.set(key, Date.now())
    if (this.parts.repository.find(name)?.mode === 'load') return
    void noteRetention(this.parts, name)
      .catch(() => undefined)
      .then(() => !this.closed && wanted === 'paused' && this.warn(name))
      .catch(logFailure(this.parts.log, name))
  }

  close(): void {
    this.closed = true
  }

  private warn(name: string): void {
    const { repository, store, runs, log } = this.parts
    const status = runs.status(name)
    for (const { name: source, expiresAt } of status.state.kind === 'paused' ? status.sources : []) {
      const seconds = repository.control(name).retention?.[source]
      if (!expiresAt || !seconds || expiresAt - Date.now() > seconds * 1000 * WARN_AT) continue
      const key = `${name} ${source} ${expiresAt}`
      if (this.warned.has(key)) continue
      this.warned.add(key)
      const when = new Date(expiresAt).toISOString()
      const message = `The log of ${source} may lose this task's position at ${when}. Resuming later means a reload.`
      store.task(name).timeline.add('warning', message)
      log.warn({ task: name }, message)
    }
    runs.publish(status)
  }
}
