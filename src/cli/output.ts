import type { FileProblem, Finding, Problem } from '../engine/api'
import { ERRORS, MillraceError } from '../engine/errors'

export const EXIT = { clean: 0, failed: 1, usage: 2, unclean: 3 } as const

/** The exit code for several tasks: a failure outranks bad usage, which outranks leftovers. */
export function worst(codes: readonly number[]): number {
  return [EXIT.failed, EXIT.usage, EXIT.unclean].find((code) => codes.includes(code)) ?? EXIT.clean
}

export function exitCodeOf({ code }: Pick<Problem, 'code'>): number {
  return ERRORS[code].kind === 'usage' ? EXIT.usage : EXIT.failed
}

/** Names and values come from servers and files. None of them may steer the terminal. */
export function harmless(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '\ufffd')
}

/** The command's result, on standard output: one JSON value with `--json`, else text. */
export function print(options: { json?: boolean }, value: unknown, text: string): void {
  if (options.json) process.stdout.write(`${JSON.stringify(value, null, 2)}\n`)
  else if (text) process.stdout.write(`${harmless(text)}\n`)
}

/** Everything that is not the result goes to standard error. */
export function tell(text: string): void {
  process.stderr.write(`${harmless(text)}\n`)
}

export { count, plural } from '../engine/util/words'

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`
  return seconds < 48 * 3600 ? `${(seconds / 3600).toFixed(1)} h` : `${Math.round(seconds / 86_400)} days`
}

/** Aligns columns; those of numbers to the right. */
export function table(rows: readonly (readonly string[])[], indent = '  '): string {
  const columns = (rows[0] ?? []).map((_, at) => ({
    width: rows.reduce((widest, row) => Math.max(widest, row[at]?.length ?? 0), 0),
    numeric: rows.slice(1).every((row) => /^[\d,]*$/.test(row[at] ?? '')),
  }))
  const line = (row: readonly string[]): string =>
    columns.map(({ width, numeric }, at) => (numeric ? row[at]?.padStart(width) : row[at]?.padEnd(width))).join('  ')
  return rows.map((row) => (indent + line(row)).trimEnd()).join('\n')
}

const LEVELS: Record<Finding['level'], string> = {
  pass: 'ok',
  info: 'note',
  warning: 'WARNING',
  error: 'ERROR',
  skipped: 'skipped',
}

export function describeFindings(findings: readonly Finding[]): string {
  const rank = (finding: Finding): number => ['warning', 'error'].indexOf(finding.level)
  const lines = findings
    .toSorted((one, other) => rank(one) - rank(other))
    .flatMap(({ level, subject, title, found, needed, remedy, fix }) => {
      const details = level === 'pass' ? [] : [found && `Found: ${found}`, needed && `Needed: ${needed}`, remedy, fix]
      const indented = details.flatMap((detail) => detail?.split('\n') ?? []).map((line) => ' '.repeat(11) + line)
      return [`  ${LEVELS[level].padEnd(8)} ${subject}: ${title}`, ...indented]
    })
  return lines.join('\n')
}

/** Every fault of a task file, in the form that editors link to. */
export class FileRefusal extends MillraceError {
  constructor(
    path: string,
    readonly problems: FileProblem[],
  ) {
    const lines = problems.map(({ line, column, key, message, remedy }) => {
      const place = line ? `:${line}:${column}` : ''
      return `${path}${place}: ${key ? `${key}: ` : ''}${message} ${remedy}`
    })
    super(problems[0]?.code ?? 'bad-task', lines.join('\n'), { remedy: '' })
  }
}
