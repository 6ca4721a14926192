<script setup lang="ts">
import { computed } from 'vue'
import type { Choice } from '../../engine/api'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import { CHOICES, destroys } from './choices'

const choice = defineModel<Choice | undefined>()
const OPTIONS = [
  { value: 'none', label: 'Leave it' },
  ...Object.entries(CHOICES).map(([value, { label }]) => ({ value, label })),
]
const picked = computed({
  get: () => choice.value ?? 'none',
  set: (value: string) => (choice.value = value === 'none' ? undefined : (value as Choice)),
})
</script>

<template>
  <div class="stack choice">
    <SegmentedChoice v-model="picked" label="What becomes of existing documents" :options="OPTIONS" />
    <p class="small" :class="destroys(choice) ? 'toned tone-danger' : 'muted'">
      {{ choice ? CHOICES[choice].means : 'Nothing is deleted, and nothing new is allowed.' }}
    </p>
  </div>
</template>

<style scoped>
.choice {
  align-items: flex-start;
  gap: 6px;
}
</style>
