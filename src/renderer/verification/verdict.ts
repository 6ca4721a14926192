import type { IndexVerdict, Verification, VerifyOptions } from '../../engine/api'
import { formatCount, plural } from '../format'
import type { Tone } from '../theme/tokens'

export const LEVELS: Record<VerifyOptions['level'], string> = {
  counts: 'Counts',
  sample: 'Sample',
  full: 'Every field',
}

export const DIFFERENCE_KINDS = ['missing', 'different', 'extra', 'unverified'] as const

export const sumOf = (indices: IndexVerdict[], figure: (index: IndexVerdict) => number | undefined): number =>
  indices.reduce((sum, index) => sum + (figure(index) ?? 0), 0)

const differencesIn = (index: IndexVerdict): number => DIFFERENCE_KINDS.reduce((sum, kind) => sum + index[kind], 0)

export interface Verdict {
  headline: string
  tone: Tone
}

/** Says no more than the level has proved: equal counts are not equal documents. */
export function verdictOf({ state, clean, options, indices, rejects, repaired }: Verification): Verdict {
  if (state === 'running') return { headline: 'Comparing', tone: 'accent' }
  if (state === 'cancelled') return { headline: 'Stopped before the end', tone: 'neutral' }
  if (state === 'failed') return { headline: 'Could not finish', tone: 'danger' }

  const count = (outcome: IndexVerdict['outcome']): number =>
    indices.filter((index) => index.outcome === outcome).length
  const inIndices = (outcome: IndexVerdict['outcome']): string => plural(count(outcome), 'index', 'indices')
  if (clean && repaired > 0) return { headline: `${plural(repaired, 'difference')} repaired`, tone: 'ok' }
  if (clean && count('changing') > 0) return { headline: 'No lasting difference', tone: 'ok' }
  if (clean) {
    const headline = { counts: 'The counts agree', sample: 'The sample agrees', full: 'Every field agrees' }[
      options.level
    ]
    return { headline, tone: 'ok' }
  }
  const unverified = sumOf(indices, (index) => index.unverified)
  const differences = sumOf(indices, differencesIn) - unverified
  if (differences > 0) {
    return {
      headline: plural(differences, 'difference') + (repaired ? ` left, ${formatCount(repaired)} repaired` : ''),
      tone: 'danger',
    }
  }
  if (repaired > 0 && options.level === 'sample' && count('differ') > 0) {
    return {
      headline: `${formatCount(repaired)} repaired. Check every field to find those that the sample missed`,
      tone: 'warn',
    }
  }
  if (count('differ') > 0) {
    return {
      headline: `The ${options.level === 'counts' ? 'counts' : 'figures'} differ in ${inIndices('differ')}`,
      tone: 'danger',
    }
  }
  if (count('failed') > 0) return { headline: `${inIndices('failed')} could not be checked`, tone: 'danger' }
  if (unverified > 0) return { headline: `${plural(unverified, 'row')} kept changing`, tone: 'warn' }
  if (rejects > 0) return { headline: `${plural(rejects, 'rejected row')} left`, tone: 'warn' }
  return { headline: 'The source kept changing', tone: 'warn' }
}
