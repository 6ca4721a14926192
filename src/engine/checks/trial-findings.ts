import type { Impact } from '../api/impact'
import type { ErrorCode } from '../errors'
import type { Finding } from '../errors/finding'
import { count, plural } from '../util/words'
import type { Trial } from './trial'

/** A rule that fails on more than this share of the rows is an error. */
const MOST = 0.5
/** Two samples of a table that is being written differ by less than this. */
const NOISE = 0.05

const REMEDIES: Partial<Record<ErrorCode, string>> = {
  'id-collision': 'Choose an id that differs for every row.',
  'document-refused': 'Give the field a type that takes its values, or leave those rows out with a filter.',
}

function failingShare({ outcomes }: Trial): number {
  const failed = [...outcomes.values()].filter(({ problem }) => problem)
  return failed.length / Math.max(1, outcomes.size)
}

/**
 * What there is to say of the rows on which a rule fails. `before` is the trial of the saved rule: an edit is not
 * stopped for failures that it does not bring.
 */
export function failureFindings(subject: string, trial: Trial, before?: Trial): Finding[] {
  const failed = [...trial.outcomes].filter(([, { problem }]) => problem)
  if (failed.length === 0) return []
  const share = failingShare(trial)
  const shareBefore = before ? failingShare(before) : 0
  const tolerated = shareBefore > MOST && share <= shareBefore + NOISE
  const [rowKey, { problem }] = failed[0]!
  const tried = `${plural(trial.outcomes.size, 'row')}${trial.whole ? '' : ' tried'}`
  const percent = share < 0.005 ? 'under 1' : Math.min(99, Math.round(share * 100))
  const part =
    share === 1
      ? `${failed.length === 1 ? 'the' : 'all'} ${tried}`
      : `${count(failed.length)} of ${tried} (${percent}%)`
  const notes = [
    `The example is the row ${rowKey}.`,
    !trial.whole && problem!.code === 'id-collision' && 'More ids may repeat in the whole table.',
    tolerated && 'The saved task fails on as many.',
  ]
  return [
    {
      id: 'rule-fails',
      level: share > MOST && !tolerated ? 'error' : 'warning',
      subject,
      title: `The rule fails on ${part}. ${problem!.message}`,
      found: notes.filter(Boolean).join(' '),
      remedy: REMEDIES[problem!.code] ?? 'Correct the expression, code or id, or leave those rows out with a filter.',
    },
  ]
}

export function lostInputFindings(subject: string, paths: readonly string[]): Finding[] {
  return paths.map((path) => ({
    id: 'code-input',
    level: 'error',
    subject,
    title: `The code reads the field ${path}, which this edit takes away.`,
    remedy: 'Change the code too. To use a value and not copy it, keep its column and delete the field in the code.',
  }))
}

export function impactFinding(subject: string, impact: Impact): Finding {
  const { changed, added, removed, rejected, approximate } = impact
  const some = (value: number, noun: string): string => `${approximate ? 'about ' : ''}${plural(value, noun)}`
  const effects = [
    changed > 0 && `changes ${some(changed, 'document')}`,
    added > 0 && `adds ${some(added, 'document')}`,
    removed > 0 && `deletes ${some(removed, 'document')}`,
    rejected > 0 && `rejects ${some(rejected, 'row')}`,
  ].filter((effect) => effect !== false)
  const what =
    new Intl.ListFormat('en-GB').format(effects) || `changes no document${approximate ? ' of the sample' : ''}`
  return {
    id: 'edit-impact',
    level: removed > 0 ? 'warning' : 'info',
    subject,
    title: `The edit ${what}.${approximate && effects.length > 0 ? ' This is an estimate from a sample.' : ''}`,
  }
}
