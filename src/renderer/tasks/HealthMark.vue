<script setup lang="ts">
import {
  CircleArrowRight,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleStop,
  CircleX,
  LoaderCircle,
  RefreshCw,
  TriangleAlert,
  Unplug,
  WifiOff,
} from '@lucide/vue'
import type { Component } from 'vue'
import type { TaskStatus } from '../../engine/api'
import ToneBadge from '../components/ToneBadge.vue'
import type { HealthKind } from './health'
import { useHealth } from './use-health'

/** `bare` shows the icon alone. Each state has its own shape, so that colour is never the only sign. */
const props = defineProps<{ status: TaskStatus; bare?: boolean }>()
const health = useHealth(() => props.status)

const ICONS: Record<HealthKind, Component> = {
  new: CircleDashed,
  starting: LoaderCircle,
  // A load lasts hours, and a spinner would have the window drawn anew for every frame of them.
  busy: CircleArrowRight,
  running: CircleDot,
  retrying: RefreshCw,
  attention: TriangleAlert,
  paused: CirclePause,
  stopped: CircleStop,
  done: CircleCheck,
  failed: CircleX,
  stale: WifiOff,
  'engine-down': Unplug,
}
</script>

<template>
  <component
    :is="ICONS[health.kind]"
    v-if="bare"
    :size="15"
    role="img"
    :aria-label="health.label"
    class="toned"
    :class="`tone-${health.tone}`"
  />
  <ToneBadge v-else :tone="health.tone" class="num" :data-health="health.kind">
    <component
      :is="ICONS[health.kind]"
      :size="12"
      :stroke-width="2.4"
      :class="{ spin: ICONS[health.kind] === LoaderCircle }"
    />{{ health.label }}
  </ToneBadge>
</template>

<style scoped>
[data-health='stale'],
[data-health='engine-down'] {
  background: none;
  outline: 1px dashed var(--tone);
  outline-offset: -1px;
}
</style>
