<script setup lang="ts">
import { Gauge } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import type { Task } from '../../engine/api'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import FormField from '../components/FormField.vue'
import NumberInput from '../components/NumberInput.vue'
import { engine } from '../engine-client/client'
import { formatCount } from '../format'
import { withLimits } from '../tasks/limits'

const props = defineProps<{ task: Task }>()
const limit = computed(() => props.task.limits?.rowsPerSecond)
const show = ref(false)
const entered = ref<number>()

function open(): void {
  entered.value = limit.value
  show.value = true
}

function apply(): Promise<unknown> {
  const limits = withLimits(props.task.limits, { rowsPerSecond: entered.value || undefined })
  return engine.saveTask({ ...props.task, limits }, { replace: true })
}
</script>

<template>
  <NButton size="tiny" quaternary :type="limit ? 'primary' : 'default'" @click="open">
    <template #icon><Gauge :size="13" /></template>{{ limit ? `Limited to ${formatCount(limit)}/s` : 'Set a limit' }}
  </NButton>
  <ConfirmDialog v-model:show="show" title="Limit the rate" confirm="Apply" :action="apply" :width="400">
    <FormField label="Documents a second" hint="Takes effect at once. Leave it empty for full speed."
      ><NumberInput v-model="entered" :min="0" placeholder="No limit"
    /></FormField>
  </ConfirmDialog>
</template>
