#!/usr/bin/env -S node --max-semi-space-size=16
import { setFlagsFromString } from 'node:v8'
import { CommanderError } from 'commander'
import { MillraceError, toProblem } from '../engine/errors'
import { HEAP_FLAGS } from '../host/heap'
import { commands } from './commands'
import { EXIT, exitCodeOf, FileRefusal, print, tell } from './output'

/** How long a finished command waits for a socket that will not close. */
const LINGER_MS = 2000

function report(error: unknown): number {
  const json = process.argv.includes('--json')
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return EXIT.clean
    print({ json }, { ok: false, error: toProblem(new MillraceError('bad-request', error.message)) }, '')
    return EXIT.usage
  }
  const problem = toProblem(error)
  tell(`${problem.message} ${problem.remedy}`.trim())
  if (!(error instanceof MillraceError) && error instanceof Error) tell(error.stack ?? '')
  print({ json }, { ok: false, error: problem, ...(error instanceof FileRefusal && { problems: error.problems }) }, '')
  return exitCodeOf(problem)
}

setFlagsFromString(HEAP_FLAGS)

// A reader that has gone, as `head` does, is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error
  })
}

// Until a command has given its code, an end for want of work must not look like success.
process.exitCode = EXIT.failed
try {
  await commands((code) => (process.exitCode = code)).parseAsync()
} catch (error) {
  process.exitCode = report(error)
}
process.stdout.write('', () => setTimeout(() => process.exit(), LINGER_MS).unref())
