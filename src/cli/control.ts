import type { LogPoint, TaskStatus } from '../engine/api'
import { MillraceError } from '../engine/errors'
import { isHealthy } from '../engine/summaries/health'
import type { EngineClient } from '../host/embedded'
import { describeStatus } from './describe-status'
import { count, plural, table, tell, worst } from './output'
import { type CommonOptions, EXIT, interruptible, print, stateFolder, withEngine, withTask, withTasks } from './session'

const iso = (time: number): string => new Date(time).toISOString().replace('.000', '')

async function printStatuses(
  { calls }: EngineClient,
  options: CommonOptions,
  tasks?: { name: string }[],
): Promise<number> {
  const statuses = await calls.listStatuses(tasks?.map(({ name }) => name))
  const text = statuses.map(describeStatus).join('\n\n') || `There are no tasks in ${stateFolder(options)}.`
  print(options, { tasks: statuses }, text)
  return worst(
    statuses.map((one) => (one.health === 'failed' ? EXIT.failed : isHealthy(one) ? EXIT.clean : EXIT.unclean)),
  )
}

export function status(reference: string | undefined, options: CommonOptions): Promise<number> {
  if (reference) return withTasks(reference, options, (engine, tasks) => printStatuses(engine, options, tasks))
  return withEngine(options, (engine) => printStatuses(engine, options))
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
  return withTasks(reference, options, async (engine, tasks) => {
    await Promise.all(tasks.map(({ name }) => engine.calls[as](name)))
    await printStatuses(engine, options, tasks)
    return EXIT.clean
  })
}

function printLeft({ tables, concerns, rejects }: TaskStatus, options: CommonOptions): number {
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
  return withTask(reference, options, async (engine, { name }) => {
    if (await interruptible(engine, engine.calls.rulesDiffer(name, true))) {
      tell(
        `The file differs from the saved task, which is the one to be reloaded. To apply it: millrace run ${reference}`,
      )
    }
    return printLeft(await interruptible(engine, engine.calls.reloadAndWait(name, options.index)), options)
  })
}

export function retryRejects(reference: string, options: CommonOptions): Promise<number> {
  return withTask(reference, options, async (engine, { name }) =>
    printLeft(await interruptible(engine, engine.calls.retryAndWait(name)), options),
  )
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
