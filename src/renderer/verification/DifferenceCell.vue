<script setup lang="ts">
import type { Difference } from '../../engine/api'
import FieldDifferences from './FieldDifferences.vue'
import { KINDS } from './verdict'

defineProps<{ difference: Omit<Difference, 'n'>; masked?: boolean }>()
</script>

<template>
  <FieldDifferences v-if="difference.fields?.length" :fields="difference.fields" :masked="masked" />
  <p v-else-if="difference.repaired" class="muted">Was {{ difference.kind }}.</p>
  <p v-else class="muted">
    {{ difference.stale ? 'The index keeps the last good document of this row.' : KINDS[difference.kind].text }}
    <template v-if="difference.routing !== undefined"
      >Its routing is <code class="break">{{ difference.routing }}</code>.</template
    >
  </p>
  <p v-if="difference.reason" class="break">{{ difference.reason.message }}</p>
</template>
