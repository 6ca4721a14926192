import { statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { FileTask } from '../engine/api'
import { toProblem } from '../engine/errors'
import type { EngineClient } from '../host/embedded'
import { loadTaskFile } from './task-file'

const POLL_MS = 500

/** By polling, which also sees an editor's rename and a ConfigMap's change of link. */
function stampOf(path: string): string | undefined {
  const file = statSync(path, { throwIfNoEntry: false })
  return file?.isFile() ? `${file.ino} ${file.size} ${file.mtimeMs}` : undefined
}

/** Takes up edits to the file until `signal` aborts. An edit with a fault is reported, and the task runs on as it was. */
export async function followFile(
  { calls, log }: EngineClient,
  path: string,
  running: FileTask[],
  signal: AbortSignal,
): Promise<void> {
  const current = new Map(running.map(({ task, filled }) => [task.name, filled]))
  const refuse = (error: unknown, task?: string): void => {
    const { code, message, remedy } = toProblem(error)
    const rebuild = code === 'mapping-conflict' ? ` To rebuild it: millrace rebuild start ${path} INDEX` : ''
    if (!signal.aborted) log.error({ task }, `The changed task file was not taken up. ${message} ${remedy}${rebuild}`)
  }
  let read: string | undefined
  let seen: string | undefined
  while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
    const before = seen
    seen = stampOf(path)
    // Half a file can be a valid task with fewer tables, so it has to stand still first.
    if (seen === undefined || seen !== before || seen === read) continue
    read = seen
    const tasks = await loadTaskFile(path).catch(refuse)
    for (const [name, filled] of tasks ? current : []) {
      const edited = tasks?.find(({ task }) => task.name === name)
      if (!edited) log.warn({ task: name }, 'The file no longer has this task. It runs on until the next start.')
      if (!edited || isDeepStrictEqual(edited.filled, filled)) continue
      await calls.applyEdit(edited).then(
        () => current.set(name, edited.filled),
        (error: unknown) => refuse(error, name),
      )
    }
  }
}
