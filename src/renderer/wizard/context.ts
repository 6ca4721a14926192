import { inject, type InjectionKey, type Ref } from 'vue'
import type { Choice, Focus, IndexChange, Precheck, Task } from '../../engine/api'
import type { Request } from '../engine-client/request'
import type { Path } from '../mapping/paths'
import type { KeptDraft } from './draft'
import type { Selection } from './selection'

export interface Checked extends Precheck {
  /** The task that was checked. */
  task: Task
  /** The choice that it was checked with. */
  choice?: Choice
  /** Empty for a new task. */
  changes: IndexChange[]
}

/** What the steps of the wizard share. */
export interface Wizard extends KeptDraft {
  /** The saved task, if one is being edited. */
  base?: Task
  selection: Selection
  /** The index that the mapping step shows. */
  focus: Ref<Focus | undefined>
  /** What becomes of the documents that are in the way. It is a consent, so no draft keeps it. */
  choice: Ref<Choice | undefined>
  check: Request<[], Checked>
  /** Sets a value in the task; undefined removes it. */
  set(path: Path, value: unknown): void
}

export const WIZARD: InjectionKey<Wizard> = Symbol('wizard')
export const useWizard = (): Wizard => inject(WIZARD)!
