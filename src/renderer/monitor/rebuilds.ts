import type { TaskSummary } from '../../engine/api'

export const generationName = (index: string, generation: number): string =>
  `${index}-${String(generation).padStart(6, '0')}`

/** A rebuild's second copy has tables of its own in the status, under its generation's name. */
export const isStandby = ({ rebuilds }: TaskSummary, index: string): boolean =>
  rebuilds.some((rebuild) => generationName(rebuild.index, rebuild.standby) === index)

/** A rebuild needs an alias to swap, and an index has one rebuild at a time. */
export function canRebuild(summary: TaskSummary, index: string): boolean {
  const { target } = summary.task
  const rebuilding = isStandby(summary, index) || summary.rebuilds.some((rebuild) => rebuild.index === index)
  return target.kind === 'elasticsearch' && !target.plainIndex && !rebuilding
}
