<script setup lang="ts">
import { computed } from 'vue'
import type { Tone } from '../theme/tokens'

const props = withDefaults(defineProps<{ value: number; label: string; tone?: Tone }>(), { tone: 'accent' })
const percent = computed(() => Math.min(100, Math.max(0, props.value * 100 || 0)))
</script>

<template>
  <div
    class="track"
    :class="`tone-${tone}`"
    role="progressbar"
    :aria-label="label"
    :aria-valuenow="Math.floor(percent)"
  >
    <div :style="{ scale: `${percent}% 1` }" />
  </div>
</template>

<style scoped>
.track {
  height: 5px;
  overflow: hidden;
  border-radius: 3px;
  background: var(--border);
}
.track > div {
  height: 100%;
  background: var(--tone);
  transform-origin: left;
}
.tone-ok > div {
  opacity: 0.7;
}
.tone-neutral > div {
  background: var(--border-strong);
}
</style>
