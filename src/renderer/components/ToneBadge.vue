<script setup lang="ts">
import type { Tone } from '../theme/tokens'

withDefaults(defineProps<{ tone?: Tone }>(), { tone: 'neutral' })
</script>

<template>
  <span class="tone-badge" :class="`tone-${tone}`"><slot /></span>
</template>

<style scoped>
.tone-badge {
  display: inline-flex;
  flex: none;
  align-items: center;
  gap: 5px;
  height: 21px;
  padding: 0 8px;
  border-radius: 11px;
  background: var(--tone-soft);
  color: var(--tone);
  font-size: 11.5px;
  font-weight: 560;
  white-space: nowrap;
}
</style>
