<script setup lang="ts">
import { ScanSearch, ShieldCheck } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import type { TaskSummary, VerifyOptions } from '../../engine/api'
import EmptyState from '../components/EmptyState.vue'
import ProblemNote from '../components/ProblemNote.vue'
import DifferenceList from './DifferenceList.vue'
import HistoryList from './HistoryList.vue'
import InspectDialog from './InspectDialog.vue'
import OptionsDialog from './OptionsDialog.vue'
import SelfCheckCard from './SelfCheckCard.vue'
import VerdictCard from './VerdictCard.vue'
import { useVerifications } from './verifications'

defineProps<{ summary: TaskSummary }>()
const verifications = useVerifications()
const shown = computed(() => verifications.all?.find(({ id }) => id === verifications.chosen) ?? verifications.all?.[0])
const level = ref<VerifyOptions['level']>('full')
const asking = ref(false)
const inspecting = ref(false)

function ask(wanted: VerifyOptions['level']): void {
  level.value = wanted
  asking.value = true
}
</script>

<template>
  <div class="row">
    <NButton :disabled="verifications.running" @click="ask('sample')">Check a sample</NButton>
    <NButton :disabled="verifications.running" @click="ask('full')">Check every field</NButton>
    <span class="grow muted truncate">Checks only read, and are safe while the source is being written to.</span>
    <NButton @click="inspecting = true"
      ><template #icon><ScanSearch :size="15" /></template>Inspect a row</NButton
    >
  </div>
  <ProblemNote v-if="verifications.problem" :problem="verifications.problem" />
  <SelfCheckCard v-if="summary.task.mode !== 'load'" :summary="summary" />
  <template v-if="shown">
    <VerdictCard :key="shown.id" :verification="shown" />
    <DifferenceList :key="`differences ${shown.id}`" :verification="shown" :summary="summary" />
    <HistoryList v-if="verifications.all!.length > 1" :shown="shown.id" />
  </template>
  <div v-else-if="verifications.all" class="card">
    <EmptyState
      :icon="ShieldCheck"
      title="Not verified yet"
      text="Compare counts for a quick answer. Check every field to find each missing, different or extra document."
    />
  </div>
  <OptionsDialog v-model:show="asking" :level="level" :summary="summary" />
  <InspectDialog v-model:show="inspecting" :status="summary.status" />
</template>
