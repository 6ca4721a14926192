import { mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { version } from '../../../../package.json'
import type { SliceResult } from '../../api'
import { withEnds } from '../../connectors'
import { MillraceError } from '../../errors'
import type { Ends } from '../../model/ends'
import type { Task } from '../../model/task'
import { planTask } from '../../plan/planner'
import { startRun } from '../../run'
import { manifests } from '../../scale-out/manifests'
import { Slice } from '../../scale-out/slice'
import { type Leftovers, readSlicePlan, shareOut, SliceBoard, type SlicePlan } from '../../scale-out/slice-plan'
import { type Checkpoint, Store } from '../../store'
import { portable } from '../../task/export'
import { systemClock } from '../../util/clock'
import { Supervisor } from '../../util/supervisor'
import type { ServiceParts } from '../context'
import { precheck } from '../precheck'
import { PrecheckRefusal } from '../precheck/gate'
import { lockOut } from '../runs/run-manager'
import { isTakenUp, pack, takeUp } from './hand-over'

const MAX_SLICES = 1000
/** Time to apply the manifests and for pods to start, on top of twice the estimated load. */
const START_SECONDS = 1800
const BOARD_POLL_MS = 1000
const REPORT_MS = 10_000

/** Following waits for the slices, so the log must keep the plan's position that long. Gives the shortest retention. */
async function checkRetention({ sources }: Ends, loadSeconds: number): Promise<number | undefined> {
  const needed = 2 * loadSeconds + START_SECONDS
  let shortest = Infinity
  for (const [name, { log }] of sources) {
    const seconds = (await log?.retentionSeconds()) ?? Infinity
    shortest = Math.min(shortest, seconds)
    if (seconds >= needed) continue
    const message = `${name} keeps its log for ${seconds} s, and following waits until all slices are done.`
    throw new MillraceError('position-lost', message, {
      remedy: `Keep the log for at least ${needed} s, or run the task as one process.`,
    })
  }
  return shortest === Infinity ? undefined : shortest
}

/**
 * Creates the indices and notes the log positions, in a store of its own: its checkpoint says that the tables are
 * loaded, which only a follower that has waited for the slices may believe.
 */
async function prepare({ store, log }: ServiceParts, task: Task, ends: Ends, slices: number): Promise<SlicePlan> {
  const scratch = new Store(mkdtempSync(join(store.folder, 'slices-')))
  try {
    const [real, { checkpoint, leaseState, identity }] = [store.task(task.name), scratch.task(task.name)]
    identity.set({ ...real.identity.get(), id: real.id })
    const run = startRun({ definition: { task }, store: scratch, log, purpose: { kind: 'prepare-slices' } })
    const { state, tables } = await run.ended
    real.identity.set(identity.get())
    const problem = state.kind === 'failed' ? state.problem : tables.find((table) => table.problem)?.problem
    if (problem) throw MillraceError.from(problem)
    const { id: taskId, consents = [] } = identity.get()!
    const replaced = new Set(consents.filter(({ choice }) => choice === 'recreate').map(({ index }) => index))
    const datasets = await shareOut(await planTask(task, ends, { taskId, replaced }), checkpoint.get()!, slices)
    const handOver = pack(scratch, task.name)
    return {
      format: 1,
      task: task.name,
      taskId,
      run: leaseState.get()!.runs[0]!,
      version: run.reserved!,
      slices,
      feeds: datasets,
      handOver,
    }
  } finally {
    scratch.close()
    rmSync(scratch.folder, { recursive: true, force: true })
  }
}

export async function exportKubernetes(
  parts: ServiceParts,
  saved: Task,
  options: { slices: number; image: string },
): Promise<string> {
  const { repository, secrets, store } = parts
  const { name, mode } = saved
  const { slices } = options
  const refuse = (message: string, remedy: string): never => {
    throw new MillraceError('bad-request', message, { remedy })
  }
  if (!Number.isInteger(slices) || slices < 1 || slices > MAX_SLICES)
    refuse(`There can be 1 to ${MAX_SLICES} slices.`, 'Change the number.')
  if (mode === 'follow') refuse(`Task "${name}" only follows, so there is nothing to slice.`, 'Hand it over instead.')
  if (repository.rebuilds(name).length > 0)
    refuse(`Task "${name}" is rebuilding an index.`, 'Finish the rebuild first.')

  const task = await secrets.fill(saved)
  const unlock = lockOut(store, name)
  try {
    const checked = await precheck(parts, saved)
    if (!checked.ok) throw new PrecheckRefusal(name, checked)
    const plan = await withEnds(task, async (ends) => {
      SliceBoard.recordsOf(ends.target)
      const seconds = mode === 'load' ? undefined : await checkRetention(ends, checked.estimatedSeconds)
      const expiresAt = seconds && Date.now() + seconds * 1000
      return { ...(await prepare(parts, task, ends, slices)), expiresAt }
    })
    if (repository.find(name)) {
      repository.steer(name, { wanted: 'stopped' })
      store
        .task(name)
        .timeline.add('info', `Planned ${slices} slices for Kubernetes. A start here would cancel that plan.`)
    }
    return manifests(portable(saved, secrets.uses.bind(secrets)), plan, options.image || `millrace:${version}`)
  } finally {
    unlock()
  }
}

export async function loadSlice(
  { secrets, log }: ServiceParts,
  saved: Task,
  json: string,
  index: number,
  signal: AbortSignal,
): Promise<SliceResult> {
  const plan = readSlicePlan(json, saved.name)
  if (index >= plan.slices) {
    throw new MillraceError('bad-request', `The plan has no slice ${index}.`, {
      remedy: `Give 0 to ${plan.slices - 1}.`,
    })
  }
  const task = await secrets.fill(saved)
  return withEnds(task, async (ends) => {
    const slice = new Slice(task, ends, plan, index)
    const fields = { task: task.name, slice: index }
    const reporting = setInterval(() => {
      if (slice.trouble) log.warn(fields, `${slice.trouble} Trying again.`)
      else log.info(fields, `${slice.written.toLocaleString('en')} documents written.`)
    }, REPORT_MS)
    return slice.load(signal).finally(() => clearInterval(reporting))
  })
}

/** Makes the follower owe what the slices left. */
function owe(checkpoint: Checkpoint, plan: SlicePlan, leftovers: Leftovers): void {
  for (const [at, rowKeys] of Object.entries(leftovers)) {
    const { identity, id } = plan.feeds[Number(at)]!
    const dataset = checkpoint.indices[identity]!.feeds[id]!
    if (rowKeys) dataset.rereads = [...(dataset.rereads ?? []), ...rowKeys]
    else dataset.wanted = { sweep: true }
  }
}

/** Waits for every slice, then takes up the plan's checkpoint. Gives false if this state folder has done so before. */
export async function takeOverFromSlices(
  parts: ServiceParts,
  saved: Task,
  json: string,
  signal: AbortSignal,
): Promise<boolean> {
  const { log, secrets, store } = parts
  const { name } = saved
  const plan = readSlicePlan(json, name)
  if (isTakenUp(parts, name, plan.handOver)) return false

  const done = new Map<number, Leftovers>()
  const supervisor = new Supervisor(systemClock)
  signal.addEventListener('abort', () => supervisor.stop(signal.reason))
  const current = await withEnds(await secrets.fill(saved), async ({ target }) => {
    const board = new SliceBoard(target, plan)
    for (let told = -1; !signal.aborted; await supervisor.sleep(BOARD_POLL_MS)) {
      if (!(await supervisor.persist(() => board.current()))) return false
      for (let slice = 0; slice < plan.slices; slice++) {
        const leftovers = done.get(slice) ?? (await supervisor.persist(() => board.read(slice)))
        if (leftovers) done.set(slice, leftovers)
      }
      if (done.size !== told) log.info({ task: name }, `${(told = done.size)} of ${plan.slices} slices are done.`)
      if (done.size === plan.slices) return true
    }
    throw signal.reason
  })
  if (!current) {
    log.warn({ task: name }, 'The task has run since the plan was made, so it starts without the plan.')
    return false
  }
  return store.db.durably(() => {
    takeUp(parts, saved, plan.handOver)
    const { checkpoint } = store.task(name)
    const owing = checkpoint.get()!
    for (const leftovers of done.values()) owe(owing, plan, leftovers)
    checkpoint.set(owing)
    return true
  })
}
