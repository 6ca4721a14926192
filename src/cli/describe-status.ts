import { type LoadProgress, progressOf } from '../common/progress'
import type { TaskState, TaskStatus } from '../engine/api'
import { count, duration, plural, table } from './output'

const MAX_TABLES_SHOWN = 200

export function stateWords(state: TaskState): string {
  if (state.kind === 'running') return state.phase.replace('-', ' ')
  if (state.kind === 'starting') return `starting (${state.step})`
  if (state.kind === 'attention') return 'needs attention'
  return state.kind === 'new' ? 'not started' : state.kind
}

/** Undefined unless a load is under way. */
export function loadOf(status: TaskStatus): LoadProgress | undefined {
  return status.tables.some(({ phase }) => phase === 'loading' || phase === 'waiting') ? progressOf(status) : undefined
}

/** The figures that matter now, in one line. */
export function figures(status: TaskStatus): string {
  const { rate, lagMs, rejects, secondsLeft, written, pendingWrites } = status
  const load = loadOf(status)
  const parts = [
    load ? `${count(load.rowsRead)} of about ${count(load.rowsTotal)} rows` : `${count(written)} written`,
    rate > 0 && `${count(rate)}/s`,
    load && secondsLeft !== undefined && `${duration(secondsLeft)} left`,
    !load && lagMs !== undefined && `lag ${(lagMs / 1000).toFixed(1)} s`,
    !load && lagMs === undefined && ['retrying', 'attention'].includes(status.state.kind) && 'lag unknown',
    !load && pendingWrites > 0 && `${count(pendingWrites)} pending`,
    rejects > 0 && plural(rejects, 'reject'),
  ]
  return parts.filter(Boolean).join(', ')
}

function agoOf(time: number | undefined): string {
  return time === undefined ? 'not yet' : `${duration(Math.max(0, Date.now() - time) / 1000)} ago`
}

export function describeStatus(status: TaskStatus): string {
  const { name, state, tables, sources } = status
  const lines = [`${name}: ${stateWords(state)}${state.kind === 'new' ? '' : `; ${figures(status)}`}`]
  if ('problem' in state) lines.push(`  ${state.problem.message} ${state.problem.remedy}`)
  if (status.editWaits) lines.push('  An edit waits for the next start. Until then, the documents stay as they are.')
  for (const { name: source, position, expiresAt } of sources) {
    const left = expiresAt === undefined ? undefined : (expiresAt - Date.now()) / 1000
    const expiry =
      left === undefined
        ? ''
        : left > 0
          ? `, in the log for about ${duration(left)} more`
          : ', which the log may have dropped'
    if (position) lines.push(`  ${source} is at ${position}${expiry}`)
  }
  const live = state.kind === 'running' || state.kind === 'attention' || state.kind === 'retrying'
  const compared = tables.some(({ comparedAt }) => comparedAt !== undefined)
  const rows = tables.slice(0, MAX_TABLES_SHOWN).map((one) => {
    const phase = !live && one.phase === 'following' ? 'loaded' : one.phase
    return [
      one.label,
      one.index,
      phase,
      count(one.rowsRead),
      count(one.rejects),
      ...(compared ? [agoOf(one.comparedAt)] : []),
    ]
  })
  if (rows.length > 0)
    lines.push(table([['Table', 'Index', 'Phase', 'Rows read', 'Rejects', ...(compared ? ['Compared'] : [])], ...rows]))
  if (tables.length > rows.length) lines.push(`  and ${count(tables.length - rows.length)} more; --json lists all`)
  for (const { label, problem } of tables)
    if (problem) lines.push(`  ${label} is paused. ${problem.message} ${problem.remedy}`)
  for (const { label, checkNote } of tables.slice(0, MAX_TABLES_SHOWN))
    if (checkNote) lines.push(`  ${label}: ${checkNote}`)
  for (const { message, remedy } of status.concerns)
    if (!('problem' in state) || state.problem.message !== message) lines.push(`  ${message} ${remedy}`)
  return lines.join('\n')
}
