import type { RouteLocationRaw } from 'vue-router'

export type TaskTab = 'tables' | 'rejects' | 'verification' | 'timeline' | 'settings'

/** A task may be called `new`, so its own page always names a tab. */
export function taskRoute(name: string, tab: TaskTab | 'edit' = 'tables'): RouteLocationRaw {
  return `/tasks/${encodeURIComponent(name)}/${tab}`
}
