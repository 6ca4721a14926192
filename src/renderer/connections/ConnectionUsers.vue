<script setup lang="ts">
import { FilePen } from '@lucide/vue'
import type { SavedConnection } from '../../engine/api'
import { useTasks } from '../stores/tasks'
import HealthMark from '../tasks/HealthMark.vue'

defineProps<{ tasks: string[]; drafts: SavedConnection['drafts'] }>()
const { named } = useTasks()
</script>

<template>
  <ul class="plain-list divided dependants" aria-label="Tasks and drafts of this connection" tabindex="0">
    <li v-for="name in tasks" :key="name" class="row">
      <strong class="grow truncate">{{ name }}</strong>
      <HealthMark v-if="named(name)" :status="named(name)!.status" />
    </li>
    <li v-for="{ id, title } in drafts" :key="id" class="row">
      <span class="grow truncate">{{ title }}</span>
      <span class="row muted"><FilePen :size="14" />Draft</span>
    </li>
  </ul>
</template>

<style scoped>
.dependants {
  flex: none;
  max-height: 200px;
  overflow: auto;
  border: 1px solid var(--border);
  border-radius: var(--radius);
}
li {
  padding: 7px 12px;
}
</style>
