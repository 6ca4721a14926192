<script setup lang="ts">
import { computed } from 'vue'
import { progressOf } from '../../common/progress'
import type { TaskStatus } from '../../engine/api'
import { formatBytes, formatCompact, formatCount, formatDuration, formatPercent, plural } from '../format'
import { useHealth } from '../tasks/use-health'

const props = defineProps<{ status: TaskStatus }>()
const health = useHealth(() => props.status)

const figures = computed(() => {
  const { tables, secondsLeft, read, changes, written, pendingWrites, pendingBytes } = props.status
  const progress = progressOf(props.status)
  const left = health.value.current && secondsLeft && !progress.complete
  return [
    {
      label: 'Loaded',
      value: formatPercent(progress.share),
      note: left
        ? `About ${formatDuration(secondsLeft)} left`
        : `${formatCount(progress.tablesLoaded)} of ${plural(tables.length, 'table')}`,
    },
    {
      label: 'Rows read',
      value: formatCount(read),
      note: progress.complete ? 'By query, in this run' : `Tables hold about ${formatCompact(progress.rowsTotal)}`,
    },
    { label: 'Changes received', value: formatCount(changes), note: 'From the log' },
    { label: 'Writes acknowledged', value: formatCount(written), note: 'By the target' },
    { label: 'Pending writes', value: formatCount(pendingWrites), note: formatBytes(pendingBytes) },
  ]
})
</script>

<template>
  <dl class="card figures" :class="{ muted: !health.current }">
    <div v-for="figure in figures" :key="figure.label">
      <dt class="small muted truncate">{{ figure.label }}</dt>
      <dd class="figure">{{ figure.value }}</dd>
      <dd class="small muted truncate num">{{ figure.note }}</dd>
    </div>
  </dl>
</template>

<style scoped>
.figures {
  display: grid;
  grid-auto-columns: minmax(0, 1fr);
  grid-auto-flow: column;
  padding: 12px 0;
}
.figures > div {
  padding: 0 16px;
}
.figures > div + div {
  border-left: 1px solid var(--border);
}
</style>
