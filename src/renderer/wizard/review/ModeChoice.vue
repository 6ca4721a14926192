<script setup lang="ts">
import SegmentedChoice from '../../components/SegmentedChoice.vue'
import { useWizard } from '../context'

const { task, set } = useWizard()
const MODES = [
  { value: 'both', label: 'Load, then follow' },
  { value: 'load', label: 'Load only' },
  { value: 'follow', label: 'Follow only' },
]
</script>

<template>
  <SegmentedChoice
    :model-value="task.mode ?? 'both'"
    label="Mode"
    :options="MODES"
    @update:model-value="set(['mode'], $event === 'both' ? undefined : $event)"
  />
</template>
