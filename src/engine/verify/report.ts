import { stringify } from 'csv-stringify/sync'
import type { Difference, Report, ReportFormat } from '../api/verification'
import type { Store } from '../store'
import { repairStatementOf } from '../summaries/verification'
import { masked as maskedDifference } from './differences'
import { History } from './history'
import { renderHtml } from './report-html'

/** The most differences, and rejects, that a report lists. It always gives their totals. */
const LISTED: Record<ReportFormat, number> = { html: 1000, json: 100_000, csv: 100_000 }

export function buildReport(store: Store, id: string, listed: number, mask: boolean): Report {
  const history = new History(store)
  const verification = history.get(id)
  const masked = mask || verification.options.mask === true
  const differences = history
    .differences(id, 0, listed)
    .map(({ feed: _dataset, rival: _rival, ...difference }) => difference)
  const checked = new Set(verification.indices.map(({ index, label }) => label ?? index))
  const rejects = (verification.rejects > 0 ? store.task(verification.task).rejects.list(0, listed) : []).filter(
    ({ index }) => checked.has(index),
  )
  const report = { ...verification, masked, differencesTotal: history.count(id), differences, rejectedRows: rejects }
  if (!masked) return report
  return {
    ...report,
    // Extremes and sums are values too, and a server quotes the value that it refuses.
    indices: report.indices.map((one) => ({
      ...one,
      totals: one.totals
        ?.filter(({ measure, agree }) => measure === 'present' || !agree)
        .map((check) => (check.measure === 'present' ? check : { ...check, source: NaN, target: NaN })),
    })),
    differences: differences.map(maskedDifference),
    rejectedRows: rejects.map((one) => ({ ...one, message: one.code })),
  }
}

export function renderReport(store: Store, id: string, format: ReportFormat, mask: boolean): string {
  const report = buildReport(store, id, LISTED[format], mask)
  if (format === 'html') return renderHtml(report)
  return format === 'json' ? `${JSON.stringify(report, null, 2)}\n` : renderCsv(report)
}

/** A line for each field that differs and each reject, after lines that say what was compared. */
function renderCsv(report: Report): string {
  const fact = (name: string, value: string): object => ({ kind: 'about', field: name, found: value })
  const left = report.differencesTotal - report.differences.length
  const rowOf = ({ index, table, key }: Pick<Difference, 'index' | 'table' | 'key'>): string =>
    JSON.stringify([index, table, key])
  const rejected = new Set(report.differences.filter(({ kind }) => kind === 'rejected').map(rowOf))
  const lines: object[] = [
    fact('task', `${report.task} (${report.taskHash})`),
    fact('result', `${report.state}, ${report.clean ? 'clean' : 'not clean'}`),
    fact('headline', report.summary.headline),
    fact('coverage', report.summary.coverage),
    ...(report.lastRepair ? [fact('repair', repairStatementOf(report))] : []),
    fact('command', report.command),
    ...report.servers.map((one) => fact(one.name, [one.product, one.version, one.position ?? ''].join(' ').trim())),
    ...(left > 0 ? [fact('differences not listed', String(left))] : []),
    ...report.indices.flatMap(
      ({ index, tables, sourceCount, targetCount, compared, outcome, standby, kept, problem }) => [
        { kind: 'count', index, table: tables.join(' '), field: outcome, expected: sourceCount, found: targetCount },
        { kind: 'compared', index, found: compared },
        ...(standby ? [{ kind: 'standby', index, found: standby }] : []),
        ...(kept ? [{ kind: 'not judged', index, found: kept }] : []),
        ...(problem ? [{ kind: 'not checked', index, reason: problem.message }] : []),
      ],
    ),
    ...report.indices.flatMap(({ index, unsearchable = [] }) =>
      unsearchable.map(({ path, documents = 'all', reason }) => ({
        kind: 'unsearchable',
        index,
        field: path,
        found: documents,
        reason,
      })),
    ),
    ...report.differences.flatMap(({ fields, reason, ...difference }) =>
      (fields ?? [{ path: undefined }]).map(({ path, ...values }) => ({
        ...difference,
        field: path,
        found: difference.kind === 'rejected' ? reason?.message : undefined,
        ...values,
        reason: reason?.message,
      })),
    ),
    ...report.rejectedRows
      .filter((reject) => !rejected.has(rowOf(reject)))
      .map((reject) => ({ ...reject, kind: 'rejected', found: reject.message, reason: reject.message })),
  ]
  const columns = ['kind', 'index', 'table', 'key', 'id', 'field', 'expected', 'found', 'repaired', 'routing', 'reason']
  return stringify(lines, { header: true, columns, bom: true, escape_formulas: true, cast: { boolean: String } })
}
