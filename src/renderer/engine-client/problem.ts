import type { Problem } from '../../engine/api'

export const engineDown = (): Problem => ({
  code: 'engine-down',
  message: 'The engine is not answering.',
  remedy: 'Millrace reconnects by itself. Try again in a moment.',
})

export const badInput = (message: string, remedy: string): Problem => ({ code: 'bad-request', message, remedy })

export function asProblem(error: unknown): Problem {
  if (typeof error === 'object' && error !== null && 'remedy' in error) {
    const { code, message, remedy } = error as Problem
    return { code, message, remedy }
  }
  return {
    code: 'internal',
    message: error instanceof Error ? error.message : String(error),
    remedy: 'This is a fault in Millrace. Please report it with a diagnostics bundle.',
  }
}
