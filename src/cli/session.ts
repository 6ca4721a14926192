import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import type { DestinationStream } from 'pino'
import type { FileTask, Task } from '../engine/api'
import { MillraceError, toProblem } from '../engine/errors'
import type { EngineClient } from '../host/embedded'
import { defaultStateDir } from '../host/state-folder'
import { EXIT } from './output'

export { EXIT, print } from './output'

export interface CommonOptions {
  state?: string
  json?: boolean
  /** Only these tasks of the file. */
  task?: string[]
  /** Default: the log file in the state folder. */
  logTo?: DestinationStream
}

export function stateFolder(options: Pick<CommonOptions, 'state'>): string {
  return resolve(options.state ?? defaultStateDir())
}

let stopping: AbortController | undefined

/** Aborts on SIGINT or SIGTERM. A second signal ends the process at once, which loses nothing but time. */
export function stopSignal(): AbortSignal {
  if (stopping) return stopping.signal
  const controller = (stopping = new AbortController())
  const stop = (): void => {
    if (controller.signal.aborted) process.exit(EXIT.failed)
    controller.abort(new MillraceError('cancelled', 'Interrupted.'))
  }
  process.on('SIGINT', stop).on('SIGTERM', stop)
  return controller.signal
}

/** Waits for calls that have begun. A signal, also an earlier one, has the engine end them cleanly. */
export function interruptible<T>({ calls }: EngineClient, work: Promise<T>): Promise<T> {
  const signal = stopSignal()
  const interrupt = (): void => void calls.interrupt()
  if (signal.aborted) interrupt()
  signal.addEventListener('abort', interrupt)
  return work.finally(() => signal.removeEventListener('abort', interrupt))
}

export async function withEngine(
  options: CommonOptions,
  use: (engine: EngineClient) => Promise<number>,
): Promise<number> {
  const { embedEngine } = await import('../host/embedded')
  const engine = await embedEngine(stateFolder(options), options.logTo)
  try {
    return await use(engine)
  } finally {
    await engine.close()
  }
}

function pick(all: FileTask[], names: string[] | undefined): FileTask[] {
  const known = all.map(({ task }) => task.name)
  const unknown = names?.find((name) => !known.includes(name))
  if (unknown === undefined) return all.filter(({ task }) => names?.includes(task.name) ?? true)
  throw new MillraceError('not-found', `The file has no task "${unknown}".`, { remedy: `It has: ${known.join(', ')}.` })
}

/**
 * `reference` is a task file, or else the name of a task in the state folder. A file's tasks stand in for the saved
 * ones of their names, and are not saved. `file` is empty for a saved task.
 */
export async function withTasks(
  reference: string,
  options: CommonOptions,
  use: (engine: EngineClient, tasks: Task[], file: FileTask[]) => Promise<number>,
): Promise<number> {
  if (reference === '-' || (existsSync(reference) && !statSync(reference).isDirectory())) {
    const { loadTaskFile } = await import('./task-file')
    const file = pick(await loadTaskFile(reference), options.task)
    const tasks = file.map(({ task }) => task)
    return withEngine(options, async (engine) => {
      await engine.calls.lendTasks(file)
      return use(engine, tasks, file)
    })
  }
  const missing = new MillraceError('not-found', `There is no file ${reference}, and no saved task of that name.`, {
    remedy: 'Check the path, or list the saved tasks with: millrace status',
  })
  if (!existsSync(stateFolder(options))) throw missing
  return withEngine(options, async (engine) => {
    const task = await engine.calls.savedTask(reference).catch((error: unknown) => {
      throw toProblem(error).code === 'not-found' ? missing : error
    })
    return use(engine, [task], [])
  })
}

/** For a command that acts on one task. */
export function withTask(
  reference: string,
  options: CommonOptions,
  use: (engine: EngineClient, task: Task, file: FileTask | undefined) => Promise<number>,
): Promise<number> {
  return withTasks(reference, options, (engine, tasks, file) => {
    if (tasks.length === 1) return use(engine, tasks[0]!, file[0])
    const remedy = `Choose one with --task: ${tasks.map(({ name }) => name).join(', ')}.`
    throw new MillraceError('bad-request', `${reference} holds ${tasks.length} tasks.`, { remedy })
  })
}

/** For a command that only reads. It leaves no state folder behind where there was none. */
export async function withTaskToRead(...[reference, options, use]: Parameters<typeof withTask>): Promise<number> {
  if (existsSync(stateFolder(options))) return withTask(reference, options, use)
  const state = mkdtempSync(join(tmpdir(), 'millrace-'))
  try {
    return await withTask(reference, { ...options, state }, use)
  } finally {
    rmSync(state, { recursive: true, force: true })
  }
}
