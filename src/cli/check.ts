import type { Precheck } from '../engine/api'
import { codeOf, errorsOf } from '../engine/summaries/precheck'
import { count, describeFindings, duration, exitCodeOf, plural, table, worst } from './output'
import { type CommonOptions, EXIT, print, withTasks } from './session'

function describe(name: string, result: Precheck): string {
  const { findings, indices, estimatedRows, estimatedSeconds } = result
  const sources = (tables: string[]): string => (tables.length > 3 ? plural(tables.length, 'table') : tables.join(', '))
  const rows = indices.map((index) => [index.name, index.action, sources(index.tables)])
  const verdict = result.ok
    ? `${name} is ready: about ${count(estimatedRows)} rows, in about ${duration(Math.max(1, estimatedSeconds))}.`
    : findings.some(({ stopsSave }) => stopsSave)
      ? `${name} cannot take this edit: ${plural(errorsOf(result).length, 'error')}.`
      : `${name} cannot start: ${plural(errorsOf(result).length, 'error')}.`
  const plan = rows.length > 0 ? [table([['Index', 'Action', 'From'], ...rows])] : []
  return [...plan, describeFindings(findings), verdict].join('\n\n')
}

export function check(reference: string, options: CommonOptions): Promise<number> {
  return withTasks(reference, options, async ({ calls }, tasks) => {
    const results: (Precheck & { name: string })[] = []
    for (const task of tasks) results.push({ name: task.name, ...(await calls.precheck(task)) })
    const text = results.map((result) => describe(result.name, result)).join('\n\n')
    print(options, { ok: results.every(({ ok }) => ok), tasks: results }, text)
    return worst(results.map((result) => (result.ok ? EXIT.clean : exitCodeOf({ code: codeOf(errorsOf(result)) }))))
  })
}
