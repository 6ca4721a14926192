import { defineStore } from 'pinia'
import { shallowReactive } from 'vue'
import type { TaskSummary } from '../../engine/api'
import { engine, onEngineEvent } from '../engine-client/client'
import { useKeptList } from './kept-list'

export const useTasks = defineStore('tasks', () => {
  // Shallow on purpose: a status holds thousands of tables and is replaced every second.
  const { all, loaded, problem, refresh } = useKeptList(async (): Promise<TaskSummary[]> =>
    (await engine.listTasks()).map((summary) => shallowReactive(summary)),
  )
  const named = (name: string): TaskSummary | undefined => all.value.find(({ task }) => task.name === name)

  onEngineEvent((event) => {
    if (event.kind !== 'status') return
    const summary = named(event.status.name)
    if (summary) summary.status = event.status
  })

  return { all, loaded, problem, named, refresh }
})
