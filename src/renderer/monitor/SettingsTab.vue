<script setup lang="ts">
import { NButton, NCheckbox } from 'naive-ui'
import { computed, ref, watch } from 'vue'
import type { Task, TaskSummary } from '../../engine/api'
import ProblemNote from '../components/ProblemNote.vue'
import { engine } from '../engine-client/client'
import { plain } from '../engine-client/plain'
import { useRequest } from '../engine-client/request'
import { useTasks } from '../stores/tasks'
import LimitsEditor from '../tasks/LimitsEditor.vue'
import ScheduleEditor from '../tasks/ScheduleEditor.vue'

type Settings = Pick<Task, 'schedules' | 'limits' | 'logChanges'>

const props = defineProps<{ summary: TaskSummary }>()
const tasks = useTasks()

const settingsOf = ({ schedules, limits, logChanges }: Settings): Settings => ({ schedules, limits, logChanges })
const saved = computed(() => JSON.stringify(settingsOf(props.summary.task)))
const settings = ref<Settings>({})
const changed = computed(() => JSON.stringify(settingsOf(settings.value)) !== saved.value)
const discard = () => (settings.value = plain(settingsOf(props.summary.task)))
watch(saved, discard, { immediate: true })

const save = useRequest(async () => {
  await engine.saveTask({ ...props.summary.task, ...settingsOf(settings.value) }, { replace: true })
  await tasks.refresh()
  discard()
})
</script>

<template>
  <form class="stack settings" novalidate @submit.prevent="save.run()">
    <section class="card" aria-label="Schedules">
      <div class="card-head">
        <h2>Schedules</h2>
        <span v-if="summary.status.state.kind === 'stopped'" class="toned tone-warn"
          >A stopped task runs no schedules. A paused one does.</span
        >
      </div>
      <ScheduleEditor v-model="settings.schedules" class="card-body" />
    </section>
    <section class="card" aria-label="Limits">
      <div class="card-head">
        <h2>Limits</h2>
        <span class="muted">All optional. Unset, Millrace adapts by itself.</span>
      </div>
      <div class="card-body stack">
        <LimitsEditor v-model="settings.limits" />
        <NCheckbox :checked="settings.logChanges ?? false" @update:checked="settings.logChanges = $event || undefined"
          >Log each change that is received</NCheckbox
        >
      </div>
    </section>
    <ProblemNote v-if="save.problem" :problem="save.problem" />
    <div class="row">
      <NButton type="primary" attr-type="submit" :disabled="!changed" :loading="save.busy">Apply</NButton>
      <NButton :disabled="!changed" @click="(discard(), save.reset())">Discard</NButton>
      <span class="muted" role="status">{{
        changed ? 'Not applied yet. A running task takes the change as it runs.' : 'These settings are in force.'
      }}</span>
    </div>
  </form>
</template>

<style scoped>
.settings {
  max-width: 820px;
  gap: 14px;
}
</style>
