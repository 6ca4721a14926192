import { ref, shallowRef, type Ref } from 'vue'
import type { Problem } from '../../engine/api'
import { onEngineEvent, onEngineUp } from '../engine-client/client'
import { asProblem } from '../engine-client/problem'

export interface KeptList<Item> {
  all: Ref<Item[]>
  loaded: Ref<boolean>
  problem: Ref<Problem | undefined>
  refresh(): Promise<void>
}

/** A list of the engine's that is read again whenever it may have changed. It outlasts the engine's absence. */
export function useKeptList<Item>(list: () => Promise<Item[]>): KeptList<Item> {
  const all = shallowRef<Item[]>([])
  const loaded = ref(false)
  const problem = ref<Problem>()
  let asked = 0
  let shown = 0

  async function refresh(): Promise<void> {
    const turn = ++asked
    try {
      const items = await list()
      if (turn < shown) return
      shown = turn
      all.value = items
      loaded.value = true
      problem.value = undefined
    } catch (error) {
      problem.value = asProblem(error)
    }
  }

  onEngineUp(refresh)
  onEngineEvent((event) => event.kind === 'changed' && refresh())
  return { all, loaded, problem, refresh }
}
