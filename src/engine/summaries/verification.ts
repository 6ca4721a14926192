import type { IndexVerdict, RepairOutcome, Summary, Verification, VerifyOptions } from '../api/verification'
import type { ErrorCode } from '../errors'
import { count, plural } from '../util/words'

export const KINDS = ['missing', 'different', 'extra', 'misrouted', 'rejected', 'unverified'] as const
export const SAMPLE_SIZE = 3000
const MOST_NAMED = 5

type SummaryInputs = Omit<Verification, 'summary' | 'command'>
type Headline = Pick<Summary, 'headline' | 'tone'>

const indicesOf = (some: number): string => `${count(some)} ${some === 1 ? 'index' : 'indices'}`
const sumOf = (indices: IndexVerdict[], figure: (index: IndexVerdict) => number | undefined): number =>
  indices.reduce((sum, index) => sum + (figure(index) ?? 0), 0)

export function wrongIn(verdict: IndexVerdict): number {
  return KINDS.reduce((sum, kind) => sum + verdict[kind], 0)
}

/** Adds the words that the app, the command line, the timeline and the reports all use. */
export function worded(facts: SummaryInputs): Verification {
  const { headline, tone } = headlineOf(facts)
  const limits = facts.state === 'running' ? [] : limitsOf(facts)
  const summary = {
    headline: headline + (limits.length > 0 ? ` (${limits.join(', ')})` : ''),
    tone,
    coverage: coverageOf(facts) + searchNoteOf(facts),
    repair: facts.lastRepair && repairWords(facts.lastRepair),
  }
  return { ...facts, summary, command: commandFor(facts.task, facts.options) }
}

/** The headline, for a reader who has no colour or table beside it. */
export function titleOf({ summary: { headline, tone }, indices }: Verification): string {
  const differ = tone === 'danger' && indices.some(({ outcome }) => outcome === 'differ')
  return `${differ ? 'Source and target differ. ' : ''}${headline}`
}

export function statementOf(verification: Verification): string {
  return `${titleOf(verification)}. ${verification.summary.coverage}`
}

/** Such as `1 missing, 2 extra`; empty if nothing is listed. */
export function kindsOf(verdict: IndexVerdict): string {
  return KINDS.flatMap((kind) => (verdict[kind] > 0 ? `${count(verdict[kind])} ${kind}` : [])).join(', ')
}

export function unsearchableLinesOf({ unsearchable = [] }: IndexVerdict): string[] {
  return unsearchable.map(({ path, reason, documents, atLeast }) => {
    const some =
      documents === undefined ? 'every document' : `${atLeast ? 'at least ' : ''}${plural(documents, 'document')}`
    return `A search can miss ${path} in ${some}. ${reason}`
  })
}

function searchNoteOf({ indices }: SummaryInputs): string {
  const fields = indices.flatMap(({ unsearchable = [] }) => unsearchable)
  if (fields.length === 0) return ''
  if (fields.some(({ documents }) => documents === undefined))
    return ` A search can miss stored values in ${plural(fields.length, 'field')}.`
  const values = fields.reduce((sum, { documents = 0 }) => sum + documents, 0)
  return ` A search can miss ${fields.some(({ atLeast }) => atLeast) ? 'at least ' : ''}${plural(values, 'stored value')}.`
}

export function keptNoteOf({ kept }: IndexVerdict): string | undefined {
  if (!kept) return undefined
  return `No row gives ${plural(kept, 'document')}, which may belong to rejected rows or to a table that cannot be read. A repair deletes none of those.`
}

export function repairStatementOf({ summary: { repair } }: Verification): string {
  return repair ? [repair.done, ...repair.left].join(' ') : ''
}

/** Says no more than the level has proved: equal counts are not equal documents. */
function headlineOf({ state, clean, options, indices, rejects, repaired }: SummaryInputs): Headline {
  if (state === 'running') return { headline: 'Comparing', tone: 'accent' }
  if (state === 'cancelled') return { headline: 'Stopped before the end', tone: 'neutral' }
  if (state === 'failed') return { headline: 'Could not finish', tone: 'danger' }

  const having = (outcome: IndexVerdict['outcome']): number => indices.filter((one) => one.outcome === outcome).length
  if (clean && repaired > 0) return { headline: `${plural(repaired, 'difference')} repaired`, tone: 'ok' }
  if (clean && having('changing') > 0) return { headline: 'No lasting difference', tone: 'ok' }
  if (clean) {
    const agree = { counts: 'The counts agree', sample: 'The sample agrees', full: 'Every field agrees' }
    return { headline: agree[options.level], tone: 'ok' }
  }
  const unverified = sumOf(indices, (index) => index.unverified)
  const differences = sumOf(indices, wrongIn) - unverified
  if (differences > 0) {
    const left = repaired > 0 ? ` left, ${count(repaired)} repaired` : ''
    return { headline: plural(differences, 'difference') + left, tone: 'danger' }
  }
  if (having('failed') > 0) return { headline: `${indicesOf(having('failed'))} could not be checked`, tone: 'danger' }
  if (unverified > 0) return { headline: `${plural(unverified, 'document')} could not be verified`, tone: 'warn' }
  if (repaired > 0 && options.level === 'sample' && having('differ') > 0) {
    const headline = `${count(repaired)} repaired. Check every field to find those that the sample missed`
    return { headline, tone: 'warn' }
  }
  if (having('differ') > 0) {
    const what = options.level === 'counts' ? 'counts' : 'figures'
    return { headline: `The ${what} differ in ${indicesOf(having('differ'))}`, tone: 'danger' }
  }
  if (rejects > 0) return { headline: `${plural(rejects, 'rejected row')} left`, tone: 'warn' }
  return { headline: 'The source kept changing', tone: 'warn' }
}

/** A stored result may not say how many indices its task had. */
function totalOf({ indexCount, indices, options }: SummaryInputs): number | undefined {
  return indexCount === undefined && options.indices ? undefined : Math.max(indexCount ?? 0, indices.length)
}

function shareOf(some: number, total: number | undefined): string {
  return total === undefined ? `${count(some)} of the task's indices` : `${count(some)} of ${indicesOf(total)}`
}

function limitsOf(facts: SummaryInputs): string[] {
  const { indices, options } = facts
  const total = totalOf(facts)
  return [
    ...(options.standby ? ['standby'] : []),
    ...(indices.length > 0 && indices.length !== total ? [shareOf(indices.length, total)] : []),
    ...(options.slice ? [`slice ${options.slice.index}/${options.slice.count}`] : []),
  ]
}

function scopeOf(facts: SummaryInputs, checked: IndexVerdict[]): string {
  const total = totalOf(facts)
  const names = checked.slice(0, MOST_NAMED).map(({ index, standby }) => (standby ? `the standby ${standby}` : index))
  const more = checked.length - names.length
  const listed = names.join(', ') + (more > 0 ? ` and ${count(more)} more` : '')
  if (checked.length === total && total === 1) return facts.options.standby ? listed : `the index ${listed}`
  if (checked.length === total && !facts.options.standby)
    return total === 2 ? 'both indices' : `all ${indicesOf(total)}`
  return `${shareOf(checked.length, total)}: ${listed}`
}

function coverageOf(facts: SummaryInputs): string {
  const { state, options, indices } = facts
  if (state === 'running') {
    const what = { counts: 'Counting rows', sample: 'Comparing a sample', full: 'Comparing every field' }
    return `${what[options.level]}${indices.length > 0 ? ` in ${scopeOf(facts, indices)}` : ''}.`
  }
  const checked = indices.filter(
    ({ outcome, kept }) => outcome !== 'pending' && (outcome !== 'failed' || kept !== undefined),
  )
  if (checked.length === 0) return 'No index was compared to its end.'
  const compared = sumOf(checked, (index) => index.compared)
  const rows = sumOf(checked, (index) => index.sourceCount)
  const rejected = sumOf(checked, (index) => index.rejected)
  const unread = checked.flatMap((index) => index.unread ?? []).length
  const scope = `in ${scopeOf(facts, checked)}.${unread > 0 ? ` ${plural(unread, 'table')} could not be read.` : ''}`
  if (options.slice)
    return `Compared every field of ${plural(compared, 'row')}, one slice of ${options.slice.count}, ${scope}`
  if (options.level === 'counts') return `Counted ${plural(rows, 'row')} ${scope} No field was compared.`
  if (options.level === 'sample') return `Compared a sample of ${count(compared)} of ${plural(rows, 'row')} ${scope}`
  const all = rejected > 0 && rows > compared ? `${count(compared)} of ${plural(rows, 'row')}` : plural(compared, 'row')
  return `Compared every field of ${all} ${scope}`
}

/** Without the details of any one row, which may hold its values. */
const CAUSES: Partial<Record<ErrorCode, string>> = {
  'transform-failed': 'a rule fails on the row. Correct the expression, the code or the row.',
  'id-collision': 'another row has the same id. Choose an id that differs for every row.',
  'document-refused': 'the target refuses the document. Correct the row or the mapping.',
  'too-large': "the document is too large. Exclude the large column, or raise the target's limit.",
}

function repairWords({ written, deleted, alreadyRight, left }: RepairOutcome): Summary['repair'] {
  const deeds = [
    ...(written > 0 ? [`wrote ${plural(written, 'document')}`] : []),
    ...(deleted > 0 ? [`deleted ${plural(deleted, 'document')}`] : []),
  ]
  const gone = alreadyRight > 0 ? ` ${plural(alreadyRight, 'difference')} had gone already.` : ''
  return {
    done: `The repair ${deeds.join(' and ') || 'changed nothing'}.${gone}`,
    left: left.map(({ count: some, reason: { code, message, remedy } }) => {
      const cause = CAUSES[code] ?? `${message.replace(/^./, (first) => first.toLowerCase())} ${remedy}`
      return `${plural(some, 'difference')} ${some === 1 ? 'is' : 'are'} left, because ${cause}`
    }),
  }
}

function commandFor(task: string, { level, sampleSize, indices = [], mask, slice, standby }: VerifyOptions): string {
  const words = ['millrace', 'verify', task]
  if (level === 'counts') words.push('--counts')
  if (level === 'sample') words.push('--sample', String(sampleSize ?? SAMPLE_SIZE))
  for (const index of indices) words.push('--index', index)
  if (standby) words.push('--standby')
  if (slice) words.push('--slice', `${slice.index}/${slice.count}`)
  if (mask) words.push('--mask')
  return words.map((word) => (/^[\w./:=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ')
}
