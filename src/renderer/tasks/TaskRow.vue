<script setup lang="ts">
import { computed } from 'vue'
import { RouterLink } from 'vue-router'
import { progressOf } from '../../common/progress'
import type { TaskSummary } from '../../engine/api'
import { taskRoute } from '../app/routes'
import ProgressBar from '../components/ProgressBar.vue'
import TickBox from '../components/TickBox.vue'
import ToneBadge from '../components/ToneBadge.vue'
import { formatCompact, formatCount, formatDuration, formatPercent, plural } from '../format'
import { lagOf } from './health'
import HealthMark from './HealthMark.vue'
import RunButton from './RunButton.vue'
import TaskEnds from './TaskEnds.vue'
import TaskMenu from './TaskMenu.vue'
import { useHealth } from './use-health'

const props = defineProps<{ summary: TaskSummary; selected: boolean }>()
defineEmits<{ select: [selected: boolean] }>()

const status = computed(() => props.summary.status)
const health = useHealth(() => status.value)
const progress = computed(() => progressOf(status.value))
const note = computed(
  () => health.value.detail ?? ('problem' in status.value.state ? status.value.state.problem.message : ''),
)
const caption = computed(() => {
  const { tables, secondsLeft } = status.value
  if (progress.value.complete) return plural(tables.length, 'table')
  const left = health.value.current && secondsLeft ? ` · ~${formatDuration(secondsLeft)} left` : ''
  return formatPercent(progress.value.share) + left
})
</script>

<template>
  <tr :class="{ production: summary.production }">
    <td><TickBox :label="`Select ${status.name}`" :checked="selected" @toggle="$emit('select', $event)" /></td>
    <th scope="row">
      <span class="row">
        <RouterLink :to="taskRoute(status.name)" class="name truncate">{{ status.name }}</RouterLink>
        <ToneBadge v-if="summary.production" tone="production">Production</ToneBadge>
      </span>
      <TaskEnds :task="summary.task" class="small" />
    </th>
    <td>
      <HealthMark :status="status" />
      <p v-if="note" class="small muted truncate" :title="note">{{ note }}</p>
    </td>
    <td>
      <template v-if="status.tables.length">
        <p class="small muted truncate caption">{{ caption }}</p>
        <ProgressBar
          :value="progress.share"
          :label="`Load of ${status.name}`"
          :tone="!health.current ? 'neutral' : progress.complete ? 'ok' : 'accent'"
        />
      </template>
    </td>
    <td class="num" :class="{ muted: !health.current }">
      {{ health.current ? formatCompact(Math.round(status.rate)) : '–' }}
    </td>
    <td class="num" :class="{ muted: !health.current }">
      {{ lagOf(status, health) }}
    </td>
    <td class="num">
      <RouterLink v-if="status.rejects" :to="taskRoute(status.name, 'rejects')" class="toned tone-warn">{{
        formatCount(status.rejects)
      }}</RouterLink>
      <span v-else class="muted">0</span>
    </td>
    <td>
      <div class="row actions"><RunButton :status="status" size="small" /><TaskMenu :summary="summary" /></div>
    </td>
  </tr>
</template>

<style scoped>
tr {
  height: 62px;
}
.production > :first-child {
  box-shadow: inset 3px 0 var(--production);
}
.name {
  color: var(--text);
  font-weight: 600;
  text-decoration: none;
}
.name:hover {
  color: var(--accent);
  text-decoration: underline;
}
.caption {
  margin-bottom: 4px;
  font-variant-numeric: tabular-nums;
}
.actions {
  justify-content: flex-end;
  gap: 4px;
}
</style>
