import type { Ends } from '../model/ends'
import { generationName, ORIGINAL } from '../model/generation-name'
import type { Plan } from '../model/plan'
import type { Task } from '../model/task'
import { planTask, type PlanOptions } from './planner'

/** An index in a rebuild: two generations, both kept current whichever one the alias names. */
export interface Standby {
  index: string
  /** The generation that the definition's own task fills. */
  live: number
  /** The other generation, and the task that shapes it. Only its rules for this index count. */
  standby: number
  task: Task
  /** Readers see the newer of the two. */
  swapped?: boolean
}

/** All that a run keeps in step. */
export interface Definition {
  /** With its secrets filled in. */
  task: Task
  standbys?: Standby[]
}

export async function planDefinition(
  { task, standbys = [] }: Definition,
  ends: Ends,
  options: PlanOptions,
): Promise<Plan> {
  const generations = Object.fromEntries(standbys.map(({ index, live }) => [index, live]))
  const plans = [await planTask(task, ends, { ...options, generations })]
  for (const { index, standby, task: shaping } of standbys) {
    const plan = await planTask(shaping, ends, { ...options, only: [index], generations: { [index]: standby } })
    // The swap has deleted an index that had the alias's name, and the rebuild is about to end.
    const gone = standby === ORIGINAL && !plan.indices[0]?.existing
    if (gone && (await ends.target.generations?.list(index))?.some(({ live }) => live)) continue
    const label = generationName(index, standby)
    plans.push({
      ...plan,
      indices: plan.indices.map((one) => ({ ...one, label })),
      problems: plan.problems.flatMap((problem) => (problem.index === index ? { ...problem, index: label } : [])),
    })
  }
  return {
    indices: plans.flatMap((plan) => plan.indices),
    tables: plans[0]!.tables,
    problems: plans.flatMap((plan) => plan.problems),
    concerns: (source, table) => plans.some((plan) => plan.concerns(source, table)),
    concernsDatabase: (source, database) => plans.some((plan) => plan.concernsDatabase(source, database)),
  }
}
