import type { Logger } from 'pino'
import type { Endpoint, EngineEvent, Secrets } from '../api'
import type { SourceSpec, Task } from '../model/task'
import type { Run } from '../run'
import type { Store } from '../store'
import type { RunManager } from './runs/run-manager'
import type { Vault } from './secrets/vault'
import type { TaskRepository } from './tasks/task-repository'

/** The OS keychain, as the host reaches it. */
export interface Keychain {
  get(account: string): Promise<string | undefined>
  set(account: string, secret: string): Promise<void>
  delete(account: string): Promise<void>
}

/** Gives specs back with their secrets, for connecting. The results must not be stored, logged or returned. */
export interface SecretFiller {
  fill(task: Task): Promise<Task>
  fillSource(spec: SourceSpec): Promise<SourceSpec>
  fillEndpoint(endpoint: Endpoint, typed?: Secrets): Promise<Endpoint>
}

/** What each part of the service is given. */
export interface ServiceContext {
  store: Store
  log: Logger
  secrets: SecretFiller
  emit(event: EngineEvent): void
  /** The task without its secrets. Throws `not-found`. */
  task(name: string): Task
  /** The task's run, if it is live in this process. */
  runOf(name: string): Run | undefined
  /** For `planTask`: the generation that each index under rebuild is written to. */
  planOptions(name: string): { generations: Record<string, number> }
  onClose(cleanup: () => Promise<void> | void): void
}

/** The rest of the service, for its own parts and for the command line. */
export interface ServiceParts extends ServiceContext {
  secrets: Vault
  repository: TaskRepository
  runs: RunManager
}
