<script setup lang="ts">
import { ArrowRight } from '@lucide/vue'
import { computed } from 'vue'
import type { Endpoint, Task } from '../../engine/api'
import { addressOf } from '../connections/presets'
import { useConnections } from '../stores/connections'

const props = defineProps<{ task: Pick<Task, 'sources' | 'target'> }>()
const connections = useConnections()
const nameOf = (endpoint: Endpoint): string => connections.matching(endpoint)?.name ?? addressOf(endpoint.spec)
const sources = computed(() => Object.values(props.task.sources).map((spec) => nameOf({ role: 'source', spec })))
</script>

<template>
  <span class="row muted ends">
    <span class="truncate">{{ sources.join(', ') }}</span>
    <ArrowRight :size="12" role="img" aria-label="to" />
    <span class="truncate">{{ nameOf({ role: 'target', spec: task.target }) }}</span>
  </span>
</template>

<style scoped>
.ends {
  gap: 6px;
  min-width: 0;
}
</style>
