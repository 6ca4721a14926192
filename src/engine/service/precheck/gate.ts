import type { Finding, Precheck, PrecheckOptions } from '../../api'
import { MillraceError } from '../../errors'
import type { Task } from '../../model/task'
import { codeOf, errorsOf } from '../../summaries/precheck'
import type { ServiceParts } from '../context'
import { same, shapeOf } from '../tasks/task-repository'
import { isResumed, precheck, type PrecheckNeeds } from '.'

export { isResumed }

/** The findings that mean a fault in the task's rules. A server that is away, or an index to rebuild, is none. */
const RULE_FAULTS = ['rule-fails', 'code-input', 'mapping-refused', 'bad-task', 'query-failed']

const isRuleFault = ({ id }: Finding): boolean => RULE_FAULTS.includes(id)

export class PrecheckRefusal extends MillraceError {
  constructor(
    readonly task: string,
    readonly result: Precheck,
  ) {
    const errors = errorsOf(result)
    const [first] = errors
    const more = errors.length > 1 ? ` The pre-check found ${errors.length - 1} more.` : ''
    const title = first?.title.replace(/\.?$/, '.')
    super(
      codeOf(errors),
      `${title?.includes(first!.subject) ? '' : `${first?.subject}: `}${title}${more} Nothing was written.`,
      { remedy: first?.remedy },
    )
  }
}

/** Those of the errors that the saved task does not have. Its own failures on rows are no errors of an edit. */
async function brought(parts: PrecheckNeeds, errors: Finding[], saved: Task, signal?: AbortSignal): Promise<Finding[]> {
  if (errors.length === 0) return []
  const mark = ({ id, subject, title }: Finding): string => JSON.stringify([id, subject, title])
  const old = new Set(errorsOf(await precheck(parts, saved, { trial: 'none' }, signal)).map(mark))
  return errors.filter((finding) => !old.has(mark(finding)))
}

/** Refuses a changed task for the errors that the change brings. Those that the saved task has too are the run's. */
export async function checkChange(
  parts: PrecheckNeeds,
  task: Task,
  saved: Task,
  signal?: AbortSignal,
): Promise<Finding[]> {
  const result = await precheck(parts, task, { trial: 'edit' }, signal)
  const findings = await brought(parts, errorsOf(result), saved, signal)
  if (findings.length > 0) throw new PrecheckRefusal(task.name, { ...result, findings })
  return result.findings
}

/** Logs what an edit will do to the documents, where nobody reviews it on a screen. */
export function logImpact({ log }: Pick<ServiceParts, 'log'>, task: string, findings: readonly Finding[]): void {
  for (const { id, level, subject, title } of findings) {
    if (id === 'edit-impact' || id === 'rule-fails')
      log[level === 'info' ? 'info' : 'warn']({ task }, `${subject}: ${title}`)
  }
}

/** The saved task, if it has run and `task` changes its rules. */
function editedTask({ repository, store }: PrecheckNeeds, task: Task): Task | undefined {
  const saved = repository.find(task.name)
  const hasRun = isResumed(store, task.name) || store.locked(task.name)
  return saved && hasRun && !same(shapeOf(saved), shapeOf(task)) ? saved : undefined
}

/** The pre-check, with a mark on each error that `checkEdit` would refuse the task for. */
export async function reviewTask(parts: PrecheckNeeds, task: Task, options: PrecheckOptions = {}): Promise<Precheck> {
  const saved = options.isNew ? undefined : editedTask(parts, task)
  const result = await precheck(parts, task, { ...options, trial: saved && 'edit' })
  const faults = saved ? await brought(parts, errorsOf(result).filter(isRuleFault), saved) : []
  for (const finding of faults) finding.stopsSave = true
  return result
}

/** Refuses to save an edit that breaks the rules of a task that has run, since its run would take that up unchecked. */
export async function checkEdit(parts: PrecheckNeeds, task: Task): Promise<void> {
  if (!editedTask(parts, task)) return
  const result = await reviewTask(parts, task)
  const findings = result.findings.filter(({ stopsSave }) => stopsSave)
  if (findings.length > 0) throw new PrecheckRefusal(task.name, { ...result, findings })
}

/**
 * A first start needs a pre-check without errors. A later one leaves a bad table or an absent server to the run,
 * which outlasts both, and checks only what has changed.
 */
export async function checkStart(parts: PrecheckNeeds, task: Task, signal: AbortSignal): Promise<Finding[]> {
  if (isResumed(parts.store, task.name)) {
    const saved = parts.repository.find(task.name)
    return saved && !same(saved, task) ? checkChange(parts, task, saved, signal) : []
  }
  const result = await precheck(parts, task, {}, signal)
  if (!result.ok) throw new PrecheckRefusal(task.name, result)
  return result.findings
}
