import { ERRORS, type ErrorCode, type Retry } from './codes'
import { withoutHidden } from './hidden'

export { ERRORS, type ErrorCode, type Retry }

/** A failure as plain data, fit to store, print or send to the renderer. It never holds a secret. */
export interface Problem {
  code: ErrorCode
  /** What went wrong, as a sentence. */
  message: string
  /** What to do about it, as a sentence. */
  remedy: string
}

export class MillraceError extends Error {
  readonly remedy: string

  constructor(
    readonly code: ErrorCode,
    message: string,
    options: { remedy?: string; cause?: unknown } = {},
  ) {
    super(withoutHidden(message), { cause: options.cause })
    this.name = 'MillraceError'
    this.remedy = options.remedy ?? ERRORS[code].advice
  }

  static from(problem: Problem): MillraceError {
    return new MillraceError(problem.code, problem.message, { remedy: problem.remedy })
  }
}

export function problem(code: ErrorCode, message: string, remedy: string = ERRORS[code].advice): Problem {
  return { code, message: withoutHidden(message), remedy }
}

export function toProblem(error: unknown): Problem {
  if (error instanceof MillraceError) return problem(error.code, error.message, error.remedy)
  return problem('internal', error instanceof Error ? error.message : String(error))
}

export function retryOf(error: unknown): Retry {
  return error instanceof MillraceError ? ERRORS[error.code].retry : 'never'
}
