<script setup lang="ts">
import { Plus } from '@lucide/vue'
import { NButton } from 'naive-ui'
import type { Schedule } from '../../engine/api'
import ScheduleRow from './ScheduleRow.vue'

const schedules = defineModel<Schedule[] | undefined>({ required: true })

function splice(at: number, ...added: Schedule[]): void {
  const next = (schedules.value ?? []).toSpliced(at, 1, ...added)
  schedules.value = next.length > 0 ? next : undefined
}
</script>

<template>
  <div class="stack">
    <ul v-if="schedules?.length" class="plain-list stack">
      <ScheduleRow
        v-for="(schedule, at) in schedules"
        :key="at"
        :model-value="schedule"
        @update:model-value="splice(at, $event)"
        @remove="splice(at)"
      />
    </ul>
    <div class="row">
      <NButton size="small" @click="splice(schedules?.length ?? 0, { cron: '0 3 * * *', run: 'verify' })"
        ><template #icon><Plus :size="14" /></template>Add a schedule</NButton
      >
      <span class="small muted">Runs never overlap. One that is missed in sleep runs on waking.</span>
    </div>
  </div>
</template>
