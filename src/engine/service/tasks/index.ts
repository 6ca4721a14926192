import type { TaskCalls, TaskSummary } from '../../api'
import { MillraceError } from '../../errors'
import { withoutGeneration } from '../../model/generation-name'
import type { Task } from '../../model/task'
import { withoutPolicy } from '../../ownership/policy'
import type { RunRequest } from '../../store'
import { checkTask, nextTimes } from '../../task/check'
import { specsOf, withoutSecrets } from '../../task/secrets'
import { History } from '../../verify'
import { isProduction, withCurrentSpecs } from '../connections/saved'
import type { ServiceParts } from '../context'
import { checkEdit } from '../precheck/gate'
import { describeRebuilds } from '../rebuild/status'
import { post } from '../runs/requests'
import { nextRuns } from '../runs/schedules'
import { forgetUnused } from '../secrets/forget'
import { giveConsents } from './consent'
import { refuseTakenName, renameTask, saveNew } from './identity'
import { same, shapeOf } from './task-repository'

type EditingCalls = Pick<
  TaskCalls,
  | 'listTasks'
  | 'saveTask'
  | 'renameTask'
  | 'duplicateTask'
  | 'deleteTask'
  | 'startTask'
  | 'pauseTask'
  | 'stopTask'
  | 'reloadTask'
  | 'listRejects'
  | 'retryRejects'
  | 'timeline'
  | 'history'
  | 'previewSchedule'
>

const MAX_PAGE = 10_000

export async function summarize(parts: ServiceParts, task: Task): Promise<TaskSummary> {
  const status = parts.runs.status(task.name)
  return {
    task,
    status,
    production: isProduction(parts.store, task),
    missingSecrets: await parts.secrets.missing(task),
    rebuilds: describeRebuilds(parts.repository.rebuilds(task.name), status),
    nextRuns: await nextRuns(parts, task),
  }
}

/** Throws `not-found` for an index that the task's last run did not write. */
export function checkIndices({ runs }: ServiceParts, name: string, indices: readonly string[]): void {
  const known = new Set(runs.status(name).tables.flatMap(({ index }) => [index, withoutGeneration(index)]))
  const unknown = indices.find((index) => !known.has(index))
  if (unknown === undefined || known.size === 0) return
  const remedy = `Its indices include ${[...known].slice(0, 10).join(', ')}.`
  throw new MillraceError('not-found', `Task "${name}" has no index ${unknown}.`, { remedy })
}

export function taskCalls(parts: ServiceParts): EditingCalls {
  const { repository, secrets, store, runs } = parts

  /** A paused or stopped task keeps the request for its next start; one that has ended starts for it. */
  async function ask(name: string, request: RunRequest): Promise<void> {
    post(parts, name, request)
    if (repository.control(name).wanted === 'idle' && !runs.isRunning(name))
      await runs.start(repository.saved(name), 'app')
  }

  async function halt(name: string, as: 'paused' | 'stopped'): Promise<void> {
    repository.saved(name)
    await runs.halt(name, as)
  }

  return {
    listTasks: async () => Promise.all(repository.list().map((task) => summarize(parts, task))),

    async saveTask(given, { replace, consents }) {
      const task = await secrets.values.keepSalts(withCurrentSpecs(store, checkTask(given)))
      for (const spec of specsOf(task)) await secrets.save(spec, {})
      if (!replace) refuseTakenName(parts, task.name)
      await checkEdit(parts, task)
      const before = repository.find(task.name)
      store.db.transaction(() => {
        if (before) repository.save(withoutSecrets(task))
        else saveNew(parts, withoutSecrets(task))
        giveConsents(parts, task.name, consents ?? [])
      })
      runs.obey()
      if (before) await forgetUnused(parts, specsOf(before))
      // A load that has finished would otherwise go on saying so, with the old documents.
      const outdated = before && (consents?.length || !same(shapeOf(before), shapeOf(task)))
      if (outdated && runs.status(task.name).state.kind === 'done') await runs.start(repository.saved(task.name), 'app')
      return summarize(parts, repository.saved(task.name))
    },

    async renameTask(name, newName) {
      await renameTask(parts, name, newName)
      return summarize(parts, repository.saved(newName))
    },

    async duplicateTask(name, newName) {
      const copy = checkTask({ ...repository.saved(name), name: newName })
      refuseTakenName(parts, newName)
      saveNew(parts, withoutPolicy(copy))
      return summarize(parts, repository.saved(newName))
    },

    async deleteTask(name) {
      const specs = specsOf(repository.saved(name))
      await runs.halt(name, 'stopped')
      repository.remove(name)
      store.records('draft').delete(`edit ${name}`)
      new History(store).forget(name)
      await forgetUnused(parts, specs)
    },

    startTask: async (name) => runs.start(repository.saved(name), 'app'),
    pauseTask: (name) => halt(name, 'paused'),
    stopTask: (name) => halt(name, 'stopped'),

    async reloadTask(name, indices) {
      checkIndices(parts, name, indices ?? [])
      await ask(name, { kind: 'reload', indices: indices ?? undefined })
    },

    async listRejects(name, offset, limit) {
      const { rejects } = store.task(repository.task(name).name)
      const page = Math.min(Math.max(0, Math.trunc(limit)), MAX_PAGE)
      return { total: rejects.count(), items: rejects.list(Math.trunc(offset), page) }
    },

    retryRejects: (name, only) => ask(name, { kind: 'retry-rejects', only: only ?? undefined }),
    timeline: async (name) => store.task(repository.task(name).name).timeline.list(),
    history: async (name) => runs.history(name),
    previewSchedule: async (cron, timeZone) => nextTimes(cron, timeZone || undefined, 5),
  }
}
