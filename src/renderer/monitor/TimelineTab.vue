<script setup lang="ts">
import { CircleX, History, Info, TriangleAlert } from '@lucide/vue'
import { computed, ref, watch } from 'vue'
import type { TaskSummary } from '../../engine/api'
import EmptyState from '../components/EmptyState.vue'
import PagerBar from '../components/PagerBar.vue'
import ProblemNote from '../components/ProblemNote.vue'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import { engine, onEngineUp } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { formatClock, formatDay } from '../format'
import { useApp } from '../stores/app'

const props = defineProps<{ summary: TaskSummary }>()

const PAGE = 100
const REFRESH_MS = 3000
const LEVELS = {
  info: { icon: Info, tone: 'neutral' },
  warning: { icon: TriangleAlert, tone: 'warn' },
  error: { icon: CircleX, tone: 'danger' },
}
const VIEWS = [
  { value: false, label: 'All' },
  { value: true, label: 'Warnings and errors' },
]

const app = useApp()
const onlyTrouble = ref(false)
const offset = ref(0)
const timeline = useRequest(() => engine.timeline(props.summary.task.name))
onEngineUp(timeline.run)
watch(
  () => Math.floor(app.now / REFRESH_MS),
  () => timeline.busy || timeline.run(),
)

const events = computed(() => (timeline.value ?? []).filter(({ level }) => !onlyTrouble.value || level !== 'info'))
const days = computed(() => {
  const byDay = new Map<string, typeof events.value>()
  for (const event of events.value.slice(offset.value, offset.value + PAGE)) {
    const day = formatDay(event.at)
    byDay.set(day, [...(byDay.get(day) ?? []), event])
  }
  return byDay
})
</script>

<template>
  <ProblemNote v-if="timeline.problem" :problem="timeline.problem" />
  <section v-else-if="timeline.value" class="card" aria-label="Events">
    <div class="card-head">
      <h2 class="grow">What happened, newest first</h2>
      <SegmentedChoice v-model="onlyTrouble" label="Events to show" :options="VIEWS" />
    </div>
    <div v-for="[day, list] in days" :key="day" class="card-body">
      <h3 class="small muted">{{ day }}</h3>
      <ol class="plain-list">
        <li v-for="(event, at) in list" :key="at" :class="`tone-${LEVELS[event.level].tone}`">
          <time class="muted num">{{ formatClock(event.at) }}</time>
          <span class="stop"
            ><component
              :is="LEVELS[event.level].icon"
              v-if="event.level !== 'info'"
              :size="15"
              class="toned"
              role="img"
              :aria-label="event.level"
          /></span>
          <span class="break">{{ event.message }}</span>
        </li>
      </ol>
    </div>
    <EmptyState
      v-if="!events.length"
      :icon="History"
      :title="onlyTrouble ? 'No warnings or errors' : 'Nothing has happened yet'"
    />
    <PagerBar v-model="offset" :total="events.length" :size="PAGE" />
  </section>
</template>

<style scoped>
h3 {
  margin-bottom: 6px;
  font-size: 12px;
}
li {
  display: grid;
  grid-template-columns: 58px 16px 1fr;
  gap: 10px;
}
li > :not(.stop) {
  padding: 4px 0;
}
.stop {
  display: flex;
  justify-content: center;
  padding-top: 6px;
  background: linear-gradient(var(--border), var(--border)) center / 1px 100% no-repeat;
}
.stop svg {
  background: var(--surface);
}
.tone-neutral .stop::before {
  width: 7px;
  height: 7px;
  margin-top: 4px;
  border-radius: 50%;
  background: var(--border-strong);
  content: '';
}
</style>
