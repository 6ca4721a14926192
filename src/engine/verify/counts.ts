import pMap from 'p-map'
import type { Dataset } from '../model/plan'
import type { IndexUnderCheck, VerifyEnvironment } from './index-under-check'

const COUNTING_AT_ONCE = 4

export interface Counts {
  /** The documents that the rows should give. A row on which a rule fails counts as one. */
  source: number
  target: number
  /** How many such rows were met. Rows that the server counts are not looked at. */
  rejected: number
  /** `changing`: the index's count lies between two counts of a source that is being written to. */
  outcome: 'agree' | 'changing' | 'differ'
  /** Nothing was written to the source meanwhile. */
  quiet?: boolean
}

export async function compareCounts(subject: IndexUnderCheck, around: VerifyEnvironment): Promise<Counts> {
  const countTarget = async (): Promise<number> => {
    await subject.destination.refresh()
    return subject.destination.count()
  }
  const [before, first] = await Promise.all([countSource(subject, around), countTarget()])
  if (before.source === first) return { ...before, target: first, outcome: 'agree' }
  const position = await around.position()
  await around.catchUp()
  const target = await countTarget()
  const after = target === before.source ? before : await countSource(subject, around)
  if (target === after.source) return { ...after, target, outcome: 'agree' }
  const between = Math.min(before.source, after.source) < target && target < Math.max(before.source, after.source)
  if (between) return { ...after, target, outcome: 'changing' }
  const steady = before.source === after.source && first === target
  return {
    ...after,
    target,
    outcome: 'differ',
    quiet: steady && position !== undefined && position === (await around.position()),
  }
}

async function countSource(
  subject: IndexUnderCheck,
  around: VerifyEnvironment,
): Promise<Pick<Counts, 'source' | 'rejected'>> {
  let rejected = 0
  const build = async (dataset: Dataset): Promise<number> => {
    let count = 0
    for await (const entries of subject.entries(dataset)) {
      around.signal.throwIfAborted()
      for (const { docs, problem } of entries) {
        count += problem ? 1 : docs.filter(({ body }) => body !== null).length
        if (problem) rejected++
      }
    }
    return count
  }
  const counts = await pMap(subject.datasets, async (dataset) => (await dataset.count()) ?? build(dataset), {
    concurrency: COUNTING_AT_ONCE,
  })
  return { source: counts.reduce((sum, count) => sum + count, 0), rejected }
}
