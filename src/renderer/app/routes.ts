export type TaskTab = 'overview' | 'search' | 'rejects' | 'verification' | 'timeline' | 'settings'

/** A task may be called `new`, so its own page always names a tab. */
export function taskRoute(name: string, tab: TaskTab | 'edit' = 'overview'): string {
  return `/tasks/${encodeURIComponent(name)}/${tab}`
}
