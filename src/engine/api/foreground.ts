import type { Finding } from '../errors/finding'
import type { Stored } from '../model/target'
import type { SourceSpec, TargetSpec, Task } from '../model/task'
import type { SecretName } from './connections'
import type { TaskStatus } from './status'
import type { Rebuild } from './tasks'
import type { Report, VerifyOptions } from './verification'

/** A task as a client has read it from a file. */
export interface FileTask {
  /** With its variables as they are written, and a `${NAME}` in place of each secret and salt: fit to save. */
  task: Task
  /** The same, with the passwords and keys that the file and the environment give. */
  filled: Task
  /** Those passwords and keys, for each server. */
  secrets: { spec: SourceSpec | TargetSpec; values: Partial<Record<SecretName, string>> }[]
  /** The salts that the file writes out. */
  salts: string[]
  handOver?: string
}

export interface RunRequestOptions {
  /** Stops once all that was committed before the start is searchable. */
  untilCaughtUp?: boolean
  /** The text of a plan whose slices do the load. */
  slicePlan?: string
  /** A packed checkpoint to continue from. */
  handOver?: string
}

export interface RunOutcome extends TaskStatus {
  caughtUp: boolean
  /** The errors of a pre-check that refused the start. */
  findings?: Finding[]
}

export interface ReportRequest {
  /** How many differences and rejects the report lists. */
  listed: number
  repair?: boolean
  deleteUnowned?: boolean
  /** An unfinished verification to carry on with. */
  resume?: string
  /** The text of a slice plan, whose key ranges a sliced verification reads. */
  slicePlan?: string
}

export interface SliceResult {
  doneBefore: boolean
  written: number
  /** Rows that the follower will read again, and list as rejects if they still fail. */
  left: number
}

export interface RowRequest {
  /** The key's text, as a reject has it, or else the value of each of its columns. */
  key: string[]
  index?: string
  /** With or without its database. */
  table?: string
  source?: string
}

export interface RowPreview {
  index: string
  table: string
  key: string
  /** Several only where custom code makes them. */
  documents: Stored[]
}

/** For a client that brings its tasks in files, and waits until its work is done, as the command line does. */
export interface ForegroundCalls {
  /** Lets these tasks stand in for the saved ones of their names. Neither they nor their secrets are saved. */
  lendTasks(tasks: FileTask[]): Promise<void>
  /** The saved task, never a lent one. Throws `not-found`. */
  savedTask(name: string): Promise<Task>
  /** Default: those of all saved tasks. Unlike `listTasks`, it never asks the keychain. */
  listStatuses(names?: string[]): Promise<TaskStatus[]>
  listRebuilds(name: string): Promise<Rebuild[]>
  /** Whether the lent task's rules differ from the saved task's. With `check`, throws if they would break it. */
  rulesDiffer(name: string, check?: boolean): Promise<boolean>
  /** Checks the lent task's rules, saves them, and waits until the task's run has taken them up. */
  applyRules(name: string): Promise<void>
  /** Checks an edited file's task, and has the run take it up. */
  applyEdit(edited: FileTask): Promise<void>
  /** Resolves when the run has ended. A failure to start is an outcome too. */
  runTask(name: string, options: RunRequestOptions): Promise<RunOutcome>
  /** As `reloadTask` and `retryRejects`, but they resolve once the result is searchable. */
  reloadAndWait(name: string, indices?: string[]): Promise<TaskStatus>
  retryAndWait(name: string): Promise<TaskStatus>
  /** `verification` events tell how it goes. */
  verifyAndWait(name: string, options: VerifyOptions, request: ReportRequest): Promise<Report>
  loadSlice(name: string, plan: string, index: number): Promise<SliceResult>
  /** The documents that a row gives. What custom code prints comes as `printed` events. */
  previewRow(name: string, request: RowRequest): Promise<RowPreview>
  /** Ends the calls above that are under way, as cleanly as a stop does. */
  interrupt(): Promise<void>
}
