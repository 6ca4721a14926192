import type { Page, Range } from '../plan/plan'
import type { Context } from './context'
import type { Lane, Pass } from './lane'
import { startWorkers } from './workers'

const WORKERS = 4
/** Below this many rows, finding the cuts takes longer than they save. */
const SPLIT_FROM_ROWS = 10_000
/** Pages that a range may read before it lets other tables have a turn. */
const TURN_PAGES = 50
const LONGEST_REST_MS = 60_000

interface Job {
  lane: Lane
  pass: Pass
  rest: { range: Range }
}

/** Reads whole feeds, in parallel key ranges. That is the load, and every rescan. */
export class Scanner {
  private readonly jobs: Job[] = []
  private newcomersTurn = true

  constructor(private readonly context: Context) {}

  start(): void {
    startWorkers(this.context, WORKERS, () => this.work())
  }

  private async work(): Promise<void> {
    const { agenda } = this.context
    for (const lane of agenda.resuming) this.queue(lane, lane.pass!)
    agenda.resuming.clear()
    // Ranges that have begun and tables that have not take turns, so that neither waits for a long load.
    const { lane, waitMs } = this.newcomersTurn || this.jobs.length === 0 ? this.nextLane() : { waitMs: 0 }
    this.newcomersTurn = !lane
    const job = lane ? undefined : this.jobs.shift()
    if (lane) await this.begin(lane)
    else if (job) await this.scan(job)
    else await agenda.bell.wait(waitMs)
  }

  private nextLane(): { lane?: Lane; waitMs: number } {
    const now = this.context.supervisor.clock.now()
    let waitMs = Infinity
    for (const lane of this.context.agenda.wanting) {
      // A whole sweep needs the index's scans to have ended, so each lane gets only one scan in before it.
      const due = [...lane.outlet.sweeps].filter((sweep) => !sweep.where && sweep.notBefore <= now)
      if (due.some((sweep) => sweep.begun || sweep.feeds.has(lane.feed.id))) continue
      if (lane.pass || this.context.doubted(lane)) continue
      if (lane.restUntil <= now) return { lane, waitMs: 0 }
      waitMs = Math.min(waitMs, lane.restUntil - now)
    }
    return { waitMs }
  }

  private async begin(lane: Lane): Promise<void> {
    const { agenda, stage, attempt, reads } = this.context
    const pass = agenda.beginPass(lane, lane.wanted!)
    lane.wanted = undefined
    agenda.wanting.delete(lane)
    stage.clearRejects(lane)
    const parts = lane.feed.estimatedRows < SPLIT_FROM_ROWS ? 1 : WORKERS
    const ranges = await attempt(lane, () => reads.ask(lane, () => lane.feed.split(parts)))
    if (!ranges) return
    pass.ranges = new Set(ranges.map((range) => ({ range })))
    this.queue(lane, pass)
  }

  private queue(lane: Lane, pass: Pass): void {
    this.context.firstLoads.notice(lane.outlet)
    for (const rest of pass.ranges!) this.jobs.push({ lane, pass, rest })
    if (pass.ranges!.size === 0) this.finish(lane, pass)
    this.context.agenda.bell.ring()
  }

  private async scan(job: Job): Promise<void> {
    const { lane, pass, rest } = job
    const { reads, writer, attempt, agenda } = this.context
    let tried = false
    await attempt(lane, async () => {
      if (tried && !lane.feed.keyed) {
        // A broken stream cannot go on where it was, and its rows have been counted: start the feed afresh.
        if (lane.pass === pass) agenda.rescan(lane, true, pass.ticket)
        return this.advance(job, { entries: [] }, false)
      }
      tried = true
      const pages = lane.feed.scan(rest.range)
      const next = async (): Promise<Page> => ((await pages.next()).value as Page | undefined) ?? { entries: [] }
      try {
        for (let turn = 1; !lane.retired && pass.ranges!.has(rest); turn++) {
          if (turn > TURN_PAGES && lane.feed.keyed) {
            if (this.jobs.length > 0 || this.nextLane().lane) return void this.jobs.push(job)
            turn = 0
          }
          await writer.room(false)
          await reads.read(lane, { paging: true, ticket: pass.ticket }, next, (page) => this.advance(job, page, true))
          writer.flush()
        }
      } finally {
        await pages.return?.()
      }
    })
  }

  private advance({ lane, pass, rest }: Job, page: Page, whole: boolean): void {
    lane.rowsRead += page.entries.length
    if (page.rest) return void (rest.range = page.rest)
    if (!whole) pass.broken = true
    pass.ranges!.delete(rest)
    if (pass.ranges!.size === 0) this.finish(lane, pass)
  }

  private finish(lane: Lane, pass: Pass): void {
    const { agenda, supervisor } = this.context
    const now = supervisor.clock.now()
    if (lane.loaded || pass.broken) lane.restUntil = now + Math.min(LONGEST_REST_MS, now - pass.startedAt)
    if (!pass.broken) {
      lane.loaded = true
      lane.sliced = false
      if (pass.sweep) agenda.sweep(lane.outlet, { feeds: [lane.feed.id] }, pass.ticket)
    }
    lane.complete = !pass.broken
    lane.scanned = { at: now, ms: now - pass.startedAt }
    agenda.endPass(lane)
    lane.draining++
    supervisor.spawn(() => this.context.writer.barrier().then(() => void lane.draining--))
  }
}
