// A pattern takes tables that nobody has looked at. A fault in one of them must not keep the others from starting.
import type { Finding, TableStatus } from '../../api'
import type { Plan } from '../../model/plan'
import { tableLabel } from '../../model/table'
import type { Task } from '../../model/task'
import { selectorsOf } from '../../task/selection'

/** A run outlasts these errors, and shows them for as long as they last. A consent is asked for before the start. */
const OUTLASTED = new Set([
  ...['bad-task', 'unsupported', 'table-missing', 'query-failed', 'table-rights', 'filter', 'cascade'],
  ...['mapping-conflict', 'mapping-refused', 'index-unfit'],
])
const MEANWHILE = 'The other tables are copied, and the task needs attention until this one is put right or left out.'

interface Taken {
  rule: number
  label: string
}

/** The tables that a finding about each subject keeps from being copied. */
function bySubject({ indices, problems }: Plan): Map<string, Taken[]> {
  const taken = new Map<string, Taken[]>()
  const add = (subject: string, one: Taken): unknown => taken.get(subject)?.push(one) ?? taken.set(subject, [one])
  for (const { spec, datasets } of indices)
    for (const dataset of datasets)
      for (const subject of [spec.name, ...dataset.watches.map(tableLabel)]) add(subject, dataset)
  for (const problem of problems) add(problem.label, problem)
  return taken
}

/**
 * Turns the errors of single tables under a pattern into warnings. An error stays if every table of the pattern has
 * one, since the rule is then at fault, or if it would stop a table that the task is copying.
 */
export function spareOtherTables(
  findings: readonly Finding[],
  plan: Plan,
  task: Task,
  running: readonly TableStatus[] = [],
): void {
  const errors = findings.filter(({ level }) => level === 'error')
  if (errors.length === 0) return
  const taken = bySubject(plan)
  const faulty = new Set(errors.flatMap(({ id, subject }) => (OUTLASTED.has(id) && taken.get(subject)) || []))
  const sound = new Set(
    plan.indices.flatMap(({ datasets }) => datasets.flatMap((dataset) => (faulty.has(dataset) ? [] : dataset.rule))),
  )
  const patterns = new Set(
    selectorsOf(task).selectors.flatMap(({ rule, pattern }) => (pattern && !pattern.literal ? rule : [])),
  )
  const copying = new Set(
    running.flatMap(({ label, problem }) => (!problem || problem.code === 'mapping-conflict' ? label : [])),
  )
  const alone = ({ rule, label }: Taken): boolean => patterns.has(rule) && sound.has(rule) && !copying.has(label)
  for (const finding of errors) {
    if (!OUTLASTED.has(finding.id) || !taken.get(finding.subject)?.every(alone)) continue
    finding.level = 'warning'
    finding.remedy = `${finding.remedy ?? ''} ${MEANWHILE}`.trim()
  }
}
