import { MillraceError, retryOf } from '../errors'
import { systemClock } from '../pipeline/clock'
import { inParallel } from '../pipeline/parallel'
import { Supervisor } from '../pipeline/supervisor'
import { Outbox } from '../pipeline/write-queue'
import { Writer } from '../pipeline/writer'
import type { Ends } from '../plan/ends'
import type { Feed, Range, Slot } from '../plan/plan'
import { planTask } from '../plan/planner'
import type { Task } from '../task/schema'
import { type Leftovers, MAX_LEFTOVER_CHARACTERS, SliceBoard, type SlicePlan } from './slice-plan'

const READERS = 4
const CONFIRM_MS = 3000
/** A slice that has not confirmed its plan for this long, a suspended pod for one, asks again before it writes. */
const FRESH_MS = 10_000

interface Cause {
  feed: number
  /** Absent for a row that cannot be read again by itself. */
  slot?: Slot
}

export interface SliceResult {
  doneBefore: boolean
  written: number
  /** Rows that the follower will read again, and list as rejects if they still fail. */
  left: number
}

/**
 * Loads one slice, without a lease or a store. Every write has the plan's version, so a retried slice only meets
 * conflicts with itself, and whichever state of a row it leaves, the follower replays the log from before it.
 */
export class Slice {
  private readonly supervisor = new Supervisor(systemClock)
  private readonly board: SliceBoard
  private readonly writer: Writer<Cause>
  private readonly leftovers: Leftovers = {}
  private leftCharacters = 0
  private left = 0
  private confirmedAt = 0

  constructor(
    private readonly task: Task,
    private readonly ends: Ends,
    private readonly plan: SlicePlan,
    private readonly slice: number,
  ) {
    const { supervisor } = this
    this.board = new SliceBoard(ends.target, plan)
    this.writer = new Writer<Cause>({
      supervisor,
      target: {
        write: async (writes, version) =>
          (await ends.target.write(writes, version)).filter(({ code }) => code !== 'version-conflict'),
      },
      versions: {
        next: () => (Date.now() < this.confirmedAt + FRESH_MS ? plan.version : undefined),
        renew: () => this.confirm(),
      },
      settled: (_, refused) => refused.forEach(({ write }) => this.leave(write.cause.feed, write.cause.slot)),
      missing: ({ destination }) => supervisor.stop(stale(`The index ${destination.name} has been deleted.`)),
    })
    const { limits = {} } = task
    this.writer.pace.setLimits({ ...limits, rowsPerSecond: limits.rowsPerSecond && limits.rowsPerSecond / plan.slices })
  }

  /** What is being retried just now. */
  get trouble(): string | undefined {
    return [...this.supervisor.troubles.values()][0]?.problem.message
  }

  get written(): number {
    return this.writer.written
  }

  async load(signal: AbortSignal): Promise<SliceResult> {
    const { supervisor, board, slice } = this
    signal.throwIfAborted()
    signal.addEventListener('abort', () => supervisor.stop(signal.reason))
    try {
      if (await supervisor.persist(() => board.read(slice))) return { doneBefore: true, written: 0, left: 0 }
      await this.confirm()
      supervisor.spawn(async () => {
        for (;;) await supervisor.sleep(CONFIRM_MS).then(() => this.confirm())
      })
      await inParallel(await this.jobs(), READERS, (job) => job())
      await this.writer.barrier()
      await supervisor.persist(() => board.finish(slice, this.leftovers))
      return { doneBefore: false, written: this.written, left: this.left }
    } finally {
      supervisor.stop()
    }
  }

  private async confirm(): Promise<void> {
    const asked = Date.now()
    if (!(await this.supervisor.persist(() => this.board.current())))
      throw stale('The task has run since this plan was made.')
    this.confirmedAt = asked
  }

  private async jobs(): Promise<(() => Promise<void>)[]> {
    const { supervisor, ends, plan, slice } = this
    const own = plan.feeds
      .map((feed, at) => ({ ...feed, at, ranges: feed.ranges.filter((one) => one.slice === slice) }))
      .filter(({ ranges }) => ranges.length > 0)
    const only = [...new Set(own.map(({ index }) => index))]
    const generations = Object.fromEntries(
      own.flatMap(({ index, generation }) => (generation ? [[index, generation]] : [])),
    )
    const { indices } = await supervisor.persist(() =>
      planTask(this.task, ends, { only, generations, taskId: plan.taskId }),
    )
    const opened = await inParallel(indices, READERS, async ({ spec, feeds }) => {
      const destination = await supervisor.persist(() => ends.target.attach(spec))
      return [spec.name, { feeds, outbox: destination && new Outbox<Cause>(destination) }] as const
    })
    const byName = new Map(opened)
    return own.flatMap(({ index, identity, id, fingerprint, at, ranges }) => {
      const { feeds, outbox } = byName.get(index) ?? {}
      const feed = feeds?.find((one) => one.id === id)
      // A table or an index that has changed since the plan is left to the follower.
      if (feed?.fingerprint !== fingerprint || outbox?.destination.identity !== identity) return this.leave(at) ?? []
      return ranges.map(
        ({ range }) =>
          () =>
            this.scan(feed, at, range, outbox),
      )
    })
  }

  private async scan(feed: Feed, at: number, range: Range, outbox: Outbox<Cause>): Promise<void> {
    const { supervisor, writer } = this
    let rest = range
    let tried = false
    const read = async (): Promise<void> => {
      // A broken stream cannot go on where it was.
      if (tried && !feed.keyed) return this.leave(at)
      tried = true
      for await (const page of feed.scan(rest)) {
        for (const { slot, docs, linked, problem } of page.entries) {
          const cause = { feed: at, slot: feed.keyed ? slot : undefined }
          if (linked || problem) this.leave(at, cause.slot)
          else for (const doc of docs) if (doc.body !== null) writer.put(outbox, doc, cause, false)
        }
        rest = page.rest ?? rest
        writer.flush()
        await writer.room(false)
      }
    }
    await supervisor.persist(read).catch((error: unknown) => {
      if (!supervisor.active || retryOf(error) === 'never') throw error
      this.leave(at)
    })
  }

  /** Without a slot, the whole feed. */
  private leave(feed: number, slot?: Slot): undefined {
    if (slot !== undefined) this.left += 1
    if (this.leftovers[feed] === null) return
    this.leftCharacters += slot?.length ?? 0
    if (slot === undefined || this.leftCharacters + this.left * 3 > MAX_LEFTOVER_CHARACTERS) this.leftovers[feed] = null
    else (this.leftovers[feed] ??= []).push(slot)
  }
}

function stale(message: string): MillraceError {
  return new MillraceError('lease-lost', message, { remedy: 'Export a new plan.' })
}
