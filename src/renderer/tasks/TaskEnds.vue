<script setup lang="ts">
import { ArrowRight } from '@lucide/vue'
import { computed } from 'vue'
import type { Task } from '../../engine/api'
import { nameByAddress, type Spec } from '../connections/presets'
import { useConnections } from '../stores/connections'

const props = defineProps<{ task: Pick<Task, 'sources' | 'target'> }>()
const connections = useConnections()

/** Two servers often differ only in the port, so it is the host that gives way in a narrow place. */
function labelOf(specs: Spec[]): { whole: string; head: string; port: string } {
  const whole = specs.map((spec) => connections.withId(spec.connection)?.name ?? nameByAddress(spec)).join(', ')
  const port = /:\d{1,5}$/.exec(whole)?.[0] ?? ''
  return { whole, head: whole.slice(0, whole.length - port.length), port }
}

const ends = computed(() => [labelOf(Object.values(props.task.sources)), labelOf([props.task.target])])
</script>

<template>
  <span class="row muted ends">
    <template v-for="({ whole, head, port }, at) in ends" :key="at">
      <ArrowRight v-if="at" :size="12" role="img" aria-label="to" />
      <span class="end" :title="whole"
        ><span class="truncate">{{ head }}</span
        ><span>{{ port }}</span></span
      >
    </template>
  </span>
</template>

<style scoped>
.ends {
  gap: 6px;
  min-width: 0;
}
.end {
  display: flex;
  min-width: 0;
}
</style>
