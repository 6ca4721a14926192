import type { TaskStatus } from '../api/status'
import { MillraceError } from '../errors'
import type { RunRequest } from '../store'
import { Condition } from '../util/condition'
import type { PipelineOptions } from './options'
import { assemble, type PipelineParts } from './parts'
import type { ExternalStatus, PipelineView } from './status'

const DRAIN_MS = 5000

export type PipelineRequest =
  | RunRequest
  /** The task has been edited. With `replan`, in more than its limits. */
  | { kind: 'edited'; replan: boolean }
  /** Retries at once, as after a laptop's sleep. */
  | { kind: 'wake' }

/** One run of a task, from taking the lease to giving it back. It does no I/O of its own. */
export class Pipeline {
  private readonly parts: PipelineParts
  private started = false
  private stopped?: Promise<void>

  constructor(private readonly options: PipelineOptions) {
    this.parts = assemble(options)
  }

  /** Aborts once it stops reading. Its reason is the failure, or a `cancelled` error. */
  get signal(): AbortSignal {
    return this.parts.supervisor.signal
  }

  /** What it is doing, to be read only. */
  get view(): PipelineView {
    return this.parts.status
  }

  /** Takes the lease, opens the indices and sets to work. For slices it gives a version below that of any later write. */
  async start(): Promise<{ reserved?: number }> {
    const { purpose, ownership, step } = this.options
    const { lease, planning, workers } = this.parts
    step?.('Taking the lease')
    await lease.acquire(await planning.persist(() => ownership.identify()))
    step?.('Preparing the indices')
    await (purpose.kind === 'requests' ? planning.visit() : this.resume())
    this.signal.throwIfAborted()
    this.started = true
    if (purpose.kind === 'prepare-slices') return { reserved: await this.leaveToSlices() }
    if (purpose.kind === 'sync') this.follow(purpose.justLoaded === true)
    for (const worker of workers) worker.start()
    return {}
  }

  /** Resolves once its work is queued. `caughtUp` waits for that work. */
  async request(request: PipelineRequest): Promise<void> {
    const { supervisor, writing, writer, planning, requests, topology } = this.parts
    if (request.kind === 'wake') {
      for (const part of [supervisor, writing, writer]) part.wake()
      for (const consumer of planning.following) consumer.start()
    } else if (request.kind === 'edited') {
      writer.throttle.setLimits(this.options.task().limits)
      writer.flush()
      if (request.replan) await planning.refresh()
    } else {
      // Nobody would hear that a repair outside a run had been passed over.
      const named = request.kind === 'repair' && this.options.purpose.kind === 'requests' ? request.repairs : []
      const closed = topology.paused.find(({ index }) =>
        named.some((one) => one.index === index && !topology.labelled(index)),
      )
      if (closed) throw MillraceError.from(closed.problem)
      await requests.carryOut(request)
    }
  }

  /** Resolves once all that was committed before the call is searchable and checkpointed, or listed as a reject. */
  async caughtUp(until: 'searchable' | 'acknowledged' = 'searchable'): Promise<void> {
    const { catchUp, checkpointer } = this.parts
    if (until === 'acknowledged') return catchUp.written()
    await catchUp.searchable()
    if (this.options.purpose.kind !== 'requests') await checkpointer.save()
  }

  status(outside: ExternalStatus = {}): TaskStatus {
    return this.parts.status.read(outside)
  }

  /** Stops reading, gives the writer a moment to drain, and releases the lease if it has. */
  stop(reason?: unknown): Promise<void> {
    // The lease is taken under the writer's supervisor, which otherwise outlives the reading.
    ;(this.started || this.parts.planning.ready ? this.parts.supervisor : this.parts.writing).stop(reason)
    return (this.stopped ??= this.drain())
  }

  private async resume(): Promise<void> {
    const { purpose, task, clock } = this.options
    const { checkpointer, planning, lease } = this.parts
    const stored = checkpointer.load()
    const first = !stored?.dropped && Object.keys(stored?.indices ?? {}).length === 0
    await planning.start({
      stored,
      load: task().mode !== 'follow' || !first,
      suspect: stored?.dropped === true && clock.now() < lease.lateUntil,
      hold: purpose.kind === 'prepare-slices',
    })
  }

  private leaveToSlices(): Promise<number> {
    const { topology, queue, lease } = this.parts
    for (const sync of topology.syncs) {
      const { keyed, linked, roots } = sync.dataset
      if (!linked && (keyed || roots.length === 0)) queue.leaveToSlices(sync)
    }
    return lease.reserveOne()
  }

  private follow(justLoaded: boolean): void {
    const { clock, note } = this.options
    const { topology, planning, queue, lease, lostRequests, checkpointer, checks } = this.parts
    // What no log keeps current is only as fresh as its last load. One that was interrupted is finished instead.
    const unfollowed = topology.syncs.filter((sync) => !planning.follows(sync))
    if (!justLoaded && unfollowed.every((sync) => !sync.scan && (sync.loaded || !sync.nextScan))) {
      for (const sync of unfollowed) if (sync.loaded) queue.rescan(sync, 'refresh')
    }
    if (lostRequests && clock.now() < lease.lateUntil) {
      note('info', 'The last run was cut off, and its requests may still land. The tables will be read again.')
      lostRequests.rescanAt(lease.lateUntil, topology.syncs)
    }
    checkpointer.start()
    checks?.start(() => this.caughtUp())
  }

  private async drain(): Promise<void> {
    const { writer, writing, planning, checkpointer, firstLoads, lease, checks } = this.parts
    const inTime = async (work: Promise<void>): Promise<void> => {
      const done = new Condition(this.options.clock)
      const waited = done.wait(DRAIN_MS)
      void work.catch(() => undefined).then(() => done.notifyAll())
      await waited
    }
    writer.throttle.setLimits({})
    writer.wake()
    await Promise.all([planning.ready ? checkpointer.save() : writer.barrier(), firstLoads.ended()].map(inTime))
    writing.stop()
    if (writer.idle) await inTime(lease.release())
    checks?.noticeDates()
  }
}
