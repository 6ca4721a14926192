<script setup lang="ts">
import { onScopeDispose } from 'vue'
import type { TaskSummary } from '../../engine/api'
import { useTasks } from '../stores/tasks'
import RebuildCard from './RebuildCard.vue'

defineProps<{ summary: TaskSummary }>()

// What stands in the way of a swap changes with every status, but comes only with the list of tasks.
const timer = setInterval(useTasks().refresh, 2000)
onScopeDispose(() => clearInterval(timer))
</script>

<template>
  <RebuildCard v-for="rebuild in summary.rebuilds" :key="rebuild.index" :summary="summary" :rebuild="rebuild" />
</template>
