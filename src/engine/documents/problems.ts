import { ERRORS, MillraceError, toProblem } from '../errors'
import type { PlanProblem } from '../model/plan'
import { RuleError } from './rule-error'

/** Whether the fault lies with one rule or table, so that the rest of the task can run. */
export function isLocalFault(error: unknown): error is MillraceError {
  if (!(error instanceof MillraceError)) return false
  return ERRORS[error.code].retry === 'table' || ['bad-task', 'unsupported'].includes(error.code)
}

/** Throws the error on if it is not the rule's own, such as a lost connection. */
export function ruleProblem(error: unknown, place: Pick<PlanProblem, 'rule' | 'label' | 'index'>): PlanProblem {
  if (!isLocalFault(error)) throw error
  return { ...(error instanceof RuleError ? { ...error.problem, path: error.path } : toProblem(error)), ...place }
}
