<script setup lang="ts">
import { FileOutput, Plus, SearchX } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, reactive, ref } from 'vue'
import EmptyState from '../components/EmptyState.vue'
import PageHeader from '../components/PageHeader.vue'
import ProblemNote from '../components/ProblemNote.vue'
import SearchInput from '../components/SearchInput.vue'
import TickBox from '../components/TickBox.vue'
import { link } from '../engine-client/client'
import { plural } from '../format'
import ExportDialog from '../sharing/ExportDialog.vue'
import { useApp } from '../stores/app'
import { useTasks } from '../stores/tasks'
import DemoCard from '../welcome/DemoCard.vue'
import WelcomeScreen from '../welcome/WelcomeScreen.vue'
import DraftList from './DraftList.vue'
import { healthOf } from './health'
import TaskRow from './TaskRow.vue'

const FILTER_FROM = 6
const app = useApp()
const tasks = useTasks()
const query = ref('')
const ticked = reactive(new Set<string>())
const exporting = ref(false)

const shown = computed(() =>
  tasks.all.filter(({ task }) => task.name.toLowerCase().includes(query.value.toLowerCase())),
)
const names = computed(() => shown.value.map(({ task }) => task.name))
const selected = computed(() => names.value.filter((name) => ticked.has(name)))
const tick = (name: string, on: boolean) => (on ? ticked.add(name) : ticked.delete(name))

const glance = computed(() => {
  const healths = tasks.all.map(({ status }) => healthOf(status, app.now, link.value === 'up'))
  const running = healths.filter(({ current }) => current).length
  const troubled = healths.filter(({ tone }) => ['warn', 'danger', 'retry'].includes(tone)).length
  const parts = [plural(healths.length, 'task'), `${running} running`, troubled ? `${troubled} to look at` : '']
  return parts.filter(Boolean).join(' · ')
})
</script>

<template>
  <WelcomeScreen v-if="tasks.loaded && tasks.all.length === 0" />
  <div v-else class="page">
    <PageHeader title="Tasks" :subtitle="tasks.loaded ? glance : 'Waiting for the engine'">
      <SearchInput v-if="tasks.all.length >= FILTER_FROM || query" v-model="query" label="Filter tasks" />
      <NButton :disabled="!names.length" @click="exporting = true">
        <template #icon><FileOutput :size="15" /></template
        >{{ selected.length ? `Export ${plural(selected.length, 'task')}` : 'Export all' }}
      </NButton>
      <NButton type="primary" @click="$router.push('/tasks/new')"
        ><template #icon><Plus :size="15" /></template>New task</NButton
      >
    </PageHeader>
    <div class="page-body">
      <ProblemNote v-if="tasks.problem && link === 'up'" :problem="tasks.problem" />
      <div v-if="tasks.loaded" class="card">
        <table v-if="shown.length" class="data-table" aria-label="Tasks">
          <thead>
            <tr>
              <th style="width: 40px">
                <span class="sr-only">Selected</span>
                <TickBox
                  label="Select all tasks"
                  :checked="selected.length === names.length"
                  :mixed="selected.length > 0 && selected.length < names.length"
                  @toggle="(on) => names.forEach((name) => tick(name, on))"
                />
              </th>
              <th>Task</th>
              <th style="width: 17%">State</th>
              <th style="width: 14%">Load</th>
              <th class="num" style="width: 76px">Writes/s</th>
              <th class="num" style="width: 84px">Lag</th>
              <th class="num" style="width: 72px">Rejects</th>
              <th style="width: 156px"><span class="sr-only">Actions</span></th>
            </tr>
          </thead>
          <tbody>
            <TaskRow
              v-for="summary in shown"
              :key="summary.task.name"
              :summary="summary"
              :selected="ticked.has(summary.task.name)"
              @select="tick(summary.task.name, $event)"
            />
          </tbody>
        </table>
        <EmptyState v-else :icon="SearchX" title="No task has that in its name" />
      </div>
      <DraftList />
      <DemoCard />
    </div>
    <ExportDialog v-model:show="exporting" :names="selected.length ? selected : names" />
  </div>
</template>

<style scoped>
table {
  table-layout: fixed;
}
.card {
  overflow: hidden;
  container-type: inline-size;
}
@container (width < 960px) {
  table :deep(tr > :is(:nth-child(5), :nth-child(7))) {
    display: none;
  }
}
</style>
