import { inParallel } from '../pipeline/parallel'
import type { Feed } from '../plan/plan'
import type { Subject, Surroundings } from './subject'

const COUNTING_AT_ONCE = 4

export interface Counts {
  source: number
  target: number
  /** `changing`: the index's count lies between two counts of a source that is being written to. */
  outcome: 'agree' | 'changing' | 'differ'
}

export async function compareCounts(subject: Subject, around: Surroundings): Promise<Counts> {
  const countTarget = async (): Promise<number> => {
    await subject.destination.refresh()
    return subject.destination.count()
  }
  const [before, first] = await Promise.all([countSource(subject, around), countTarget()])
  if (before === first) return { source: before, target: first, outcome: 'agree' }
  await around.catchUp()
  const target = await countTarget()
  const after = target === before ? before : await countSource(subject, around)
  if (target === after) return { source: after, target, outcome: 'agree' }
  const between = Math.min(before, after) < target && target < Math.max(before, after)
  return { source: after, target, outcome: between ? 'changing' : 'differ' }
}

async function countSource(subject: Subject, around: Surroundings): Promise<number> {
  const build = async (feed: Feed): Promise<number> => {
    let count = 0
    for await (const entries of subject.entries(feed)) {
      around.signal.throwIfAborted()
      for (const { docs } of entries) count += docs.filter(({ body }) => body !== null).length
    }
    return count
  }
  const counts = await inParallel(subject.feeds, COUNTING_AT_ONCE, async (feed) => (await feed.count()) ?? build(feed))
  return counts.reduce((sum, count) => sum + count, 0)
}
