import type { Problem } from '../errors'
import type { LogPoint } from '../model/source'
import type { GenerationPreview } from '../model/target'
import type { Task } from '../model/task'
import type { Endpoint, SecretName } from './connections'
import type { Consent } from './consent'
import type { Reject, TaskStatus, TimelineEvent } from './status'

export interface MissingSecret {
  /** A source's name, or `target`. */
  name: string
  endpoint: Endpoint
  secret: SecretName
}

export interface Rebuild {
  index: string
  /** The generation that readers see, and the one kept in step beside it. */
  live: number
  standby: number
  /** `swapped`: the new generation is live, and the old one is kept current for a rollback. */
  phase: 'building' | 'swapped'
  /** What stands in the way of a swap. */
  blockers: string[]
  /** The two indices, as the server names them. */
  names: { live: string; standby: string }
  /** The live index has the alias's name, so the swap deletes it and ends the rebuild. */
  final: boolean
  /** After a swap: what a rollback would lose, as a sentence. */
  rollbackLoss?: string
}

export interface RebuildOptions {
  /** Gives the fields that Millrace mapped today's default mapping, in place of the live index's. */
  newMapping?: boolean
}

export interface RebuildPreview extends GenerationPreview {
  index: string
  names: Rebuild['names']
  /** The standby of a rebuild under way, which this one deletes. */
  discards?: string
  /** Why a rollback will not be possible or complete, as a sentence. */
  rollbackLimit?: string
}

export interface TaskSummary {
  task: Task
  status: TaskStatus
  /** Whether either end is a connection marked as production. */
  production: boolean
  /** To ask for before it can start. */
  missingSecrets: MissingSecret[]
  rebuilds: Rebuild[]
  /** For each of the task's schedules, its next run. */
  nextRuns: number[]
}

export interface ResetPreview {
  direction: 'replay' | 'skip' | 'same'
  from?: string
  to: string
  /** What will be replayed or skipped, as a sentence. */
  summary: string
}

/** A fault in a task file. Lines and columns count from 1. */
export interface FileProblem extends Problem {
  line?: number
  column?: number
  key?: string
}

export interface ImportedTask {
  task: Task
  /** A task of that name exists already. */
  nameTaken: boolean
  /** All that it would run on the importer's servers, to be shown first. */
  code: { table: string; kind: 'code' | 'where' | 'querySql'; text: string }[]
  /** For each end, the saved connection with the same address, if any. */
  matches: { name: string; endpoint: Endpoint; connection?: string }[]
  missingSecrets: MissingSecret[]
  /** It comes with a checkpoint, and continues without a reload. */
  handOver: boolean
}

export interface ImportPreview {
  tasks: ImportedTask[]
  problems: FileProblem[]
  /** An LTS job names no servers: it needs `ends` before it gives a task. */
  needsEnds?: boolean
}

export interface TaskCalls {
  listTasks(): Promise<TaskSummary[]>
  /** Adds a task, or with `replace` changes the one of that name; a running task takes the change as it runs. */
  saveTask(task: Task, options: { replace: boolean; consents?: Consent[] }): Promise<TaskSummary>
  /** It stays the same task, with its checkpoint and its indices. A task that the app runs is stopped for a moment. */
  renameTask(name: string, newName: string): Promise<TaskSummary>
  duplicateTask(name: string, newName: string): Promise<TaskSummary>
  /** Leaves the indices alone. */
  deleteTask(name: string): Promise<void>
  /** Starts or resumes. */
  startTask(name: string): Promise<void>
  pauseTask(name: string): Promise<void>
  stopTask(name: string): Promise<void>
  /** Reads every table again, or those of some indices, and removes extra documents. Also retries paused tables. */
  reloadTask(name: string, indices?: string[]): Promise<void>
  listRejects(name: string, offset: number, limit: number): Promise<{ total: number; items: Reject[] }>
  /** Default: all of them. */
  retryRejects(name: string, only?: Pick<Reject, 'index' | 'table' | 'key'>[]): Promise<void>
  /** Newest first. */
  timeline(name: string): Promise<TimelineEvent[]>
  /** One sample a second, for the last ten minutes of the run. */
  history(name: string): Promise<{ at: number; rate: number; lagMs?: number }[]>
  previewReset(name: string, source: string, point: LogPoint): Promise<ResetPreview>
  /** The task must not be running. */
  resetPosition(name: string, source: string, point: LogPoint): Promise<void>
  /** The next few times. */
  previewSchedule(cron: string, timeZone?: string): Promise<number[]>

  /** What `startRebuild` would do. It changes nothing. */
  previewRebuild(name: string, index: string, task?: Task, options?: RebuildOptions): Promise<RebuildPreview>
  /** Loads a new generation beside the live one. `task` is the definition to build; default: the saved one. */
  startRebuild(name: string, index: string, task?: Task, options?: RebuildOptions): Promise<void>
  /** Verifies the standby, then makes it live. After a swap, the same call rolls back, without verifying. */
  swapRebuild(name: string, index: string): Promise<void>
  /** Ends the rebuild and deletes the standby. */
  finishRebuild(name: string, index: string): Promise<void>

  /** YAML without secrets or local paths. */
  exportTasks(names: string[]): Promise<string>
  /** Stops the task here, and gives it with its checkpoint. */
  handOver(name: string): Promise<string>
  exportKubernetes(name: string, options: { slices: number; image: string }): Promise<string>
  /** Runs nothing and saves nothing. `ends` are the ids of saved connections. */
  previewImport(text: string, ends?: { source: string; target: string }): Promise<ImportPreview>
  /** Saves the previewed tasks as the user has adjusted them, in order, with any checkpoints that `text` holds. */
  importTasks(text: string, tasks: Task[]): Promise<TaskSummary[]>
}
