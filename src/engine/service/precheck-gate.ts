import type { Finding, Precheck } from '../api'
import { ERRORS, type ErrorCode, MillraceError } from '../errors'
import type { Store } from '../store'
import type { Task } from '../task/schema'
import { same } from './catalog'
import type { ServiceParts } from './context'
import { precheck } from './precheck'

type Parts = Pick<ServiceParts, 'secrets' | 'catalog' | 'store'>

export const errorsOf = (result: Precheck): Finding[] => result.findings.filter(({ level }) => level === 'error')

/** Whether the task has written before, so that a start carries on from a checkpoint. */
export function isResumed(store: Store, name: string): boolean {
  const checkpoint = store.task(name).checkpoint.get()
  return checkpoint?.dropped === true || Object.keys(checkpoint?.indices ?? {}).length > 0
}

/** The code of a failed pre-check: `bad-task` only if the task file alone is at fault. */
export function codeOf(errors: readonly Finding[]): ErrorCode {
  const codes = errors.map(({ id }) => (Object.hasOwn(ERRORS, id) ? (id as ErrorCode) : 'precheck-failed'))
  return codes.find((code) => ERRORS[code].kind !== 'usage') ?? codes[0] ?? 'precheck-failed'
}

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

/** Refuses a changed task for the errors that the change brings. Those that the saved task has too are the run's. */
export async function checkChange(parts: Parts, task: Task, saved: Task, signal?: AbortSignal): Promise<Finding[]> {
  const result = await precheck(parts, task, {}, signal)
  if (result.ok) return result.findings
  const mark = ({ id, subject, title }: Finding): string => JSON.stringify([id, subject, title])
  const old = new Set(errorsOf(await precheck(parts, saved, {}, signal)).map(mark))
  const findings = errorsOf(result).filter((finding) => !old.has(mark(finding)))
  if (findings.length > 0) throw new PrecheckRefusal(task.name, { ...result, findings })
  return result.findings
}

/**
 * A first start needs a pre-check without errors. A later one leaves a bad table or an absent server to the run,
 * which outlasts both, and checks only what has changed.
 */
export async function checkStart(parts: Parts, task: Task, signal: AbortSignal): Promise<Finding[]> {
  if (isResumed(parts.store, task.name)) {
    const saved = parts.catalog.find(task.name)
    return saved && !same(saved, task) ? checkChange(parts, task, saved, signal) : []
  }
  const result = await precheck(parts, task, {}, signal)
  if (!result.ok) throw new PrecheckRefusal(task.name, result)
  return result.findings
}
