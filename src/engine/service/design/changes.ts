import type { IndexChange } from '../../api'
import { claimOf } from '../../model/claim'
import type { Ends } from '../../model/ends'
import type { IndexPlan } from '../../model/plan'
import type { Task } from '../../model/task'
import { planTask } from '../../plan/planner'
import { essence } from '../rebuild/shape'

/** How an edit changes each index of a saved task. Only a search index that this task owns can be rebuilt. */
export async function indexChanges(
  saved: Task,
  edited: Task,
  ends: { before: Ends['sources']; after: Ends['sources']; target: Ends['target'] },
  generations: Record<string, number>,
): Promise<IndexChange[]> {
  const { target } = ends
  const survey = async (
    task: Task,
    sources: Ends['sources'],
  ): Promise<{ plans: Map<string, IndexPlan>; faulty: Set<unknown> }> => {
    const { indices, problems } = await planTask(task, { sources, target }, { generations })
    return {
      plans: new Map(indices.map((one) => [one.spec.name, one])),
      faulty: new Set(problems.map(({ index }) => index)),
    }
  }
  const after = await survey(edited, ends.after)
  // The edit may be the answer to a source that is gone.
  const { plans: before } = await survey(saved, ends.before).catch(() => ({ plans: new Map<string, IndexPlan>() }))
  const existing = await target.inspect([...after.plans.values()].map(({ spec }) => spec))

  const changes: IndexChange[] = []
  for (const [at, [index, plan]] of [...after.plans].entries()) {
    const [old, live] = [before.get(index), existing[at]]
    const needsRebuild: string[] = []
    if (target.generations && live && claimOf(live.claims, undefined, saved.name)?.owns) {
      const { fields } = await target.propose(plan.spec, live)
      needsRebuild.push(...fields.flatMap(({ path, conflict }) => (conflict ? `${path}: ${conflict}` : [])))
      const { shards } = plan.spec.settings
      if (old && shards !== undefined && shards !== old.spec.settings.shards) {
        needsRebuild.push('The number of shards is fixed when an index is created.')
      }
    }
    if (!old || needsRebuild.length > 0 || essence(old) !== essence(plan)) {
      changes.push({ index, kind: old ? 'changed' : 'added', needsRebuild })
    }
  }
  const removed = [...before.keys()].filter((index) => !after.plans.has(index) && !after.faulty.has(index))
  return [...changes, ...removed.map((index) => ({ index, kind: 'removed' as const, needsRebuild: [] }))]
}
