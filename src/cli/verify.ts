import { writeFile } from 'node:fs/promises'
import { extname } from 'node:path'
import type { Difference, IndexVerdict, Report, ReportFormat, Verification, VerifyOptions } from '../engine/api'
import { MillraceError } from '../engine/errors'
import {
  keptNoteOf,
  kindsOf,
  repairStatementOf,
  statementOf,
  unsearchableLinesOf,
  wrongIn,
} from '../engine/summaries/verification'
import type { EngineClient } from '../host/embedded'
import { count, EXIT, exitCodeOf, plural, print, table, worst } from './output'
import { bar } from './progress'
import { interruptible, stopSignal, withTasks, type CommonOptions } from './session'
import { readText } from './task-file'

const FORMATS: ReportFormat[] = ['html', 'json', 'csv']
const LISTED_AS_TEXT = 20
const LISTED_AS_JSON = 1000

interface Flags extends CommonOptions, Pick<VerifyOptions, 'slice' | 'mask' | 'standby'> {
  counts?: boolean
  sample?: number
  repair?: boolean
  deleteUnowned?: boolean
  index?: string[]
  plan?: string
  rate?: number
  report?: string
  resume?: string
}

export async function verify(file: string, flags: Flags): Promise<number> {
  const format = FORMATS.find((one) => `.${one}` === extname(flags.report ?? '').toLowerCase())
  if (flags.report !== undefined && !format) {
    throw misuse(`Cannot tell the format of the report ${flags.report}.`, 'End its name in .html, .json or .csv.')
  }
  return withTasks(file, flags, async (engine, tasks) => {
    if (tasks.length > 1 && (flags.report ?? flags.resume ?? flags.plan) !== undefined) {
      throw misuse('--report, --resume and --plan are for one task.', 'Choose it with --task.')
    }
    const reports: Report[] = []
    for (const { name } of tasks) {
      reports.push(await verifyOne(engine, name, flags))
      if (stopSignal().aborted) break
    }
    const code = worst(reports.map(exitCodeFor))
    print(flags, { ok: code === EXIT.clean, tasks: reports }, reports.map((one) => describe(one, flags)).join('\n\n'))
    if (format) await save(flags.report!, await engine.calls.renderReport(reports[0]!.id, format, false))
    return code
  })
}

function misuse(message: string, remedy: string): MillraceError {
  return new MillraceError('bad-request', message, { remedy })
}

async function save(path: string, text: string): Promise<void> {
  await writeFile(path, text).catch((error: Error) => {
    throw misuse(`Cannot write the report: ${error.message}.`, 'Choose a folder that exists and is writable.')
  })
}

async function verifyOne(engine: EngineClient, name: string, flags: Flags): Promise<Report> {
  const { counts, sample, index, rate, mask, slice, standby, repair, deleteUnowned, resume } = flags
  const level = counts ? 'counts' : sample === undefined ? 'full' : 'sample'
  const options: VerifyOptions = {
    level,
    sampleSize: sample,
    indices: index,
    rowsPerSecond: rate,
    mask,
    slice,
    standby,
  }
  const slicePlan = flags.plan === undefined ? undefined : await readText(flags.plan)
  const request = { repair, deleteUnowned, resume, slicePlan, listed: flags.json ? LISTED_AS_JSON : LISTED_AS_TEXT }
  const unsubscribe = engine.subscribe((event) => {
    if (event.kind !== 'verification' || !process.stderr.isTTY || flags.json) return
    const { state, progress } = event.verification
    const share = progress.total > 0 ? progress.done / progress.total : 0
    process.stderr.write(`\r\x1b[K${state === 'running' ? `Verifying  ${bar(share)}` : ''}`)
  })
  return interruptible(engine, engine.calls.verifyAndWait(name, options, request)).finally(unsubscribe)
}

function exitCodeFor({ state, clean, problem, indices }: Verification): number {
  if (state !== 'finished') return problem ? exitCodeOf(problem) : EXIT.failed
  // An index that does not exist lacks every document: that is a finding, and no failure to look.
  const unchecked = indices.flatMap((one) => (one.problem && one.problem.code !== 'index-missing' ? one.problem : []))
  return worst([...unchecked.map(exitCodeOf), clean ? EXIT.clean : EXIT.unclean])
}

function outcomeOf(verdict: IndexVerdict): string {
  const words = {
    pending: 'not reached',
    agree: 'agree',
    changing: 'agree, while changing',
    differ: 'differ',
    failed: 'not checked',
  }
  return kindsOf(verdict) || words[verdict.outcome]
}

function notesOn(verdict: IndexVerdict): string[] {
  const { index, problem, confidence, ranges = [], totals = [] } = verdict
  const notes = [
    problem && `${problem.message} ${problem.remedy}`,
    confidence,
    keptNoteOf(verdict),
    ...unsearchableLinesOf(verdict),
    ...ranges
      .slice(0, 5)
      .map(
        (one) =>
          `${one.table} from ${one.from} to ${one.to}: ${count(one.source)} rows, ${count(one.target)} documents`,
      ),
    ...totals
      .filter(({ agree }) => !agree)
      .map((one) => `${one.measure} of ${one.field}: ${one.source} in the source, ${one.target} in the target`),
  ]
  return notes.flatMap((note) => (note ? `  ${index}: ${note}` : []))
}

function linesOf({ kind, index, id, table, key, routing, fields = [], reason, repaired }: Difference): string[] {
  const brief = (value = 'nothing'): string => (value.length > 60 ? `${value.slice(0, 60)}…` : value)
  const details = fields
    .slice(0, 5)
    .map((field) => `      ${field.path}: expected ${brief(field.expected)}, found ${brief(field.found)}`)
  const what = kind === 'rejected' ? `row ${key} of ${table}` : `${index}/${id}`
  const where = routing === undefined ? '' : ` under the routing ${routing}`
  return [`  ${kind} ${what}${where}${repaired ? ' (repaired)' : ''}${reason ? `: ${reason.message}` : ''}`, ...details]
}

function conclusionOf(report: Report, flags: Flags): string {
  const { state, problem, rejects, indices } = report
  if (state !== 'finished') {
    return `${problem ? `${problem.message} ${problem.remedy}` : 'Cancelled.'} To carry on, add --resume ${report.id}`
  }
  const unowned = indices.some((one) => one.extra + one.misrouted > 0 && !one.owned) && !flags.repair
  const mendable = indices.some((one) => wrongIn(one) > one.rejected)
  const advice = [
    rejects > 0 && `${plural(rejects, 'row')} could not be written: see millrace rejects.`,
    !flags.repair && mendable && 'Add --repair to mend the differences.',
    unowned && 'The index may have other writers, so a repair deletes documents only with --delete-unowned.',
  ]
  return [statementOf(report), repairStatementOf(report), ...advice].filter(Boolean).join(' ')
}

function describe(report: Report, flags: Flags): string {
  const shown = (value: number | undefined): string => (value === undefined ? '' : count(value))
  const rows = report.indices.map((one) => [
    one.standby ? `${one.standby} (standby)` : one.index,
    shown(one.sourceCount),
    shown(one.targetCount),
    outcomeOf(one),
  ])
  const more = report.differencesTotal - report.differences.length
  const parts = [
    rows.length > 0 ? [table([['Index', 'Source', 'Target', 'Result'], ...rows])] : [],
    report.indices.flatMap(notesOn),
    [...report.differences.flatMap(linesOf), ...(more > 0 ? [`  and ${count(more)} more: --report lists them`] : [])],
    [`${report.task}: ${conclusionOf(report, flags)}`],
  ]
  return parts
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')
}
