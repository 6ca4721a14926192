import pMap from 'p-map'
import type { SliceResult } from '../api'
import { RangeReader } from '../datasets/range-reader'
import { MillraceError, retryOf } from '../errors'
import type { Ends } from '../model/ends'
import type { Dataset, Range, RowKey } from '../model/plan'
import type { Task } from '../model/task'
import { IndexBuffer } from '../pipeline/write-queue'
import { Writer } from '../pipeline/writer'
import { planTask } from '../plan/planner'
import { systemClock } from '../util/clock'
import { Supervisor } from '../util/supervisor'
import { type Leftovers, MAX_LEFTOVER_CHARACTERS, SliceBoard, type SlicePlan } from './slice-plan'

const READERS = 4
const CONFIRM_MS = 3000
/** A slice that has not confirmed its plan for this long, a suspended pod for one, asks again before it writes. */
const FRESH_MS = 10_000

interface Cause {
  dataset: number
  /** Absent for a row that cannot be read again by itself. */
  rowKey?: RowKey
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
      settled: (_, refused) => refused.forEach(({ write }) => this.leave(write.cause.dataset, write.cause.rowKey)),
      missing: ({ destination }) => supervisor.stop(stale(`The index ${destination.name} has been deleted.`)),
    })
    const { limits = {} } = task
    this.writer.throttle.setLimits({
      ...limits,
      rowsPerSecond: limits.rowsPerSecond && limits.rowsPerSecond / plan.slices,
    })
  }

  /** What is being retried just now. */
  get trouble(): string | undefined {
    return [...this.supervisor.retrying.values()][0]?.problem.message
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
      await pMap(await this.jobs(), (job) => job(), { concurrency: READERS })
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
      .map((dataset, at) => ({ ...dataset, at, ranges: dataset.ranges.filter((one) => one.slice === slice) }))
      .filter(({ ranges }) => ranges.length > 0)
    const only = [...new Set(own.map(({ index }) => index))]
    const generations = Object.fromEntries(
      own.flatMap(({ index, generation }) => (generation ? [[index, generation]] : [])),
    )
    const { indices } = await supervisor.persist(() =>
      planTask(this.task, ends, { only, generations, taskId: plan.taskId }),
    )
    const opened = await pMap(
      indices,
      async ({ spec, datasets }) => {
        const destination = await supervisor.persist(() => ends.target.attach(spec))
        return [spec.name, { datasets, buffer: destination && new IndexBuffer<Cause>(destination) }] as const
      },
      { concurrency: READERS },
    )
    const byName = new Map(opened)
    return own.flatMap(({ index, identity, id, fingerprint, at, ranges }) => {
      const { datasets, buffer } = byName.get(index) ?? {}
      const dataset = datasets?.find((one) => one.id === id)
      // A table or an index that has changed since the plan is left to the follower.
      if (dataset?.fingerprint !== fingerprint || buffer?.destination.identity !== identity) return this.leave(at) ?? []
      return ranges.map(
        ({ range }) =>
          () =>
            this.scan(dataset, at, range, buffer),
      )
    })
  }

  private async scan(dataset: Dataset, at: number, range: Range, buffer: IndexBuffer<Cause>): Promise<void> {
    const { supervisor, writer } = this
    const reader = new RangeReader(dataset, range)
    const read = async (): Promise<void> => {
      if (!reader.resumable) return this.leave(at)
      await reader.read(async (nextPage) => {
        const page = await nextPage()
        for (const { rowKey, docs, linked, problem } of page.entries) {
          const cause = { dataset: at, rowKey: dataset.keyed ? rowKey : undefined }
          if (linked || problem) this.leave(at, cause.rowKey)
          else for (const doc of docs) if (doc.body !== null) writer.put(buffer, doc, cause, false)
        }
        reader.advance(page)
        writer.flush()
        await writer.room(false)
      })
    }
    await supervisor.persist(read).catch((error: unknown) => {
      if (!supervisor.active || retryOf(error) === 'never') throw error
      this.leave(at)
    })
  }

  /** Without a row key, the whole dataset. */
  private leave(dataset: number, rowKey?: RowKey): undefined {
    if (rowKey !== undefined) this.left += 1
    if (this.leftovers[dataset] === null) return
    this.leftCharacters += rowKey?.length ?? 0
    if (rowKey === undefined || this.leftCharacters + this.left * 3 > MAX_LEFTOVER_CHARACTERS)
      this.leftovers[dataset] = null
    else (this.leftovers[dataset] ??= []).push(rowKey)
  }
}

function stale(message: string): MillraceError {
  return new MillraceError('lease-lost', message, { remedy: 'Export a new plan.' })
}
