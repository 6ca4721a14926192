import { randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { stringify } from 'yaml'

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url))

/** This run's own folder. The first process to ask makes it and removes it; its children inherit it. */
export function runFolder(): string {
  if (process.env.MILLRACE_RUN_DIR) return process.env.MILLRACE_RUN_DIR
  const folder = mkdtempSync(join(tmpdir(), 'millrace-run-'))
  process.env.MILLRACE_RUN_DIR = folder
  process.env.MILLRACE_RUN_PID = String(process.pid)
  process.once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }))
  return folder
}

/** The process that the run began in. */
export function runPid(): number {
  runFolder()
  return Number(process.env.MILLRACE_RUN_PID)
}

/** An empty folder that is removed after the run. */
export function tempDir(): string {
  return mkdtempSync(join(runFolder(), 't-'))
}

/** Fit for a database, an index or a task. */
export function uniqueName(prefix = 't'): string {
  return `${prefix}_${randomBytes(4).toString('hex')}`
}

/** Gives the path of a task file, alone in a new folder. */
export function writeTask(task: object): string {
  const file = join(tempDir(), 'task.yaml')
  writeFileSync(file, stringify(task, { aliasDuplicateObjects: false }))
  return file
}
