import { MillraceError } from '../../errors'
import type { Ends } from '../../model/ends'
import type { PlanProblem } from '../../model/plan'
import type { Task } from '../../model/task'
import { selectTables, type Member } from '../../task/selection'
import { someOf } from '../../util/words'
import { listingOf } from '../design/outline'

export interface Selected {
  /** Each table with its index. Where two want one index, only a plan can tell which has it. */
  places: (Member & { index: string })[]
  problems: PlanProblem[]
}

/** What the task takes today, without planning its indices, of which there may be thousands. */
export async function selectedBy(task: Task, { sources, target }: Ends): Promise<Selected> {
  const refuseName = (name: string): string | undefined => target.traits.refuseName(name)
  const { groups, clashing, problems } = selectTables(task, await listingOf(task, sources), { refuseName })
  const places = [...groups, ...clashing].flatMap(({ index, members }) => members.map((one) => ({ ...one, index })))
  return { places, problems }
}

export function noSuchIndex(task: string, index: string, indices: readonly string[]): MillraceError {
  const remedy = indices.length > 0 ? `It has: ${someOf(indices)}.` : 'See why with: millrace check'
  return new MillraceError('not-found', `Task "${task}" has no index ${index}.`, { remedy })
}
