import type { TimelineEvent } from '../api/status'

/** Adds a line to the task's timeline. */
export type Note = (level: TimelineEvent['level'], message: string) => void
