import type { Problem } from '../errors'
import type { Choice, Consent } from '../model/identity'
import type { Task } from '../model/task'
import type { Impact } from './impact'

export type { Choice, Consent, Impact }

export interface PrecheckOptions {
  /** The choice to assume for every index that needs one, in place of the task's `existing` and `own`. */
  choice?: Choice
  /** The task is being made in the app, so it is not the task that an index names, whatever it is called. */
  isNew?: boolean
}

export interface Loss {
  /** All that the index holds. */
  documents: number
  /** Those that will be deleted. */
  lost: number
  /** `lost` is estimated from a sample. */
  approximate: boolean
}

/** What a start would do to an index. `adopt` takes one that is empty; `refuse` waits for the user's choice. */
export type IndexAction = 'create' | 'resume' | 'adopt' | 'refuse' | Choice

export interface IndexOutlook {
  name: string
  tables: string[]
  action: IndexAction
  /** Why the user has a choice to make here, as a sentence. */
  question?: string
  /** For `giveConsents`, if the action is the choice that was asked about. */
  consent?: Consent
  /** For an action that deletes documents. */
  loss?: Loss
  /** For an edit that changes the index, of a task that has run. Absent too where it could not be estimated. */
  impact?: Impact
}

export interface ConsentReview {
  /** The target's address, for people. */
  cluster: string
  /** Those that have a choice to make. */
  indices: IndexOutlook[]
  /** Why the choice cannot be made. */
  obstacle?: Problem
}

export interface ConsentCalls {
  /**
   * What a choice would delete, changing nothing. It covers the `indices` named; by default those that wait for a
   * choice, and if none does, those that the task shares with another writer.
   */
  reviewConsent(task: Task, choice?: Choice, indices?: string[]): Promise<ConsentReview>
  /** Each is carried out once, by the task's run or at its next start, if the index is still as it was reviewed. */
  giveConsents(name: string, consents: Consent[]): Promise<void>
}
