<script setup lang="ts">
import { NButton } from 'naive-ui'
import { computed, reactive, watch } from 'vue'
import type { LogPoint, TaskSummary } from '../../engine/api'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import FormField from '../components/FormField.vue'
import NoticeBox from '../components/NoticeBox.vue'
import NumberInput from '../components/NumberInput.vue'
import ProblemNote from '../components/ProblemNote.vue'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import TextInput from '../components/TextInput.vue'
import { sourceCan } from '../engine-client/capabilities'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { isLive } from '../tasks/health'
import { unlockTask } from '../tasks/start'

const props = defineProps<{ summary: TaskSummary; source: string }>()
const show = defineModel<boolean>('show', { required: true })

const WAYS = [
  { value: 'time', label: 'Time' },
  { value: 'file', label: 'File and offset' },
  { value: 'gtid', label: 'GTID' },
]
const FIRST_OFFSET = 4
const form = reactive<{ way: string; time?: string; file?: string; offset?: number; gtid?: string }>({ way: 'time' })
const name = computed(() => props.summary.task.name)
const live = computed(() => isLive(props.summary.status.state))
const hasBinlog = computed(() => sourceCan(props.summary.task.sources[props.source]).binlog)

const point = computed((): LogPoint | undefined => {
  const { time, file, offset, gtid } = form
  const way = hasBinlog.value ? form.way : 'time'
  if (way === 'file') return file ? { file: file.trim(), offset: offset ?? FIRST_OFFSET } : undefined
  if (way === 'gtid') return gtid ? { gtid: gtid.trim() } : undefined
  return time ? { time: new Date(time).toISOString() } : undefined
})

const preview = useRequest(async (to: LogPoint) =>
  (await unlockTask(name.value)) ? engine.previewReset(name.value, props.source, to) : undefined,
)
watch([point, show], preview.reset)

async function reset(): Promise<void> {
  const to = point.value!
  if (live.value) await engine.pauseTask(name.value)
  await engine.resetPosition(name.value, props.source, to)
}
</script>

<template>
  <ConfirmDialog
    v-model:show="show"
    :title="`Reset the position of ${source}`"
    :confirm="live ? 'Pause and reset' : 'Reset'"
    :action="reset"
    :disabled="!preview.value"
    :danger="preview.value?.direction === 'skip'"
    :typed="preview.value && summary.production ? name : undefined"
  >
    <SegmentedChoice v-if="hasBinlog" v-model="form.way" label="Give the position as" :options="WAYS" />
    <div class="row point">
      <FormField v-if="form.way === 'time' || !hasBinlog" class="grow" label="Local time"
        ><input v-model="form.time" type="datetime-local" step="1" max="9999-12-31T00:00"
      /></FormField>
      <template v-else-if="form.way === 'file'">
        <FormField class="grow" label="Log file"
          ><TextInput v-model="form.file" placeholder="binlog.000042"
        /></FormField>
        <FormField label="Offset" style="width: 120px"
          ><NumberInput v-model="form.offset" :min="FIRST_OFFSET" :precision="0" :placeholder="`${FIRST_OFFSET}`"
        /></FormField>
      </template>
      <FormField v-else class="grow" label="GTID set"><TextInput v-model="form.gtid" /></FormField>
      <NButton :disabled="!point" :loading="preview.busy" @click="preview.run(point!)">Preview</NButton>
    </div>
    <ProblemNote v-if="preview.problem" :problem="preview.problem" />
    <NoticeBox
      v-else-if="preview.value"
      role="status"
      :tone="preview.value.direction === 'skip' ? 'warn' : 'accent'"
      :title="preview.value.summary"
    />
    <p v-else class="muted">The preview says what would be replayed or skipped. It changes nothing.</p>
  </ConfirmDialog>
</template>

<style scoped>
.point {
  align-items: flex-end;
}
[type='datetime-local'] {
  height: 32px;
  padding: 0 11px;
  border: 1px solid var(--border-strong);
  border-radius: 6px;
  background: var(--surface);
  color: inherit;
  font: inherit;
}
</style>
