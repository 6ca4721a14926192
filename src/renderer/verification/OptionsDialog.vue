<script setup lang="ts">
import { NCheckbox, NSelect } from 'naive-ui'
import { computed, reactive, watch } from 'vue'
import type { TaskSummary, VerifyOptions } from '../../engine/api'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import FormField from '../components/FormField.vue'
import NumberInput from '../components/NumberInput.vue'
import { isGeneration } from '../monitor/rebuilds'
import { useVerifications } from './verifications'

const props = defineProps<{ level: VerifyOptions['level']; summary: TaskSummary }>()
const show = defineModel<boolean>('show', { required: true })
const verifications = useVerifications()

interface Form {
  sampleSize?: number
  rowsPerSecond?: number
  mask: boolean
  standby: boolean
  indices: string[]
}

const form = reactive<Form>({ mask: false, standby: false, indices: [] })
const indices = computed(() => {
  const { rebuilds, status } = props.summary
  const all = form.standby ? rebuilds.map(({ index }) => index) : status.tables.map(({ index }) => index)
  return [...new Set(all)]
    .filter((index) => !isGeneration(props.summary, index))
    .map((value) => ({ value, label: value }))
})

// What narrows a check is chosen anew each time. The rate and the mask protect something, so they stay.
watch(show, (shown) => shown && Object.assign(form, { sampleSize: undefined, standby: false, indices: [] }))
watch(
  () => form.standby,
  () => (form.indices = []),
)

const start = (): Promise<void> =>
  verifications.start({
    level: props.level,
    sampleSize: props.level === 'sample' ? form.sampleSize : undefined,
    rowsPerSecond: form.rowsPerSecond,
    mask: form.mask || undefined,
    standby: form.standby || undefined,
    indices: form.indices.length > 0 ? form.indices : undefined,
  })
</script>

<template>
  <ConfirmDialog
    v-model:show="show"
    :title="level === 'sample' ? 'Check a sample' : 'Check every field'"
    confirm="Start the check"
    :action="start"
  >
    <p>
      {{
        level === 'sample'
          ? 'Compares some rows of each index field by field, and says how much that proves.'
          : 'Reads both sides in full, and lists each missing, different and extra document. You can stop it and resume later.'
      }}
    </p>
    <div class="form-grid">
      <FormField v-if="level === 'sample'" label="Rows from each index"
        ><NumberInput v-model="form.sampleSize" :min="1" :precision="0" placeholder="3000"
      /></FormField>
      <FormField label="Most rows a second"
        ><NumberInput v-model="form.rowsPerSecond" :min="1" :precision="0" placeholder="No limit"
      /></FormField>
      <FormField v-if="indices.length > 1" class="wide" label="Indices"
        ><NSelect
          v-model:value="form.indices"
          multiple
          filterable
          :options="indices"
          placeholder="All"
          :max-tag-count="6"
      /></FormField>
      <NCheckbox v-if="summary.rebuilds.length" v-model:checked="form.standby" class="wide"
        >Check the standby of the rebuild, which readers do not see</NCheckbox
      >
      <NCheckbox v-model:checked="form.mask" class="wide"
        >Keep values out of the stored result and its reports</NCheckbox
      >
    </div>
  </ConfirmDialog>
</template>
