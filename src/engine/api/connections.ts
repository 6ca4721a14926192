import type { Hop } from '../errors/finding'
import type { ServerInfo } from '../model/source'
import type { SourceSpec, TargetSpec } from '../model/task'
import type { DraftTask } from './design'
import type { MissingSecret } from './tasks'

/** Specs cross the API without their secrets, in both directions. */
export type Endpoint = { role: 'source'; spec: SourceSpec } | { role: 'target'; spec: TargetSpec }

export type SecretName = 'password' | 'apiKey' | 'sshPassword'

/** Secrets as typed. They travel to the engine and never come back. An empty one says that there is none. */
export type Secrets = Partial<Record<SecretName, string>>

/** A task uses it by holding its spec, with its id as `connection`. */
export type Connection = Endpoint & {
  id: string
  name: string
  /** The form that it was made with, such as `polardb` or `elastic-cloud`. */
  preset?: string
  production?: boolean
}

export type SavedConnection = Connection & {
  /** The secrets that are at hand for it. */
  known: SecretName[]
  /** The names of its tasks. */
  usedBy: string[]
  drafts: { id: string; title: string }[]
}

/** What saving a connection would need. */
export interface ConnectionChange {
  /** The tasks and drafts that would move to another server or user. */
  tasks: string[]
  drafts: SavedConnection['drafts']
  /** Secrets to enter again, because the saved ones were entered for another server, user, tunnel or trust. */
  missing: SecretName[]
}

export interface SaveOptions {
  /** For a new connection: the id of the one whose secrets it starts with. */
  copyOf?: string
  /** The names of the tasks, and the ids of the drafts, that the user has agreed to move. */
  move?: { tasks: string[]; drafts: string[] }
}

export interface ConnectionTest {
  ok: boolean
  hops: Hop[]
  server?: ServerInfo
}

export interface ConnectionCalls {
  listConnections(): Promise<SavedConnection[]>
  previewConnection(connection: Connection, secrets: Secrets, copyOf?: string): Promise<ConnectionChange>
  /**
   * An empty `id` adds one. Secrets that are left out stay as they are. Its tasks and drafts follow it. It is refused
   * while the preview lists a missing secret, or a task or draft that `move` does not.
   */
  saveConnection(connection: Connection, secrets: Secrets, options?: SaveOptions): Promise<SavedConnection>
  /** Its tasks and drafts keep its settings and secrets. */
  deleteConnection(id: string): Promise<void>
  /** Secrets that are left out are those that a save would keep of the connection with the id `from`. */
  testConnection(endpoint: Endpoint, secrets: Secrets, from?: string): Promise<ConnectionTest>
  /** What to ask for before this task or draft can connect. */
  missingSecrets(task: DraftTask): Promise<MissingSecret[]>
  /** Without a keychain they are held in memory until the engine ends. Tasks that failed for want of them resume. */
  saveSecrets(endpoint: Endpoint, secrets: Secrets): Promise<void>
}
