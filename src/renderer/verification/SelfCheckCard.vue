<script setup lang="ts">
import { computed, ref, watch } from 'vue'
import type { TaskSummary } from '../../engine/api'
import PagerBar from '../components/PagerBar.vue'
import ToneBadge from '../components/ToneBadge.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { formatAgo, formatCount, plural } from '../format'
import { useApp } from '../stores/app'
import DifferenceCell from './DifferenceCell.vue'
import { KINDS, nameOf } from './verdict'

const props = defineProps<{ summary: TaskSummary }>()

const PAGE = 20
const MOST_NOTES = 5
const app = useApp()
const offset = ref(0)
const tables = computed(() => props.summary.status.tables)
/** Changes whenever the list does. */
const concerns = computed(() => props.summary.status.concerns.map(({ message }) => message).join())
const notes = computed(() => tables.value.filter(({ checkNote }) => checkNote))
const page = useRequest(() => engine.listUnrepaired(props.summary.task.name, offset.value, PAGE))
watch(concerns, () => (offset.value = 0))
watch([offset, concerns], () => page.run(), { immediate: true })

const progress = computed(() => {
  if (props.summary.task.limits?.selfCheckRowsPerSecond === 0) return 'It is switched off, under Schedules and limits.'
  const times = tables.value.flatMap(({ comparedAt }) => comparedAt ?? [])
  if (times.length === 0) return 'While the task follows, it compares each table in turn and repairs what differs.'
  const all = times.length === tables.value.length
  const which = all ? 'Every table has' : `${formatCount(times.length)} of ${plural(tables.value.length, 'table')} have`
  return `${which} been compared whole. The oldest comparison ended ${formatAgo(Math.min(...times), app.now)}.`
})
</script>

<template>
  <section class="card" aria-label="Self-check">
    <div class="card-head" :class="{ alone: !notes.length && !page.value?.total }">
      <h2>Self-check</h2>
      <span class="grow muted">{{ progress }}</span>
      <ToneBadge v-if="page.value?.total" tone="warn">{{ formatCount(page.value.total) }} not repaired</ToneBadge>
    </div>
    <div v-if="notes.length" class="card-body">
      <p v-for="table in notes.slice(0, MOST_NOTES)" :key="`${table.index} ${table.label}`" class="break">
        <strong>{{ table.label }}</strong> <span class="muted">{{ table.checkNote }}</span>
      </p>
      <p v-if="notes.length > MOST_NOTES" class="muted">And {{ formatCount(notes.length - MOST_NOTES) }} more.</p>
    </div>
    <template v-if="page.value?.total">
      <table class="data-table">
        <thead>
          <tr>
            <th style="width: 120px">Kind</th>
            <th style="width: 22%">Document</th>
            <th>Why it is not repaired</th>
          </tr>
        </thead>
        <tbody>
          <tr v-for="difference in page.value.items" :key="difference.n">
            <td>
              <ToneBadge :tone="KINDS[difference.kind].tone">{{ KINDS[difference.kind].label }}</ToneBadge>
            </td>
            <th scope="row" class="break">
              <code>{{ nameOf(difference) }}</code>
              <p class="small muted">{{ difference.index }}</p>
            </th>
            <td>
              <DifferenceCell :difference="difference" masked />
              <p class="muted">{{ difference.reason?.remedy }}</p>
            </td>
          </tr>
        </tbody>
      </table>
      <PagerBar v-model="offset" :total="page.value.total" :size="PAGE" />
    </template>
  </section>
</template>

<style scoped>
table {
  table-layout: fixed;
}
.alone {
  border-bottom: 0;
}
</style>
