import { defineStore } from 'pinia'
import { ref } from 'vue'
import { useRouter } from 'vue-router'
import type { DemoState } from '../../engine/api'
import { taskRoute } from '../app/routes'
import { engine, onEngineEvent, onEngineUp } from '../engine-client/client'
import { useTasks } from './tasks'

export const useDemo = defineStore('demo', () => {
  const router = useRouter()
  const tasks = useTasks()
  const state = ref<DemoState>()
  /** The steps of the latest start; the last one is under way, or is the one that failed. */
  const steps = ref<string[]>([])

  async function show(next?: DemoState): Promise<void> {
    const wasStarting = state.value?.kind === 'starting'
    state.value = next
    if (next?.kind === 'starting' && !wasStarting) steps.value = []
    if (next?.kind === 'starting' && steps.value.at(-1) !== next.step) steps.value.push(next.step)
    if (next?.kind !== 'running' || !wasStarting || router.currentRoute.value.path !== '/tasks') return
    await tasks.refresh()
    await router.push(taskRoute(next.task))
  }

  onEngineUp(async () => show(await engine.demoState().catch(() => undefined)))
  onEngineEvent((event) => event.kind === 'demo' && show(event.state))
  return { state, steps }
})
