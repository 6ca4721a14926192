<script setup lang="ts">
import { NCheckbox } from 'naive-ui'
import { computed } from 'vue'
import type { Limits } from '../../engine/api'
import FormField from '../components/FormField.vue'
import NumberInput from '../components/NumberInput.vue'
import { withLimits } from './limits'

const limits = defineModel<Limits | undefined>({ required: true })

const CAPS: { key: Exclude<keyof Limits, 'batching'>; label: string; unit: string; unset: string }[] = [
  { key: 'rowsPerSecond', label: 'Rate limit', unit: 'rows/s', unset: 'None' },
  { key: 'batchMb', label: 'Largest request', unit: 'MB', unset: 'Automatic' },
  { key: 'memoryMb', label: 'Memory for pending writes', unit: 'MB', unset: 'Automatic' },
  { key: 'flushSeconds', label: 'Gather changes for', unit: 's', unset: 'Automatic' },
  { key: 'pauseSeconds', label: 'Pause after each request', unit: 's', unset: 'None' },
  { key: 'lateWriteSeconds', label: 'A lost request lands within', unit: 's', unset: '120' },
]

const checks = computed(() => limits.value?.selfCheckRowsPerSecond !== 0)

function change(changes: Limits): void {
  limits.value = withLimits(limits.value, changes)
}
</script>

<template>
  <div class="form-grid caps">
    <FormField v-for="cap in CAPS" :key="cap.key" :label="cap.label">
      <NumberInput
        :model-value="limits?.[cap.key]"
        :min="0"
        :placeholder="cap.unset"
        @update:model-value="change({ [cap.key]: $event || undefined })"
      >
        <template #suffix
          ><span class="muted">{{ cap.unit }}</span></template
        >
      </NumberInput>
    </FormField>
    <NCheckbox
      class="wide"
      :checked="limits?.batching !== false"
      @update:checked="change({ batching: $event ? undefined : false })"
      >Send documents in batches</NCheckbox
    >
    <NCheckbox
      class="wide"
      :checked="checks"
      @update:checked="change({ selfCheckRowsPerSecond: $event ? undefined : 0 })"
      >While following, keep comparing the tables and repair what differs</NCheckbox
    >
    <FormField v-if="checks" label="Self-check rate">
      <NumberInput
        :model-value="limits?.selfCheckRowsPerSecond"
        :min="0"
        placeholder="100"
        @update:model-value="change({ selfCheckRowsPerSecond: $event || undefined })"
      >
        <template #suffix><span class="muted">rows/s</span></template>
      </NumberInput>
    </FormField>
  </div>
</template>

<style scoped>
.caps {
  grid-template-columns: repeat(auto-fill, minmax(max(180px, 30%), 1fr));
}
</style>
