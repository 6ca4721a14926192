import type { Finding, Precheck } from '../api'
import { ERRORS, type ErrorCode } from '../errors'

export const errorsOf = (result: Precheck): Finding[] => result.findings.filter(({ level }) => level === 'error')

/** The code of a failed pre-check: `bad-task` only if the task file alone is at fault. */
export function codeOf(errors: readonly Finding[]): ErrorCode {
  const codes = errors.map(({ id }) => (Object.hasOwn(ERRORS, id) ? (id as ErrorCode) : 'precheck-failed'))
  return codes.find((code) => ERRORS[code].kind !== 'usage') ?? codes[0] ?? 'precheck-failed'
}
