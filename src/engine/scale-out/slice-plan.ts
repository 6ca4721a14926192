import pMap from 'p-map'
import { z } from 'zod'
import { splitInto } from '../datasets/range-reader'
import { MillraceError } from '../errors'
import type { Plan, Range } from '../model/plan'
import type { LeaseRegistry, Target } from '../model/target'
import type { Checkpoint } from '../store'

/** Below this many rows, a table goes whole to one slice. */
const SPLIT_FROM_ROWS = 1000
const SPLITTING_AT_ONCE = 4
/** Past this, a slice names whole tables for the follower to read again, not rows. */
export const MAX_LEFTOVER_CHARACTERS = 20_000

const text = z.string()
const range = z.custom<Range>((value) => z.looseObject({ part: z.int() }).safeParse(value).success)

/** A stored format: pods of one plan may outlive the program that wrote it. */
const slicePlanSchema = z.object({
  format: z.literal(1),
  task: text,
  /** The task's id. In a plan of 0.1.0 that is its name. */
  taskId: text.optional(),
  /** The run that prepared the indices. Slices may write only while it is the task's last. */
  run: text,
  /** Every slice writes at this version, which is below all of the follower's. */
  version: z.number(),
  slices: z.int().min(1),
  /** When the log is expected to lose the plan's position, in epoch ms. */
  expiresAt: z.number().optional(),
  feeds: z.array(
    z.object({
      index: text,
      identity: text,
      /** Of an index that is loaded beside the one that it will replace. */
      generation: z.int().optional(),
      id: text,
      fingerprint: text,
      ranges: z.array(z.object({ slice: z.int(), range })),
    }),
  ),
  /** The follower's checkpoint, packed as in a hand-over. */
  handOver: text,
})

export type SlicePlan = z.infer<typeof slicePlanSchema>

/** What a slice could not write, by a dataset's place in the plan: some row keys, or `null` for the whole dataset. */
const leftoversSchema = z.record(text, z.array(text).nullable())
export type Leftovers = z.infer<typeof leftoversSchema>

export function readSlicePlan(json: string, task: string): SlicePlan {
  const remedy = 'Use the plan.json that export --kubernetes wrote for this task.'
  let plan: SlicePlan
  try {
    plan = slicePlanSchema.parse(JSON.parse(json))
  } catch (cause) {
    throw new MillraceError('bad-request', 'The plan is damaged, or from another version of Millrace.', {
      remedy,
      cause,
    })
  }
  if (plan.task !== task) throw new MillraceError('bad-request', `The plan is for task "${plan.task}".`, { remedy })
  return plan
}

/** One slice's ranges of each dataset, for a verification that is sliced like the load. */
export function rangesOf(plan: SlicePlan, slice: number): (index: string, dataset: string) => Range[] | undefined {
  const datasets = new Map(plan.feeds.map((dataset) => [JSON.stringify([dataset.index, dataset.id]), dataset]))
  return (index, id) =>
    datasets.get(JSON.stringify([index, id]))?.ranges.flatMap((one) => (one.slice === slice ? [one.range] : []))
}

/** Cuts up the datasets that the checkpoint counts as loaded, and gives each range to the slice with the least so far. */
export async function shareOut(plan: Plan, checkpoint: Checkpoint, slices: number): Promise<SlicePlan['feeds']> {
  const planned = new Map(
    plan.indices.map(({ spec, datasets }) => [spec.name, new Map(datasets.map((dataset) => [dataset.id, dataset]))]),
  )
  const owed = Object.entries(checkpoint.indices).flatMap(([identity, { name: index, generation, feeds: datasets }]) =>
    Object.entries(datasets).flatMap(([id, { loaded, wanted, fingerprint }]) => {
      if (!loaded || wanted) return []
      const dataset = planned.get(index)?.get(id)
      if (dataset?.fingerprint === fingerprint) return [{ index, identity, generation, id, fingerprint, dataset }]
      throw new MillraceError('schema-changed', `A table of ${index} changed while the plan was made.`, {
        remedy: 'Export again.',
      })
    }),
  )
  const cut = await pMap(owed, ({ dataset }) => splitInto(dataset, slices, SPLIT_FROM_ROWS), {
    concurrency: SPLITTING_AT_ONCE,
  })
  const loads = Array.from({ length: slices }, () => 0)
  return owed.map(({ dataset, ...rest }, at) => ({
    ...rest,
    ranges: cut[at]!.map((range) => {
      const slice = loads.indexOf(Math.min(...loads))
      loads[slice]! += 1 + dataset.estimatedRows / cut[at]!.length
      return { slice, range }
    }),
  }))
}

/**
 * Where slices say that they are done: a record each, beside the task's lease. The target is the one place that all
 * pods share, so the follower needs no access to Kubernetes.
 */
export class SliceBoard {
  private readonly records: LeaseRegistry

  constructor(
    target: Target,
    private readonly plan: Pick<SlicePlan, 'task' | 'taskId' | 'run'>,
  ) {
    this.records = SliceBoard.recordsOf(target)
  }

  /** Throws `unsupported` for a target that has none. */
  static recordsOf({ leases }: Target): LeaseRegistry {
    if (leases) return leases
    const remedy = 'Run the task as one process.'
    throw new MillraceError('unsupported', 'This target keeps no lease, so slices cannot work together.', { remedy })
  }

  /** Undefined until the slice is done. */
  async read(slice: number): Promise<Leftovers | undefined> {
    const { record } = (await this.records.read(this.keyOf(slice))) ?? {}
    return record?.run === this.plan.run ? leftoversSchema.parse(JSON.parse(record.holder)) : undefined
  }

  async finish(slice: number, leftovers: Leftovers): Promise<void> {
    const record = { run: this.plan.run, ceiling: 0, released: true, holder: JSON.stringify(leftovers) }
    const key = this.keyOf(slice)
    while (!(await this.records.write(key, record, (await this.records.read(key))?.stamp)));
  }

  /** Whether no run has taken the lease since the plan was made. */
  async current(): Promise<boolean> {
    return (await this.records.read(this.taskId))?.record.run === this.plan.run
  }

  private get taskId(): string {
    return this.plan.taskId ?? this.plan.task
  }

  private keyOf(slice: number): string {
    return `${this.taskId}/slice/${slice}`
  }
}
