import { MillraceError, type Problem } from '../errors'

export type RulePath = (string | number)[]

/** A problem in a text that the user typed, such as an expression or a filter. */
export interface TextProblem extends Problem {
  /** Counted in UTF-16 units from 0. */
  offset?: number
}

/** A mistake in one rule of a task, with its place. */
export class RuleError extends MillraceError {
  readonly path: RulePath = []

  constructor(
    message: string,
    remedy: string,
    readonly offset?: number,
  ) {
    super('bad-task', message, { remedy })
  }

  at(...path: RulePath): this {
    this.path.unshift(...path)
    return this
  }

  get problem(): TextProblem {
    return { code: this.code, message: this.message, remedy: this.remedy, offset: this.offset }
  }
}

/** Compiles one part of a rule, and tells any mistake in it where that part is. */
export function within<T>(path: RulePath, compile: () => T): T {
  try {
    return compile()
  } catch (error) {
    throw error instanceof RuleError ? error.at(...path) : error
  }
}

/** Why a row fails on which custom code used up its time. */
export const CODE_OVERDUE = 'The code ran for too long on this row.'
