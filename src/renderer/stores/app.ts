import { defineStore } from 'pinia'
import { computed, ref } from 'vue'
import type { AppInfo } from '../../engine/api'
import { capabilities } from '../engine-client/capabilities'
import { engine, onEngineUp } from '../engine-client/client'

export const useApp = defineStore('app', () => {
  const info = ref<AppInfo>()
  const tick = ref(Date.now())
  const skew = ref(0)
  setInterval(() => (tick.value = Date.now()), 1000)

  onEngineUp(async () => {
    const fresh = await engine.appInfo().catch(() => undefined)
    if (!fresh) return
    info.value = fresh
    capabilities.value = fresh.capabilities
    skew.value = fresh.now - Date.now()
  })

  /** The engine's clock, to the second. With `millrace ui` it may be another machine's. */
  const now = computed(() => tick.value + skew.value)
  return { info, now }
})
