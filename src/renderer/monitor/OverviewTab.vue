<script setup lang="ts">
import { Play } from '@lucide/vue'
import { NButton } from 'naive-ui'
import type { TaskSummary } from '../../engine/api'
import { taskRoute } from '../app/routes'
import EmptyState from '../components/EmptyState.vue'
import { targetCan } from '../engine-client/capabilities'
import UnsearchableCard from '../mapping/UnsearchableCard.vue'
import ChartCards from './ChartCards.vue'
import FigureStrip from './FigureStrip.vue'
import PausedTables from './PausedTables.vue'
import RebuildList from './RebuildList.vue'
import SourceList from './SourceList.vue'
import TableList from './TableList.vue'

defineProps<{ summary: TaskSummary }>()
</script>

<template>
  <div v-if="summary.status.state.kind === 'new'" class="card">
    <EmptyState
      :icon="Play"
      title="This task has not run here yet"
      text="Start it to see each table's progress, the rate and the lag."
    >
      <NButton @click="$router.push(taskRoute(summary.task.name, 'edit'))">Review it first</NButton>
    </EmptyState>
  </div>
  <template v-else>
    <PausedTables :summary="summary" />
    <RebuildList v-if="summary.rebuilds.length" :summary="summary" />
    <FigureStrip :status="summary.status" />
    <ChartCards :summary="summary" />
    <TableList v-if="summary.status.tables.length" :summary="summary" />
    <UnsearchableCard v-if="targetCan(summary.task.target).search" :summary="summary" />
    <SourceList v-if="summary.task.mode !== 'load'" :summary="summary" />
  </template>
</template>
