import type { TaskSummary } from '../../engine/api'

/** A rebuild needs an alias to swap, and an index has one rebuild at a time. */
export function canRebuild({ task: { target }, rebuilds }: TaskSummary, index: string): boolean {
  return (
    target.kind === 'elasticsearch' &&
    !target.plainIndex &&
    !rebuilds.some((rebuild) => [rebuild.index, generationName(rebuild.index, rebuild.standby)].includes(index))
  )
}

export const generationName = (index: string, generation: number): string =>
  `${index}-${String(generation).padStart(6, '0')}`
