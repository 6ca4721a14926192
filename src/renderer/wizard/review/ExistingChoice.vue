<script setup lang="ts">
import { NCheckbox } from 'naive-ui'
import { computed } from 'vue'
import SegmentedChoice from '../../components/SegmentedChoice.vue'
import { useWizard } from '../context'

const { task, set } = useWizard()

const POLICIES = [
  { value: 'refuse', label: 'Refuse', means: 'The task does not start, and nothing is touched.' },
  { value: 'keep', label: 'Keep', means: "Its documents stay. Those with a row's id are overwritten." },
  { value: 'empty', label: 'Empty', means: 'Its documents are deleted first. Its mapping stays.' },
  { value: 'recreate', label: 'Recreate', means: 'It is dropped, and created again with the proposed mapping.' },
]
const policy = computed(() => POLICIES.find(({ value }) => value === task.value.target?.existing) ?? POLICIES[0]!)
</script>

<template>
  <div class="stack existing">
    <SegmentedChoice
      :model-value="policy.value"
      label="What becomes of existing documents"
      :options="POLICIES"
      @update:model-value="set(['target', 'existing'], $event === 'refuse' ? undefined : $event)"
    />
    <p class="small" :class="['empty', 'recreate'].includes(policy.value) ? 'toned tone-danger' : 'muted'">
      {{ policy.means }}
    </p>
    <NCheckbox
      v-if="policy.value === 'keep' || task.target?.own"
      :checked="!!task.target?.own"
      @update:checked="set(['target', 'own'], $event || undefined)"
    >
      Own it: delete documents that have no row
    </NCheckbox>
  </div>
</template>

<style scoped>
.existing {
  align-items: flex-start;
  gap: 6px;
}
</style>
