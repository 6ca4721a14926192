import envPaths from 'env-paths'

/** Shared by the app and the command line, so that each sees the other's tasks. */
export function defaultStateDir(): string {
  return process.env.MILLRACE_STATE || envPaths('millrace', { suffix: '' }).data
}
