import type { Rebuild, TaskCalls, TaskStatus } from '../api'
import { MillraceError, toProblem } from '../errors'
import { type Ends, withEnds } from '../plan/ends'
import { generationName } from '../targets/generation-name'
import type { Generations } from '../targets/target'
import { checkTask } from '../task/check'
import { kindsOf } from '../verify/summary'
import { plural } from '../words'
import { type RebuildRecord, reshaped, same, shapeOf } from './catalog'
import type { ServiceParts } from './context'
import { planIndex, reverted } from './rebuild-shape'
import { isLive } from './task-status'
import { verifyTask } from './verification'

const MAX_SWAP_LAG_MS = 5000

const standbyOf = ({ main, other, serving }: RebuildRecord): number => (serving === main ? other : main)

/** How a run's status names a generation. */
function labelOf({ index, main }: RebuildRecord, generation: number): string {
  return generation === main ? index : generationName(index, generation)
}

function blockersOf(record: RebuildRecord, { state, tables, lagMs = 0 }: TaskStatus): string[] {
  if (state.kind !== 'done' && !isLive(state)) return ['The task is not running, so the standby is not current.']
  if (state.kind === 'retrying') return [state.problem.message]
  const standby = standbyOf(record)
  const own = tables.filter(({ index }) => index === labelOf(record, standby))
  const paused = tables.filter(
    ({ index, problem }) => problem && (index === record.index || index === labelOf(record, standby)),
  )
  const begun = state.kind !== 'starting' && tables.some(({ index }) => index === labelOf(record, record.other))
  const loaded = begun && own.every(({ phase }) => ['following', 'done', 'paused'].includes(phase))
  const rejects = own.reduce((sum, table) => sum + table.rejects, 0)
  const forward = standby > record.serving
  return [
    ...paused
      .filter((table) => own.includes(table) || !begun || table.problem?.code === 'index-occupied')
      .map((table) => `${table.label} is paused. ${table.problem?.message}`),
    ...(loaded ? [] : ['The standby is still loading.']),
    ...(forward && lagMs > MAX_SWAP_LAG_MS ? [`The task is ${Math.round(lagMs / 1000)} s behind the source.`] : []),
    ...(forward && rejects > 0 ? [`The standby has ${plural(rejects, 'rejected row')}.`] : []),
  ]
}

export function describeRebuilds(records: RebuildRecord[], status: TaskStatus): Rebuild[] {
  return records.map((record) => ({
    index: record.index,
    live: record.serving,
    standby: standbyOf(record),
    phase: record.serving > standbyOf(record) ? 'swapped' : 'building',
    blockers: blockersOf(record, status),
  }))
}

function refusal(message: string, remedy: string): MillraceError {
  return new MillraceError('not-ready', message, { remedy })
}

export function rebuildCalls(parts: ServiceParts): Pick<TaskCalls, 'startRebuild' | 'swapRebuild' | 'finishRebuild'> {
  const { catalog, secrets, store, supervisor } = parts

  /** One step at a time for an index, across processes. `live` is what the alias names now, whatever the store says. */
  async function step(
    name: string,
    index: string,
    work: (alias: Generations, live: number, ends: Ends) => Promise<void>,
  ): Promise<void> {
    const task = await secrets.fill(catalog.saved(name))
    const unlock = store.lock(`\0rebuild of ${name} ${index}`)
    if (!unlock) throw refusal(`Another step of the rebuild of ${index} is under way.`, 'Wait until it has ended.')
    try {
      await withEnds(task, async (ends) => {
        const { generations } = ends.target
        const live = (await generations?.list(index))?.find((one) => one.live)
        if (!generations || !live) {
          throw new MillraceError(
            'unsupported',
            `${index} is not an alias of a numbered index, so it cannot be rebuilt.`,
            {
              remedy: 'Check the name. Only an index that a task created without target.plainIndex has generations.',
            },
          )
        }
        await work(generations, live.generation, ends)
      })
    } finally {
      unlock()
    }
  }

  function recordOf(name: string, index: string): RebuildRecord {
    const record = catalog.rebuilds(name).find((one) => one.index === index)
    if (!record)
      throw new MillraceError('not-found', `${index} is not being rebuilt.`, { remedy: 'Start a rebuild first.' })
    return record
  }

  function keep(name: string, index: string, record: RebuildRecord | undefined, message: string): void {
    store.db.durably(() => {
      const others = catalog.rebuilds(name).filter((one) => one.index !== index)
      catalog.setRebuilds(name, record ? [...others, record] : others)
      store.task(name).timeline.add('info', message)
    })
    parts.log.info({ task: name }, message)
  }

  async function catchUp(name: string, record: RebuildRecord): Promise<void> {
    const unblocked = (): void => {
      const blockers = blockersOf(record, supervisor.status(name))
      if (blockers.length > 0)
        throw refusal(`${record.index} was not swapped. ${blockers.join(' ')}`, 'Try again once that is clear.')
    }
    unblocked()
    const { awaitRequest } = await import('../run/requests')
    await awaitRequest(store, name, { kind: 'catch-up' })
    unblocked()
  }

  async function verifyStandby(name: string, index: string): Promise<void> {
    const result = await verifyTask(parts, name, { level: 'full', indices: [index], standby: true })
    const verdict = result.indices.find((one) => one.index === index)
    const problem = result.problem ?? verdict?.problem
    if (problem) throw MillraceError.from(problem)
    if (result.state === 'finished' && verdict?.outcome === 'agree') return
    throw refusal(
      `${index} was not swapped: the standby did not verify (${(verdict && kindsOf(verdict)) || result.summary.headline}).`,
      'Repair the differences or reload the index, then swap again.',
    )
  }

  return {
    startRebuild: (name, index, given) =>
      step(name, index, async (alias, live, ends) => {
        if (catalog.rebuilds(name).some((one) => one.index === index)) {
          throw refusal(`${index} is being rebuilt already.`, 'Finish that rebuild first.')
        }
        const saved = catalog.saved(name)
        const shape = shapeOf(given ? await secrets.values.keepSalts(checkTask(given)) : saved)
        const [existing] = await ends.target.inspect([{ name: index }])
        if (!existing?.claims.some(({ task, owns }) => owns && task === store.task(name).id))
          throw refusal(`${index} does not belong to task "${name}" alone.`, 'Name an index that the task owns.')
        const next = Math.max(...(await alias.list(index)).map(({ generation }) => generation)) + 1
        await planIndex(await secrets.expand(reshaped(saved, shape)), ends, index, next)

        // The saved task shapes the new generation from the moment that it is the new definition.
        const [main, other] = same(shape, shapeOf(saved)) ? [next, live] : [live, next]
        const record = { index, main, other, otherTask: shape, serving: live }
        if (saved.mode === 'follow') store.task(name).mailbox.post({ kind: 'reload', indices: [labelOf(record, next)] })
        keep(name, index, record, `Building generation ${next} of ${index}.`)
        supervisor.obey()
        const { keeper } = catalog.control(name)
        if (keeper === 'app' && supervisor.status(name).state.kind === 'done') await supervisor.start(saved, keeper)
      }),

    swapRebuild: (name, index) =>
      step(name, index, async (alias, live) => {
        const record = { ...recordOf(name, index), serving: live }
        const standby = standbyOf(record)
        await supervisor.settle(name)
        await catchUp(name, record)
        if (standby > live) {
          await verifyStandby(name, index)
          await catchUp(name, record)
        }
        await alias.swap(index, standby)
        keep(name, index, { ...recordOf(name, index), serving: standby }, `${index} now serves generation ${standby}.`)
      }),

    finishRebuild: (name, index) =>
      step(name, index, async (alias, live, ends) => {
        const record = recordOf(name, index)
        const dropped = standbyOf({ ...record, serving: live })
        const saved = catalog.saved(name)
        const unswapped = catalog.rebuilds(name).filter(({ serving, other }) => serving === other)
        const task =
          live === record.main ? saved : await reverted(saved, record, unswapped, ends, (one) => secrets.expand(one))
        store.db.durably(() => {
          keep(name, index, undefined, `The rebuild of ${index} ended with generation ${live}.`)
          catalog.save(task)
        })
        // A run that still wrote to the standby would create it again.
        await supervisor.settle(name)
        await alias.drop(index, dropped, store.task(name).id!).catch((error: unknown) => {
          const { code, message } = toProblem(error)
          const left = `The rebuild has ended, but ${generationName(index, dropped)} is still there. ${message}`
          const remedy = 'Nothing writes to that index any more: delete it yourself.'
          store.task(name).timeline.add('warning', `${left} ${remedy}`)
          throw new MillraceError(code, left, { remedy })
        })
      }),
  }
}
