import { statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { toProblem } from '../engine/errors'
import type { ServiceParts } from '../engine/service'
import { same } from '../engine/service/catalog'
import { checkChange, logImpact } from '../engine/service/precheck-gate'
import { type FileTask, loadTaskFile } from './task-file'

const POLL_MS = 500

/** By polling, which also sees an editor's rename and a ConfigMap's change of link. */
function stampOf(path: string): string | undefined {
  const file = statSync(path, { throwIfNoEntry: false })
  return file?.isFile() ? `${file.ino} ${file.size} ${file.mtimeMs}` : undefined
}

async function takeUp(
  parts: ServiceParts,
  { task, filled, salts, lendTo }: FileTask,
  signal: AbortSignal,
): Promise<void> {
  const { catalog, supervisor, log } = parts
  // Even a change that is refused now may come back as a rebuild, which this process then has to fill.
  parts.secrets.values.lendSalts(salts)
  const findings = await checkChange(parts, filled, catalog.saved(task.name), signal)
  if (signal.aborted) return
  logImpact(parts, task.name, findings)
  lendTo(parts)
  catalog.save(task)
  catalog.touch(task.name)
  supervisor.obey()
  log.info({ task: task.name }, 'Took up the changed task file.')
}

/** Takes up edits to the file until `signal` aborts. An edit with a fault is reported, and the task runs on as it was. */
export async function followFile(
  parts: ServiceParts,
  path: string,
  running: FileTask[],
  signal: AbortSignal,
): Promise<void> {
  const current = new Map(running.map(({ task, filled }) => [task.name, filled]))
  const refuse = (error: unknown, task?: string): void => {
    const { code, message, remedy } = toProblem(error)
    const rebuild = code === 'mapping-conflict' ? ` To rebuild it: millrace rebuild start ${path} INDEX` : ''
    if (!signal.aborted)
      parts.log.error({ task }, `The changed task file was not taken up. ${message} ${remedy}${rebuild}`)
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
      if (!edited) parts.log.warn({ task: name }, 'The file no longer has this task. It runs on until the next start.')
      if (!edited || same(edited.filled, filled)) continue
      await takeUp(parts, edited, signal).then(
        () => current.set(name, edited.filled),
        (error: unknown) => refuse(error, name),
      )
    }
  }
}
