import { MillraceError } from '../../errors'
import type { Ends } from '../../model/ends'
import type { IndexPlan, Plan } from '../../model/plan'
import type { Task } from '../../model/task'
import { planTask } from '../../plan/planner'
import { type RebuildRecord, reshaped } from '../tasks/task-repository'

async function plan(task: Task, ends: Ends, generations: Record<string, number>, only?: string[]): Promise<Plan> {
  return planTask(task, ends, { only, generations })
}

/** What the task would put in one generation of an index, or in the live one. Throws if that is nothing, or has a fault. */
export async function planIndex(task: Task, ends: Ends, index: string, generation?: number): Promise<IndexPlan> {
  const generations = generation === undefined ? {} : { [index]: generation }
  const { indices, problems } = await plan(task, ends, generations, [index])
  const problem = problems.find((one) => one.index === index)
  if (problem) throw MillraceError.from(problem)
  const found = indices.find(({ spec }) => spec.name === index)
  if (found) return found
  throw new MillraceError('bad-task', `No table of the task goes to ${index}.`, { remedy: "Keep the index's name." })
}

/** Differs between two definitions if either would give the index other documents or another mapping. */
export function essence({ spec, datasets }: IndexPlan): string {
  const fields = JSON.stringify(spec.fields, (key, value: unknown) => (key === 'sample' ? undefined : value))
  return JSON.stringify([fields, spec.settings, datasets.map(({ id, fingerprint }) => [id, fingerprint])])
}

/**
 * The task with the definition of the `other` generation for one index, for when that generation is the one to keep.
 * Takes the least that does it: nothing, the index's own rules, or the whole definition. No other index may change,
 * except those of `alike`, which are about to go the same way.
 */
export async function reverted(
  saved: Task,
  record: RebuildRecord,
  alike: RebuildRecord[],
  ends: Ends,
  expand: (task: Task) => Promise<Task>,
): Promise<Task> {
  const { index, other, otherTask } = record
  const whole = reshaped(saved, otherTask)
  const survey = async (task: Task): Promise<Map<string, IndexPlan>> =>
    new Map((await plan(await expand(task), ends, { [index]: other })).indices.map((one) => [one.spec.name, one]))
  const now = await survey(saved)
  const wanted = await planIndex(await expand(whole), ends, index, other)

  const [going, coming] = [now.get(index), wanted].map((one) => new Set(one?.datasets.map(({ rule }) => rule)))
  const rules = whole.tables.filter((_, at) => coming!.has(at))
  const first = Math.min(...going!, saved.tables.length)
  const tables = saved.tables.filter((_, at) => !going!.has(at)).toSpliced(first, 0, ...rules)

  const free = new Set(alike.map((one) => one.index))
  for (const task of [saved, { ...reshaped(whole, saved), tables }, { ...whole, tables }, whole]) {
    const then = task === saved ? now : await survey(task)
    const expected = new Map([...now].filter(([name]) => !free.has(name))).set(index, wanted)
    const kept = [...expected].every(([name, one]) => then.has(name) && essence(then.get(name)!) === essence(one))
    if (kept && [...then.keys()].every((name) => now.has(name) || name === index)) return task
  }
  throw new MillraceError(
    'not-ready',
    `The definition of ${index} cannot be put back without changing other indices.`,
    {
      remedy: `Edit the task so that it describes generation ${other} of ${index} again, then finish the rebuild.`,
    },
  )
}
