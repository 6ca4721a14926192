<script setup lang="ts">
import { KeyRound, LoaderCircle, WifiOff } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import type { TaskSummary } from '../../engine/api'
import { useAttempt } from '../app/attempt'
import { taskRoute, type TaskTab } from '../app/routes'
import NoticeBox from '../components/NoticeBox.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { askConsent } from '../consent/ask-consent'
import { formatDuration } from '../format'
import { useApp } from '../stores/app'
import { isLive } from '../tasks/health'
import { startTask } from '../tasks/start'
import { useHealth } from '../tasks/use-health'
import RebuildDialog from './RebuildDialog.vue'
import { canRebuildAgain } from './rebuilds'

const props = defineProps<{ summary: TaskSummary; tab: TaskTab }>()

const EXPIRY_WARNING_S = 86_400
const MOST_CONCERNS = 3
const CHOOSE = 'Choose Own to have them deleted, or Keep to leave them.'
const app = useApp()
const attempt = useAttempt()
const rebuilding = ref(false)
const chosen = ref('')
const status = computed(() => props.summary.status)
const health = useHealth(() => status.value)

const problem = computed(() => {
  const { state, tables } = status.value
  if (!('problem' in state) || health.value.kind !== state.kind) return undefined
  // The tables and the rejects show their own problems, beside the means to mend them.
  const shownBelow = props.tab !== 'overview' || tables.some((table) => table.problem) || status.value.rejects === 0
  return state.kind === 'attention' && shownBelow ? undefined : state.problem
})
const concerns = computed(() =>
  status.value.concerns
    .slice(0, MOST_CONCERNS)
    .map((concern) => (concern.code === 'index-occupied' ? { ...concern, remedy: CHOOSE } : concern)),
)
const expiresIn = computed(() => {
  const soonest = Math.min(...status.value.sources.map(({ expiresAt }) => expiresAt ?? Infinity))
  return isLive(status.value.state) ? Infinity : (soonest - app.now) / 1000
})
</script>

<template>
  <NoticeBox
    v-if="health.kind === 'stale'"
    role="alert"
    tone="warn"
    :icon="WifiOff"
    title="This task has stopped reporting."
  >
    {{ health.detail }}. Do not rely on the figures below.
  </NoticeBox>
  <NoticeBox v-else-if="health.kind === 'starting'" :icon="LoaderCircle" :title="health.detail" />
  <NoticeBox v-else-if="problem?.code === 'secret-missing'" tone="warn" :icon="KeyRound" :title="problem.message">
    <template #actions
      ><NButton size="small" @click="attempt(() => startTask(status.name))">Enter it and start</NButton></template
    >
  </NoticeBox>
  <ProblemNote v-else-if="problem" :problem="problem" :tone="health.tone">
    <NButton
      v-if="health.kind === 'attention' && status.rejects"
      size="small"
      @click="$router.push(taskRoute(status.name, 'rejects'))"
      >Show rejects</NButton
    >
    <NButton
      v-if="['login-failed', 'tls-failed', 'host-key-unknown'].includes(problem.code)"
      size="small"
      @click="$router.push('/connections')"
      >Open connections</NButton
    >
  </ProblemNote>
  <ProblemNote v-for="concern in concerns" :key="concern.message" :problem="concern" tone="warn">
    <NButton v-if="concern.code === 'index-occupied'" size="small" @click="askConsent(status.name, [concern.index!])"
      >Choose…</NButton
    >
    <template v-if="concern.code === 'mapping-conflict' && canRebuildAgain(summary, concern.index!)">
      <NButton size="small" type="primary" @click="((chosen = concern.index!), (rebuilding = true))">Rebuild</NButton>
      <NButton size="small" @click="$router.push(taskRoute(status.name, 'edit'))">Edit task</NButton>
    </template>
  </ProblemNote>
  <NoticeBox v-if="status.editWaits" tone="warn" title="An edit waits for the next start.">
    Until then, the documents stay as they are.
    <template #actions>
      <NButton size="small" @click="attempt(() => startTask(status.name))">Start now</NButton>
    </template>
  </NoticeBox>
  <RebuildDialog v-model:show="rebuilding" :task="status.name" :index="chosen" />
  <NoticeBox
    v-if="expiresIn < EXPIRY_WARNING_S"
    tone="warn"
    :title="
      expiresIn > 0
        ? `The source's log will lose this task's position in about ${formatDuration(expiresIn)}.`
        : `The source's log has probably lost this task's position.`
    "
  >
    {{ expiresIn > 0 ? 'Start the task before then, or it must' : 'When started, the task may have to' }} read every
    table again.
  </NoticeBox>
</template>
