/** What the main process and the engine's process say to each other, by birpc. A window's calls never pass here. */
import type { Problem, TaskState } from '../engine/api'
import type { Keychain } from '../engine/service/context'

export interface TaskActivity {
  name: string
  state: TaskState['kind']
  /** It is reading whole tables. */
  loading: boolean
  problem?: Problem
}

export interface MainCalls {
  getSecret: Keychain['get']
  setSecret: Keychain['set']
  deleteSecret: Keychain['delete']
  /** All tasks, whenever one of them differs. */
  activity(tasks: TaskActivity[]): void
}

export interface EngineControl {
  /** Resolves once it takes ports, or with the reason why it cannot. */
  start(stateDir: string, hasKeychain: boolean): Promise<Problem | undefined>
  wake(): void
  /** Saves the checkpoints. Tasks that were running resume at the next start. */
  close(): Promise<void>
}

export function isLive({ state }: TaskActivity): boolean {
  return ['starting', 'running', 'retrying', 'attention'].includes(state)
}
