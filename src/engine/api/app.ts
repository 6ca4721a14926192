import type { Capabilities } from './capabilities'

export interface AppInfo {
  version: string
  /** The engine's clock, in epoch ms. A browser on another machine judges `TaskStatus.at` by it. */
  now: number
  /** False if secrets can only be held in memory. */
  keychain: boolean
  capabilities: Capabilities
}

export interface AppCalls {
  appInfo(): Promise<AppInfo>
  /** Versions, tasks, states and timelines as JSON, without secrets, hosts or row values. */
  diagnostics(): Promise<string>
}
