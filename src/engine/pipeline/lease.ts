import { MillraceError } from '../errors'
import type { LeaseRecord, LeaseRegistry } from '../model/target'
import { type FoundLease, FRESH_MS, watchLease } from '../ownership/liveness'
import type { LeaseState } from '../store/checkpoint'
import type { StoredValue } from '../store/records'
import type { Supervisor } from '../util/supervisor'
import type { Versions } from './writer'

const RENEW_MS = 2500
/** Versions follow the clock. A renewal reserves this stretch of it. */
const BLOCK_MS = RENEW_MS + 1000

export interface LeaseOptions {
  /** The task's name, for messages. */
  task: string
  run: string
  holder: string
  registry: LeaseRegistry
  versionsPerMs: number
  lateWriteMs: number
  leaseState: StoredValue<LeaseState>
  supervisor: Supervisor
  /** Called, before the lease is taken, if another state folder may have written since this one did. */
  onStranger(): void
  onWait(holder: string): void
}

/** The right to write for one task, and the versions to write with. */
export class Lease implements Versions {
  /** A lost request of an earlier run may land until this time. */
  lateUntil = 0
  /** When the target last answered a renewal. */
  heardAt?: number
  private id = ''
  private stamp?: string
  private last = 0
  private ceiling = 0
  private renewedAt = -Infinity
  private renewal?: Promise<void>

  constructor(private readonly options: LeaseOptions) {}

  /** Takes the lease of the task with this id, and keeps it until the supervisor stops. */
  async acquire(id: string): Promise<void> {
    this.id = id
    const { supervisor, leaseState, run } = this.options
    do await this.awaitTurn()
    while (!(await supervisor.persist(() => this.reserve())))
    leaseState.set({ ...leaseState.get(), runs: [run] })
    supervisor.spawn(async () => {
      for (;;) {
        await supervisor.sleep(RENEW_MS)
        await this.renew()
      }
    })
  }

  next(): number | undefined {
    const { supervisor, versionsPerMs } = this.options
    const now = supervisor.clock.now()
    const version = Math.max(this.last + 1, Math.floor(now * versionsPerMs))
    const fresh = now >= this.renewedAt && now < this.renewedAt + FRESH_MS
    return fresh && version <= this.ceiling ? (this.last = version) : undefined
  }

  /** A version that this run will not use itself. */
  async reserveOne(): Promise<number> {
    for (;;) {
      const version = this.next()
      if (version !== undefined) return version
      await this.renew()
    }
  }

  renew(skip = false): Promise<void> {
    if (skip) this.last = this.ceiling
    return (this.renewal ??= this.options.supervisor
      .persist(async () => {
        while (!(await this.reserve())) await this.confirm()
      })
      .finally(() => (this.renewal = undefined)))
  }

  /** Says that nothing is in flight, so that the next run need not wait. Call it after the supervisor has stopped. */
  async release(): Promise<void> {
    const { registry } = this.options
    if (this.renewedAt === -Infinity) return
    await this.renewal?.catch(() => undefined)
    const record = this.record(this.last, true)
    if (await registry.write(this.id, record, this.stamp)) return
    await this.confirm()
    await registry.write(this.id, record, this.stamp)
  }

  /** Returns once nobody else holds the lease, having noted what the last run left behind. */
  private async awaitTurn(): Promise<void> {
    const { supervisor, registry, task, leaseState, run, lateWriteMs } = this.options
    const known = leaseState.get()
    const read = (): Promise<FoundLease> => supervisor.persist(() => registry.read(this.id))
    let found = await read()
    const ours = found !== undefined && known?.runs.includes(found.record.run) === true

    if (found && !ours && !found.record.released) {
      this.options.onWait(found.record.holder)
      const watched = await watchLease(found, read, {
        now: () => supervisor.clock.now(),
        sleep: (ms) => supervisor.sleep(ms),
      })
      found = watched.found
      if (watched.running) {
        throw new MillraceError('lease-held', `The task "${task}" is already running on ${found!.record.holder}.`)
      }
    }

    const now = supervisor.clock.now()
    const lastSend = ours ? Math.min(now, known?.freshUntil ?? now) : now
    const unclean = found !== undefined && !found.record.released
    const recorded = Math.max(known?.lateUntil ?? 0, found?.record.lateUntil ?? 0, unclean ? lastSend + lateWriteMs : 0)
    // A time from a clock that was ahead is no reason to wait longer than a request sent now could take.
    this.lateUntil = Math.min(recorded, now + lateWriteMs)
    if (!ours && (found || known)) this.options.onStranger()
    leaseState.set({ runs: [...(ours ? known.runs : []), run], lateUntil: this.lateUntil, ceiling: known?.ceiling })
    this.stamp = found?.stamp
    this.last = this.ceiling = found ? found.record.ceiling : (known?.ceiling ?? 0)
  }

  /** Gives false if the record has changed since it was last seen. */
  private async reserve(): Promise<boolean> {
    const { supervisor, registry, leaseState, versionsPerMs } = this.options
    const now = supervisor.clock.now()
    const ceiling = Math.max(
      this.ceiling,
      Math.max(this.last, Math.floor(now * versionsPerMs)) + BLOCK_MS * versionsPerMs,
    )
    const stamp = await registry.write(this.id, this.record(ceiling, false), this.stamp)
    if (stamp === undefined) return false
    leaseState.set({ runs: [], ...leaseState.get(), freshUntil: now + FRESH_MS, ceiling })
    this.stamp = stamp
    this.ceiling = ceiling
    this.renewedAt = now
    this.heardAt = supervisor.clock.now()
    return true
  }

  /** A renewal whose reply was lost changes the stamp too: tells that from a takeover. */
  private async confirm(): Promise<void> {
    const { registry, task, run } = this.options
    const found = await registry.read(this.id)
    if (found && found.record.run !== run) {
      this.renewedAt = -Infinity
      throw new MillraceError('lease-lost', `The task "${task}" was taken over by a run on ${found.record.holder}.`)
    }
    this.stamp = found?.stamp
  }

  private record(ceiling: number, released: boolean): LeaseRecord {
    return { run: this.options.run, holder: this.options.holder, ceiling, released, lateUntil: this.lateUntil }
  }
}
