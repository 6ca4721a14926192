import { defineStore } from 'pinia'
import { shallowReactive } from 'vue'
import type { TaskStatus, TaskSummary } from '../../engine/api'
import { engine, onEngineEvent } from '../engine-client/client'
import { useKeptList } from './kept-list'

export const useTasks = defineStore('tasks', () => {
  // An event can overtake the list, even for a task that the list has yet to name.
  const reported = new Map<string, TaskStatus>()

  /** Shallow on purpose: a status holds thousands of tables and is replaced every second. */
  function current(summary: TaskSummary): TaskSummary {
    const latest = reported.get(summary.task.name)
    return shallowReactive(latest && latest.at > summary.status.at ? { ...summary, status: latest } : summary)
  }

  const { all, loaded, problem, refresh } = useKeptList(async () => (await engine.listTasks()).map(current))
  const named = (name: string): TaskSummary | undefined => all.value.find(({ task }) => task.name === name)

  onEngineEvent((event) => {
    if (event.kind !== 'status') return
    reported.set(event.status.name, event.status)
    const summary = named(event.status.name)
    if (summary) summary.status = event.status
  })

  return { all, loaded, problem, named, refresh }
})
