import type { LogPoint } from '../engine/api'
import { MillraceError } from '../engine/errors'
import { isHealthy } from '../engine/pipeline/health'
import type { Service } from '../engine/service'
import { same, shapeOf } from '../engine/service/catalog'
import { checkChange } from '../engine/service/precheck-gate'
import { carryOut } from '../engine/service/requests'
import { checkIndices } from '../engine/service/tasks'
import type { RunRequest } from '../engine/store'
import type { Task } from '../engine/task/schema'
import { describeStatus } from './describe-status'
import { count, plural, table, tell, worst } from './output'
import { type CommonOptions, EXIT, print, stopSignal, withService, withTask, withTasks } from './session'

const iso = (time: number): string => new Date(time).toISOString().replace('.000', '')

function printStatuses({ context }: Service, tasks: Task[], options: CommonOptions): number {
  const statuses = tasks.map(({ name }) => context.supervisor.status(name))
  const text = statuses.map(describeStatus).join('\n\n') || `There are no tasks in ${context.store.folder}.`
  print(options, { tasks: statuses }, text)
  return worst(
    statuses.map((one) => (one.health === 'failed' ? EXIT.failed : isHealthy(one) ? EXIT.clean : EXIT.unclean)),
  )
}

export function status(reference: string | undefined, options: CommonOptions): Promise<number> {
  if (reference) return withTasks(reference, options, async (service, tasks) => printStatuses(service, tasks, options))
  return withService(options, async (service) => printStatuses(service, service.context.catalog.list(), options))
}

export function timeline(reference: string, options: CommonOptions): Promise<number> {
  return withTask(reference, options, async ({ calls }, { name }) => {
    const events = (await calls.timeline(name)).reverse()
    print(
      options,
      { events },
      table(
        events.map(({ at, level, message }) => [iso(at), level, message]),
        '',
      ),
    )
    return EXIT.clean
  })
}

export function halt(as: 'pauseTask' | 'stopTask', reference: string, options: CommonOptions): Promise<number> {
  return withTasks(reference, options, async (service, tasks) => {
    await Promise.all(tasks.map(({ name }) => service.calls[as](name)))
    printStatuses(service, tasks, options)
    return EXIT.clean
  })
}

/** Waits until the request is done, here or in the process that runs the task. */
async function request(service: Service, task: Task, asked: RunRequest, options: CommonOptions): Promise<number> {
  await carryOut(service.context, task.name, asked, 'command', stopSignal())
  // Another process publishes its status once a second, so the rejects are counted here.
  const rejects = service.context.store.task(task.name).rejects.count()
  const { tables, concerns } = service.context.supervisor.status(task.name)
  const paused = tables.filter(({ problem }) => problem)
  const left = [
    rejects > 0 && plural(rejects, 'reject'),
    paused.length > 0 && plural(paused.length, 'paused table'),
    concerns.length > 0 && plural(concerns.length, 'other problem'),
  ]
  const clean = left.every((words) => !words)
  print(
    options,
    { ok: clean, rejects, paused, concerns },
    clean ? 'Done.' : `Done, with ${left.filter(Boolean).join(' and ')} left.`,
  )
  return clean ? EXIT.clean : EXIT.unclean
}

export function reload(reference: string, options: CommonOptions & { index?: string[] }): Promise<number> {
  return withTask(reference, options, async (service, task) => {
    checkIndices(service.context, task.name, options.index ?? [])
    const saved = service.context.catalog.saved(task.name)
    if (!same(shapeOf(task), shapeOf(saved))) {
      await checkChange(service.context, task, saved, stopSignal())
      tell(
        `The file differs from the saved task, which is the one to be reloaded. To apply it: millrace run ${reference}`,
      )
    }
    return request(service, task, { kind: 'reload', indices: options.index }, options)
  })
}

export function retryRejects(reference: string, options: CommonOptions): Promise<number> {
  return withTask(reference, options, (service, task) => request(service, task, { kind: 'retry-rejects' }, options))
}

export function listRejects(
  reference: string,
  options: CommonOptions & { offset: number; limit: number },
): Promise<number> {
  return withTask(reference, options, async ({ calls }, { name }) => {
    const { total, items } = await calls.listRejects(name, options.offset, options.limit)
    const lines = items.map((one) => `${one.table} ${one.key} -> ${one.index}: ${one.message} ${one.remedy}`)
    const shown = items.length < total ? `${count(items.length)} of ` : ''
    print(options, { total, items }, [...lines, `${shown}${plural(total, 'reject')}.`].join('\n'))
    return total > 0 ? EXIT.unclean : EXIT.clean
  })
}

export function schedules(reference: string, options: CommonOptions): Promise<number> {
  return withTask(reference, options, async ({ calls }, task) => {
    const listed = await Promise.all(
      (task.schedules ?? []).map(async (one) => ({
        ...one,
        next: (await calls.previewSchedule(one.cron, one.timeZone)).map(iso),
      })),
    )
    const rows = listed.map(({ run, cron, timeZone, next }) => [
      run,
      cron,
      timeZone ?? 'local',
      next.slice(0, 3).join('  '),
    ])
    const text =
      rows.length > 0 ? table([['Run', 'Cron', 'Zone', 'Next'], ...rows], '') : `${task.name} has no schedules.`
    print(options, { schedules: listed }, text)
    return EXIT.clean
  })
}

export interface ResetFlags extends CommonOptions {
  source?: string
  time?: string
  position?: { file: string; offset: number }
  gtid?: string
  yes?: boolean
}

export function reset(reference: string, options: ResetFlags): Promise<number> {
  const { time, position, gtid } = options
  const point: LogPoint | undefined = time ? { time } : gtid ? { gtid } : position
  if (!point)
    throw new MillraceError('bad-request', 'No position was given.', { remedy: 'Give --time, --position or --gtid.' })
  return withTask(reference, options, async ({ calls }, task) => {
    const names = Object.keys(task.sources)
    const source = options.source ?? (names.length === 1 ? names[0] : undefined)
    if (!source) {
      throw new MillraceError('bad-request', 'The task has several sources.', {
        remedy: `Choose one with --source: ${names.join(', ')}.`,
      })
    }
    const preview = await calls.previewReset(task.name, source, point)
    if (options.yes) await calls.resetPosition(task.name, source, point)
    const closing = options.yes ? 'The position is reset.' : 'Nothing was changed. Add --yes to do it.'
    print(options, { ...preview, applied: options.yes === true }, `${preview.summary}\n${closing}`)
    return EXIT.clean
  })
}
