import type { Difference, IndexVerdict } from '../../engine/api'
import type { Tone } from '../theme/tokens'

export const KINDS: Record<Difference['kind'], { label: string; tone: Tone; text: string }> = {
  missing: { label: 'Missing', tone: 'danger', text: 'The row has no document.' },
  different: { label: 'Different', tone: 'warn', text: 'The document differs from its row.' },
  extra: { label: 'Extra', tone: 'retry', text: 'No row gives this document.' },
  misrouted: { label: 'Misrouted', tone: 'retry', text: 'Changes to the row do not reach this copy.' },
  rejected: { label: 'Rejected', tone: 'danger', text: 'The row gives no document.' },
  unverified: { label: 'Unverified', tone: 'neutral', text: 'The document could not be judged.' },
}

export const nameOf = ({ kind, id, key }: Difference): string => (kind === 'rejected' ? `row ${key}` : id)

export const sumOf = (indices: IndexVerdict[], figure: (index: IndexVerdict) => number | undefined): number =>
  indices.reduce((sum, index) => sum + (figure(index) ?? 0), 0)
