import type { TaskCalls, TaskSummary } from '../api'
import { MillraceError } from '../errors'
import { withoutPolicy } from '../ownership/policy'
import type { RunRequest } from '../store'
import { canSearch } from '../targets/registry'
import { checkTask, nextTimes } from '../task/check'
import type { Task } from '../task/schema'
import { specsOf, withoutSecrets } from '../task/secrets'
import { History } from '../verify'
import { same, shapeOf } from './catalog'
import { giveConsents } from './consent'
import type { ServiceParts } from './context'
import { refuseTakenName, renameTask, saveNew } from './identity'
import { forgetUnused } from './forget'
import { checkEdit } from './precheck-gate'
import { describeRebuilds } from './rebuild'
import { post } from './requests'
import { isProduction, withCurrentSpecs } from './saved-connections'
import { nextRuns } from './schedules'

type Calls = Pick<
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
  const status = parts.supervisor.status(task.name)
  return {
    task,
    status,
    production: isProduction(parts.store, task),
    searchable: canSearch(task.target.kind),
    missingSecrets: await parts.secrets.missing(task),
    rebuilds: describeRebuilds(parts.catalog.rebuilds(task.name), status),
    nextRuns: await nextRuns(parts, task),
  }
}

/** Throws `not-found` for an index that the task's last run did not write. */
export function checkIndices({ supervisor }: ServiceParts, name: string, indices: readonly string[]): void {
  const known = new Set(supervisor.status(name).tables.flatMap(({ index }) => [index, index.replace(/-\d{6}$/, '')]))
  const unknown = indices.find((index) => !known.has(index))
  if (unknown === undefined || known.size === 0) return
  const remedy = `Its indices include ${[...known].slice(0, 10).join(', ')}.`
  throw new MillraceError('not-found', `Task "${name}" has no index ${unknown}.`, { remedy })
}

export function taskCalls(parts: ServiceParts): Calls {
  const { catalog, secrets, store, supervisor } = parts

  /** A paused or stopped task keeps the request for its next start; one that has ended starts for it. */
  async function ask(name: string, request: RunRequest): Promise<void> {
    post(parts, name, request)
    if (catalog.control(name).wanted === 'idle' && !supervisor.isRunning(name))
      await supervisor.start(catalog.saved(name), 'app')
  }

  async function halt(name: string, as: 'paused' | 'stopped'): Promise<void> {
    catalog.saved(name)
    await supervisor.halt(name, as)
  }

  return {
    listTasks: async () => Promise.all(catalog.list().map((task) => summarize(parts, task))),

    async saveTask(given, { replace, consents }) {
      const task = await secrets.values.keepSalts(withCurrentSpecs(store, checkTask(given)))
      for (const spec of specsOf(task)) await secrets.save(spec, {})
      if (!replace) refuseTakenName(parts, task.name)
      await checkEdit(parts, task)
      const before = catalog.find(task.name)
      store.db.transaction(() => {
        if (before) catalog.save(withoutSecrets(task))
        else saveNew(parts, withoutSecrets(task))
        giveConsents(parts, task.name, consents ?? [])
      })
      supervisor.obey()
      if (before) await forgetUnused(parts, specsOf(before))
      // A load that has finished would otherwise go on saying so, with the old documents.
      const outdated = before && (consents?.length || !same(shapeOf(before), shapeOf(task)))
      if (outdated && supervisor.status(task.name).state.kind === 'done')
        await supervisor.start(catalog.saved(task.name), 'app')
      return summarize(parts, catalog.saved(task.name))
    },

    async renameTask(name, newName) {
      await renameTask(parts, name, newName)
      return summarize(parts, catalog.saved(newName))
    },

    async duplicateTask(name, newName) {
      const copy = checkTask({ ...catalog.saved(name), name: newName })
      refuseTakenName(parts, newName)
      saveNew(parts, withoutPolicy(copy))
      return summarize(parts, catalog.saved(newName))
    },

    async deleteTask(name) {
      const specs = specsOf(catalog.saved(name))
      await supervisor.halt(name, 'stopped')
      catalog.remove(name)
      store.records('draft').delete(`edit ${name}`)
      new History(store).forget(name)
      await forgetUnused(parts, specs)
    },

    startTask: async (name) => supervisor.start(catalog.saved(name), 'app'),
    pauseTask: (name) => halt(name, 'paused'),
    stopTask: (name) => halt(name, 'stopped'),

    async reloadTask(name, indices) {
      checkIndices(parts, name, indices ?? [])
      await ask(name, { kind: 'reload', indices: indices ?? undefined })
    },

    async listRejects(name, offset, limit) {
      const { rejects } = store.task(catalog.task(name).name)
      const page = Math.min(Math.max(0, Math.trunc(limit)), MAX_PAGE)
      return { total: rejects.count(), items: rejects.list(Math.trunc(offset), page) }
    },

    retryRejects: (name, only) => ask(name, { kind: 'retry-rejects', only: only ?? undefined }),
    timeline: async (name) => store.task(catalog.task(name).name).timeline.list(),
    history: async (name) => supervisor.history(name),
    previewSchedule: async (cron, timeZone) => nextTimes(cron, timeZone || undefined, 5),
  }
}
