import { appendFileSync, renameSync, statSync } from 'node:fs'
import { type DestinationStream, type Logger, pino } from 'pino'
import { toProblem } from '../errors'

const MAX_FILE_BYTES = 10 * 2 ** 20

/** Appends to a file, and keeps one older file beside it. A log that cannot be written must not stop a task. */
export function logFile(path: string): DestinationStream {
  let size: number | undefined
  return {
    write(line) {
      try {
        size ??= statSync(path, { throwIfNoEntry: false })?.size ?? 0
        if (size > MAX_FILE_BYTES) {
          size = 0
          renameSync(path, `${path}.1`)
        }
        appendFileSync(path, line, { mode: 0o600 })
        size += line.length
      } catch {
        size = undefined
      }
    },
  }
}

/** JSON lines. Secrets are removed by key, and by value wherever a server's message repeats one. */
export function createLog(destination: DestinationStream, redact: (text: string) => string): Logger {
  return pino(
    {
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      redact: ['password', 'apiKey', 'authorization'].flatMap((key) => [key, `*.${key}`, `*.*.${key}`]),
      hooks: { streamWrite: redact },
    },
    destination,
  )
}

/** A logger whose lines name the task, once, whether or not the caller does. */
export function taskLog(
  log: Logger,
  task: string,
): Record<'info' | 'warn' | 'error', (fields: object, message: string) => void> {
  const method = (level: 'info' | 'warn' | 'error') => (fields: object, message: string) =>
    log[level]({ task, ...fields }, message)
  return { info: method('info'), warn: method('warn'), error: method('error') }
}

/** For work that nobody awaits, as a `catch`: a full disk must not end the process and its other tasks. */
export function logFailure(log: Logger, task: string): (error: unknown) => void {
  return (error) => log.error({ task }, toProblem(error).message)
}
