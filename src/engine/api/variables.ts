import type { DraftTask } from './design'

/** A `${NAME}` in a task, whose value has to be asked for. */
export interface MissingValue {
  name: string
  isSalt: boolean
  /** What the task has under this name in `variables`. */
  key?: string
}

export interface VariableCalls {
  /** Ask for these before its secrets, whose servers they may name. `all` lists every one but the salts, to change them. */
  missingValues(task: DraftTask, all?: boolean): Promise<MissingValue[]>
  /**
   * Keeps values as it keeps secrets, and gives the keys to add to the task's `variables`. With `saved`, it adds them
   * to the saved task of that name itself.
   */
  saveValues(answers: (MissingValue & { value: string })[], saved?: string): Promise<Record<string, string>>
}
