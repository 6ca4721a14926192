<script setup lang="ts">
import { SearchX, ShieldCheck } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed } from 'vue'
import { RouterLink, useRouter } from 'vue-router'
import { useAttempt } from '../app/attempt'
import { taskRoute, type TaskTab } from '../app/routes'
import EmptyState from '../components/EmptyState.vue'
import PageHeader from '../components/PageHeader.vue'
import ToneBadge from '../components/ToneBadge.vue'
import { targetCan } from '../engine-client/capabilities'
import { link } from '../engine-client/client'
import { formatCompact } from '../format'
import SearchTab from '../search/SearchTab.vue'
import { useTasks } from '../stores/tasks'
import HealthMark from '../tasks/HealthMark.vue'
import RunButton from '../tasks/RunButton.vue'
import TaskEnds from '../tasks/TaskEnds.vue'
import TaskMenu from '../tasks/TaskMenu.vue'
import { provideVerifications } from '../verification/verifications'
import VerificationTab from '../verification/VerificationTab.vue'
import OverviewTab from './OverviewTab.vue'
import RejectsTab from './RejectsTab.vue'
import SettingsTab from './SettingsTab.vue'
import StateNotice from './StateNotice.vue'
import TimelineTab from './TimelineTab.vue'

const props = defineProps<{ name: string; tab: TaskTab }>()

const TABS = {
  overview: { label: 'Overview', view: OverviewTab },
  search: { label: 'Search', view: SearchTab },
  rejects: { label: 'Rejects', view: RejectsTab },
  verification: { label: 'Verification', view: VerificationTab },
  timeline: { label: 'Timeline', view: TimelineTab },
  settings: { label: 'Schedules and limits', view: SettingsTab },
}

const router = useRouter()
const tasks = useTasks()
const attempt = useAttempt()
const summary = computed(() => tasks.named(props.name))
const tabs = computed(() =>
  (Object.keys(TABS) as TaskTab[]).filter((key) => key !== 'search' || targetCan(summary.value?.task.target).search),
)
const shown = computed(() => (tabs.value.includes(props.tab) ? props.tab : 'overview'))
const verifications = provideVerifications(props.name)

async function compareCounts(): Promise<void> {
  await router.push(taskRoute(props.name, 'verification'))
  await attempt(() => verifications.start({ level: 'counts' }))
}
</script>

<template>
  <div v-if="summary" class="page" :class="{ production: summary.production }">
    <PageHeader :title="name">
      <template #badge>
        <span role="status" class="row"><HealthMark :status="summary.status" /></span>
        <ToneBadge v-if="summary.production" tone="production">Production</ToneBadge>
      </template>
      <template #subtitle><TaskEnds :task="summary.task" /></template>
      <NButton :disabled="link !== 'up' || verifications.running" @click="compareCounts"
        ><template #icon><ShieldCheck :size="15" /></template>Compare counts</NButton
      >
      <RunButton :status="summary.status" />
      <TaskMenu :summary="summary" size="medium" />
    </PageHeader>
    <nav class="row tabs" aria-label="Views of this task">
      <RouterLink v-for="key in tabs" :key="key" :to="taskRoute(name, key)" class="row">
        {{ TABS[key].label }}
        <ToneBadge v-if="key === 'rejects' && summary.status.rejects" tone="warn">{{
          formatCompact(summary.status.rejects)
        }}</ToneBadge>
      </RouterLink>
    </nav>
    <div class="page-body" tabindex="0" role="region" :aria-label="TABS[shown].label">
      <StateNotice :summary="summary" :tab="shown" />
      <KeepAlive include="OverviewTab"><component :is="TABS[shown].view" :summary="summary" /></KeepAlive>
    </div>
  </div>
  <div v-else-if="tasks.loaded" class="page">
    <PageHeader :title="name" />
    <EmptyState :icon="SearchX" title="There is no task of this name" text="It may have been deleted.">
      <NButton @click="router.push('/tasks')">Show all tasks</NButton>
    </EmptyState>
  </div>
</template>

<style scoped>
.production {
  box-shadow: inset 0 3px var(--production);
}
.tabs {
  gap: 22px;
  padding: 0 var(--gutter);
  border-bottom: 1px solid var(--border);
}
.tabs a {
  gap: 6px;
  height: 34px;
  margin-bottom: -1px;
  border-bottom: 2px solid transparent;
  color: var(--text-3);
  font-weight: 520;
  text-decoration: none;
}
.tabs a:hover {
  color: var(--text);
}
.tabs a[aria-current] {
  border-color: var(--accent);
  color: var(--text);
}
.page-body {
  gap: 14px;
  padding-top: 18px;
  outline-offset: -2px;
}
</style>
