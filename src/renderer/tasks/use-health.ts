import { computed, type ComputedRef } from 'vue'
import type { TaskStatus } from '../../engine/api'
import { link } from '../engine-client/client'
import { useApp } from '../stores/app'
import { healthOf, type Health } from './health'

export function useHealth(status: () => TaskStatus): ComputedRef<Health> {
  const app = useApp()
  return computed(() => healthOf(status(), app.now, link.value === 'up'))
}
