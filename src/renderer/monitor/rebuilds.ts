import type { TaskSummary } from '../../engine/api'
import { targetCan } from '../engine-client/capabilities'

export const generationName = (index: string, generation: number): string =>
  `${index}-${String(generation).padStart(6, '0')}`

/** During a rebuild, a status lists one of the two copies under the index's name and the other under its generation's. */
export const isGeneration = ({ rebuilds }: TaskSummary, label: string): boolean =>
  rebuilds.some(({ index, live, standby }) => [live, standby].some((one) => generationName(index, one) === label))

export const isRebuilding = (summary: TaskSummary, label: string): boolean =>
  isGeneration(summary, label) || summary.rebuilds.some(({ index }) => index === label)

/** The names under which the status lists the copies that readers do not see. */
export function standbyLabels({ rebuilds, status }: TaskSummary): string[] {
  const listed = (label: string): boolean => status.tables.some(({ index }) => index === label)
  return rebuilds.map(({ index, live, standby }) =>
    listed(generationName(index, live)) ? index : generationName(index, standby),
  )
}

/** An index has one rebuild at a time. */
export const canRebuild = (summary: TaskSummary, index: string): boolean =>
  !!targetCan(summary.task.target).rebuild && !isRebuilding(summary, index)

/** A new generation that the task no longer fits is given up for another. */
export const canRebuildAgain = (summary: TaskSummary, index: string): boolean =>
  canRebuild(summary, index) || summary.rebuilds.some((one) => one.index === index && one.phase === 'building')
