<script setup lang="ts">
import { Trash2 } from '@lucide/vue'
import { NInput } from 'naive-ui'
import { computed, ref, watch } from 'vue'
import type { Schedule } from '../../engine/api'
import ChoiceSelect from '../components/ChoiceSelect.vue'
import IconButton from '../components/IconButton.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { formatTime } from '../format'

const schedule = defineModel<Schedule>({ required: true })
defineEmits<{ remove: [] }>()

const RUNS: { value: Schedule['run']; label: string }[] = [
  { value: 'verify', label: 'Verify' },
  { value: 'verify-and-repair', label: 'Verify and repair' },
  { value: 'reload', label: 'Reload' },
]
const CUSTOM = ''
const TIMES = [
  { value: '0 * * * *', label: 'every hour' },
  { value: '0 */6 * * *', label: 'every six hours' },
  { value: '0 3 * * *', label: 'every night at 03:00' },
  { value: '0 7 * * 1-5', label: 'on weekdays at 07:00' },
  { value: '0 3 * * 0', label: 'on Sundays at 03:00' },
  { value: '0 3 1 * *', label: 'on the 1st of each month' },
  { value: CUSTOM, label: 'by a cron expression' },
]

const change = (changes: Partial<Schedule>): void => void (schedule.value = { ...schedule.value, ...changes })
const wantsCustom = ref(false)
const time = computed({
  get: () =>
    !wantsCustom.value && TIMES.some(({ value }) => value === schedule.value.cron) ? schedule.value.cron : CUSTOM,
  set(cron) {
    wantsCustom.value = cron === CUSTOM
    if (cron !== CUSTOM) change({ cron })
  },
})
const zones = [
  { value: undefined, label: 'Local time' },
  ...[...new Set([schedule.value.timeZone ?? 'UTC', 'UTC', ...Intl.supportedValuesOf('timeZone')])].map((value) => ({
    value,
    label: value,
  })),
]

const next = useRequest(engine.previewSchedule)
watch(schedule, ({ cron, timeZone }) => next.run(cron, timeZone), { immediate: true })
</script>

<template>
  <li class="schedule">
    <div class="row">
      <ChoiceSelect
        :model-value="schedule.run"
        :options="RUNS"
        aria-label="What to run"
        @update:model-value="change({ run: $event })"
      />
      <ChoiceSelect v-model="time" :options="TIMES" aria-label="When to run" />
      <NInput
        v-if="time === CUSTOM"
        class="mono cron"
        :value="schedule.cron"
        placeholder="0 3 * * *"
        :input-props="{ 'aria-label': 'Cron expression' }"
        @update:value="((wantsCustom = true), change({ cron: $event }))"
      />
      <ChoiceSelect
        class="zone"
        :model-value="schedule.timeZone"
        :options="zones"
        aria-label="Time zone"
        @update:model-value="change({ timeZone: $event })"
      />
      <span class="grow" />
      <IconButton :icon="Trash2" label="Remove this schedule" @click="$emit('remove')" />
    </div>
    <p v-if="next.problem" role="alert" class="small toned tone-danger">
      {{ next.problem.message }} {{ next.problem.remedy }}
    </p>
    <p v-else class="small muted num">
      Next{{ schedule.timeZone ? ', in local time' : '' }}: {{ next.value?.slice(0, 3).map(formatTime).join(' · ') }}
    </p>
  </li>
</template>

<style scoped>
.schedule p {
  margin-top: 5px;
}
.cron,
.zone {
  flex: 0 1 150px;
}
</style>
