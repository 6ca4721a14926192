import type { Rebuild, TableStatus, TaskStatus } from '../../api'
import { generationName, ORIGINAL } from '../../model/generation-name'
import { plural } from '../../util/words'
import { isLive } from '../runs/status'
import type { RebuildRecord } from '../tasks/task-repository'

const MAX_SWAP_LAG_MS = 5000

export const standbyOf = ({ main, other, serving }: RebuildRecord): number => (serving === main ? other : main)

/** How a run's status names a generation. */
export function labelOf({ index, main }: RebuildRecord, generation: number): string {
  return generation === main ? index : generationName(index, generation)
}

/** How the server names it. */
export function nameOf({ index, original }: RebuildRecord, generation: number): string {
  return (generation === ORIGINAL && original) || generationName(index, generation)
}

/** Whether the swap has to delete the live index, to free its name for the alias. */
export const isFinal = ({ index, original }: RebuildRecord): boolean => original === index

const standbyTables = (record: RebuildRecord, { tables }: TaskStatus): TableStatus[] =>
  tables.filter(({ index }) => index === labelOf(record, standbyOf(record)))

const rejectsOf = (tables: TableStatus[]): number => tables.reduce((sum, table) => sum + table.rejects, 0)

export function blockersOf(record: RebuildRecord, status: TaskStatus): string[] {
  const { state, tables, concerns, lagMs = 0 } = status
  const standby = standbyOf(record)
  const forward = standby > record.serving
  if (!forward && isFinal(record)) return [`The swap has deleted the old ${record.index}.`]
  if (state.kind !== 'done' && !isLive(state)) return ['The task is not running, so the standby is not current.']
  if (state.kind === 'retrying') return [state.problem.message]
  const own = standbyTables(record, status)
  const paused = tables.filter(
    ({ index, problem }) => problem && (index === record.index || index === labelOf(record, standby)),
  )
  const begun = state.kind !== 'starting' && tables.some(({ index }) => index === labelOf(record, record.other))
  const loaded = begun && own.every(({ phase }) => ['following', 'done', 'paused'].includes(phase))
  const rejects = rejectsOf(own)
  const conflicts = concerns.filter(
    ({ code, index }) => code === 'mapping-conflict' && index === labelOf(record, standby),
  )
  return [
    ...paused
      .filter((table) => own.includes(table) || !begun || table.problem?.code === 'index-occupied')
      .map((table) => `${table.label} is paused. ${table.problem?.message}`),
    ...(forward && begun ? conflicts.map(({ message }) => message) : []),
    ...(loaded ? [] : ['The standby is still loading.']),
    ...(forward && lagMs > MAX_SWAP_LAG_MS ? [`The task is ${Math.round(lagMs / 1000)} s behind the source.`] : []),
    ...(forward && rejects > 0 ? [`The standby has ${plural(rejects, 'rejected row')}.`] : []),
  ]
}

function describe(record: RebuildRecord, status: TaskStatus): Rebuild {
  const { index, serving: live } = record
  const standby = standbyOf(record)
  const names = { live: nameOf(record, live), standby: nameOf(record, standby) }
  const rejects = live > standby ? rejectsOf(standbyTables(record, status)) : 0
  const loss = `${names.standby} has rejected ${plural(rejects, 'row')}, which a rollback would show out of date or not at all.`
  return {
    index,
    live,
    standby,
    phase: live > standby ? 'swapped' : 'building',
    blockers: blockersOf(record, status),
    names,
    final: isFinal(record),
    ...(rejects > 0 && { rollbackLoss: loss }),
  }
}

export function describeRebuilds(records: RebuildRecord[], status: TaskStatus): Rebuild[] {
  return records.map((record) => describe(record, status))
}
