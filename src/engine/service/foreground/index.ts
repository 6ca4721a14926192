import type { FileTask, ForegroundCalls, TaskStatus, VerifyOptions } from '../../api'
import { MillraceError } from '../../errors'
import { rangesOf, readSlicePlan } from '../../scale-out/slice-plan'
import type { RunRequest } from '../../store'
import { History } from '../../verify'
import { buildReport } from '../../verify/report'
import type { ServiceParts } from '../context'
import { checkChange, logImpact } from '../precheck/gate'
import { describeRebuilds } from '../rebuild/status'
import { carryOut } from '../runs/requests'
import type { Ticker } from '../runs/ticker'
import { previewRow } from '../search/preview-row'
import { loadSlice } from '../sharing/scale-out'
import { checkIndices } from '../tasks'
import { reshaped, same, shapeOf } from '../tasks/task-repository'
import { type VerifyExtras, verifyTask } from '../verification'
import { runTask } from './run-task'

function plannedRanges(name: string, text: string, { slice }: VerifyOptions): VerifyExtras['ranges'] {
  const plan = readSlicePlan(text, name)
  if (slice?.count === plan.slices) return rangesOf(plan, slice.index)
  const remedy = `Give --slice N/${plan.slices}.`
  throw new MillraceError('bad-request', `The plan has ${plan.slices} slices.`, { remedy })
}

export function foregroundCalls(parts: ServiceParts, ticker: Pick<Ticker, 'keepTask'>): ForegroundCalls {
  const { repository, secrets, store, runs, log, emit } = parts
  let underWay = new AbortController()

  function lendSecrets({ task, salts, secrets: lent }: FileTask): void {
    secrets.values.lendSalts(salts)
    for (const { spec, values } of lent) secrets.lend(task.name, spec, values)
  }

  async function requestAndWait(name: string, request: RunRequest): Promise<TaskStatus> {
    await carryOut(parts, name, request, 'command', underWay.signal)
    // Another process publishes its status once a second, so the rejects are counted here.
    return { ...runs.status(name), rejects: store.task(name).rejects.count() }
  }

  return {
    async lendTasks(tasks) {
      for (const one of tasks) {
        lendSecrets(one)
        repository.borrow(one.task)
      }
    },
    savedTask: async (name) => repository.saved(name),
    listStatuses: async (names) => (names ?? repository.list().map(({ name }) => name)).map((one) => runs.status(one)),
    listRebuilds: async (name) => describeRebuilds(repository.rebuilds(name), runs.status(name)),

    async rulesDiffer(name, check) {
      const [task, saved] = [repository.task(name), repository.saved(name)]
      if (same(shapeOf(task), shapeOf(saved))) return false
      if (check) await checkChange(parts, task, saved, underWay.signal)
      return true
    },

    async applyRules(name) {
      const saved = repository.saved(name)
      const edited = reshaped(saved, repository.task(name))
      await checkChange(parts, edited, saved)
      repository.save(edited)
      await runs.settle(name)
    },

    async applyEdit(edited) {
      const { task, filled, salts } = edited
      const { signal } = underWay
      // Even a change that is refused now may come back as a rebuild, which this process then has to fill.
      secrets.values.lendSalts(salts)
      const findings = await checkChange(parts, filled, repository.saved(task.name), signal)
      signal.throwIfAborted()
      logImpact(parts, task.name, findings)
      lendSecrets(edited)
      repository.save(task)
      repository.touch(task.name)
      runs.obey()
      log.info({ task: task.name }, 'Took up the changed task file.')
    },

    runTask(name, options) {
      if (!options.untilCaughtUp) ticker.keepTask(name)
      return runTask(parts, name, options, underWay.signal)
    },

    async reloadAndWait(name, indices) {
      checkIndices(parts, name, indices ?? [])
      return requestAndWait(name, { kind: 'reload', indices })
    },
    retryAndWait: (name) => requestAndWait(name, { kind: 'retry-rejects' }),

    async verifyAndWait(name, options, { listed, slicePlan, ...extras }) {
      const ranges = slicePlan === undefined ? undefined : plannedRanges(name, slicePlan, options)
      const { id } = await verifyTask(parts, name, options, { ...extras, ranges, signal: underWay.signal })
      if (!new History(store).has(id)) throw new MillraceError('cancelled', `Task "${name}" was deleted.`)
      return buildReport(store, id, listed, false)
    },

    loadSlice: async (name, plan, index) => loadSlice(parts, repository.task(name), plan, index, underWay.signal),
    previewRow: (name, request) => previewRow(parts, name, request, (line) => emit({ kind: 'printed', line })),

    async interrupt() {
      underWay.abort(new MillraceError('cancelled', 'Interrupted.'))
      underWay = new AbortController()
    },
  }
}
