import type { Hop } from '../errors/finding'
import type { ServerInfo } from '../sources/source'
import type { SourceSpec, TargetSpec } from '../task/schema'

/** Specs cross the API without their secrets, in both directions. */
export type Endpoint = { role: 'source'; spec: SourceSpec } | { role: 'target'; spec: TargetSpec }

export type SecretName = 'password' | 'apiKey' | 'sshPassword'

/** Secrets as typed. They travel to the engine and never come back. An empty one says that there is none. */
export type Secrets = Partial<Record<SecretName, string>>

export type Connection = Endpoint & {
  id: string
  name: string
  /** The form that it was made with, such as `polardb` or `elastic-cloud`. */
  preset?: string
  production?: boolean
}

export type SavedConnection = Connection & {
  /** The secrets that are known for its host and user. */
  known: SecretName[]
  usedBy: string[]
}

export interface ConnectionTest {
  ok: boolean
  hops: Hop[]
  server?: ServerInfo
}

export interface ConnectionCalls {
  listConnections(): Promise<SavedConnection[]>
  /** An empty `id` adds one. Secrets that are left out stay as they are. Tasks that used the connection follow it. */
  saveConnection(connection: Connection, secrets: Secrets): Promise<SavedConnection>
  deleteConnection(id: string): Promise<void>
  /** Secrets that are left out come from the keychain. */
  testConnection(endpoint: Endpoint, secrets: Secrets): Promise<ConnectionTest>
  /** Without a keychain they are held in memory until the engine ends. */
  saveSecrets(endpoint: Endpoint, secrets: Secrets): Promise<void>
}
