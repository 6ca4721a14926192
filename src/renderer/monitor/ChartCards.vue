<script setup lang="ts">
import { computed, shallowRef, watch } from 'vue'
import type { TaskSummary } from '../../engine/api'
import { engine, onEngineUp } from '../engine-client/client'
import { formatCompact, formatCount, formatLag } from '../format'
import { useApp } from '../stores/app'
import { isLive, lagOf } from '../tasks/health'
import { useHealth } from '../tasks/use-health'
import RateLimit from './RateLimit.vue'
import { seriesOf, WINDOW_MS, type Sample } from './samples'
import TimeChart from './TimeChart.vue'

const props = defineProps<{ summary: TaskSummary }>()
const app = useApp()
const status = computed(() => props.summary.status)
const health = useHealth(() => status.value)
const samples = shallowRef<Sample[]>([])

function append(older: Sample[], newer: Sample[]): void {
  const last = older.at(-1)?.at ?? 0
  const all = [...older, ...newer.filter(({ at }) => at > last)]
  samples.value = all.filter(({ at }) => at > all.at(-1)!.at - WINDOW_MS)
}

onEngineUp(async () => append(await engine.history(status.value.name).catch(() => []), samples.value))
watch(status, ({ state, at, rate, lagMs }) => isLive(state) && append(samples.value, [{ at, rate, lagMs }]))

const rates = computed(() => seriesOf(samples.value, 'rate'))
const lags = computed(() => seriesOf(samples.value, 'lagMs'))
const until = computed(() => {
  const last = samples.value.at(-1)?.at ?? status.value.at
  // A task that should be reporting and is not leaves a growing gap on the right.
  return isLive(status.value.state) && !health.value.current ? Math.max(last, app.now) : last
})
const lag = computed(() => lagOf(status.value, health.value))
</script>

<template>
  <div class="form-grid charts">
    <section class="card" aria-label="Rate">
      <div class="row head">
        <h2>Rate</h2>
        <span class="num grow"
          ><template v-if="health.current">{{ formatCount(status.rate) }} <span class="muted">writes/s</span></template
          ><template v-else>–</template></span
        >
        <RateLimit :task="summary.task" />
      </div>
      <TimeChart
        label="Writes a second, over the last ten minutes"
        :data="rates"
        :until="until"
        :floor="10"
        :colour="health.current ? 'accent' : 'text-3'"
        :format="formatCompact"
      />
    </section>
    <section class="card" aria-label="Lag">
      <div class="row head">
        <h2>Lag</h2>
        <span class="num grow">{{ lag }}</span>
        <span class="small muted">{{
          summary.task.mode === 'load' ? 'This task does not follow changes' : 'Age of the oldest unwritten commit'
        }}</span>
      </div>
      <TimeChart
        label="Lag, over the last ten minutes"
        :data="lags"
        :until="until"
        :floor="1000"
        :colour="health.current ? 'retry' : 'text-3'"
        :format="formatLag"
      />
    </section>
  </div>
</template>

<style scoped>
.charts {
  gap: 14px;
}
.card {
  padding: 8px 12px 6px 8px;
}
.head {
  gap: 10px;
  height: 28px;
  margin: 0 0 2px 8px;
}
</style>
