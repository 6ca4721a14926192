import type { Choice, IndexOutlook } from '../../engine/api'

export const CHOICES = {
  keep: { label: 'Keep', means: "Its documents stay. Those with a row's id are overwritten." },
  own: { label: 'Own', means: "Documents with a row's id are overwritten, and all others are deleted." },
  empty: { label: 'Empty', means: 'Its documents are deleted first. Its mapping stays.' },
  recreate: { label: 'Recreate', means: 'A new one is made with the proposed mapping, and the old one is deleted.' },
} satisfies Record<Choice, { label: string; means: string }>

export const destroys = (choice: Choice | undefined): boolean => choice !== undefined && choice !== 'keep'

/** The indices that a choice is for. */
export const consenting = (indices: readonly IndexOutlook[] = []): IndexOutlook[] =>
  indices.filter(({ consent }) => consent)
