import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import type { DestinationStream } from 'pino'
import { MillraceError } from '../engine/errors'
import type { Keychain, Service } from '../engine/service'
import { defaultStateDir } from '../engine/service/state-folder'
import type { Task } from '../engine/task/schema'
import { EXIT } from './output'
import type { FileTask } from './task-file'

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

/** Opened at its first use: most commands never need it, and it may ask to be unlocked. */
function keychainOnDemand(): Keychain {
  let opening: Promise<Keychain | undefined> | undefined
  const open = async (): Promise<Keychain> => {
    const keychain = await (opening ??= import('../host/keychain').then(({ openKeychain }) => openKeychain()))
    if (!keychain) throw new MillraceError('unsupported', 'This machine has no keychain.')
    return keychain
  }
  return {
    get: async (account) => (await open()).get(account),
    set: async (account, secret) => (await open()).set(account, secret),
    delete: async (account) => (await open()).delete(account),
  }
}

export async function withService(options: CommonOptions, use: (service: Service) => Promise<number>): Promise<number> {
  const { createService } = await import('../engine/service')
  const service = await createService({
    stateDir: stateFolder(options),
    keychain: keychainOnDemand(),
    logTo: options.logTo,
  })
  service.context.secrets.values.readFrom(process.env)
  try {
    return await use(service)
  } finally {
    await service.close()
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
  use: (service: Service, tasks: Task[], file: FileTask[]) => Promise<number>,
): Promise<number> {
  if (reference === '-' || (existsSync(reference) && !statSync(reference).isDirectory())) {
    const { loadTaskFile } = await import('./task-file')
    const file = pick(await loadTaskFile(reference), options.task)
    return withService(options, (service) => {
      for (const { task, lendTo } of file) {
        lendTo(service.context)
        service.context.catalog.borrow(task)
      }
      return use(
        service,
        file.map(({ task }) => task),
        file,
      )
    })
  }
  const missing = new MillraceError('not-found', `There is no file ${reference}, and no saved task of that name.`, {
    remedy: 'Check the path, or list the saved tasks with: millrace status',
  })
  if (!existsSync(stateFolder(options))) throw missing
  return withService(options, (service) => {
    const task = service.context.catalog.find(reference)
    if (!task) throw missing
    return use(service, [task], [])
  })
}

/** For a command that acts on one task. */
export function withTask(
  reference: string,
  options: CommonOptions,
  use: (service: Service, task: Task, file: FileTask | undefined) => Promise<number>,
): Promise<number> {
  return withTasks(reference, options, (service, tasks, file) => {
    if (tasks.length === 1) return use(service, tasks[0]!, file[0])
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
