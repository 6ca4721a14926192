export interface AppInfo {
  version: string
  /** False if secrets can only be held in memory. */
  keychain: boolean
}

export interface AppCalls {
  appInfo(): Promise<AppInfo>
  /** Versions, tasks, states and timelines as JSON, without secrets, hosts or row values. */
  diagnostics(): Promise<string>
}
