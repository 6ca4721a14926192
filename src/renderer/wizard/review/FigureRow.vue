<script setup lang="ts">
import type { Tone } from '../../theme/tokens'

defineProps<{ figures: { label: string; value: string; tone?: Tone }[] }>()
</script>

<template>
  <dl>
    <div v-for="{ label, value, tone } in figures" :key="label">
      <dt class="small muted">{{ label }}</dt>
      <dd class="num" :class="tone && `toned tone-${tone}`">{{ value }}</dd>
    </div>
  </dl>
</template>

<style scoped>
dl {
  display: flex;
}
dl > div {
  flex: auto;
  padding: 12px 16px;
}
dl > div + div {
  border-left: 1px solid var(--border);
}
dt::first-letter {
  text-transform: uppercase;
}
dd {
  font-size: 20px;
  font-weight: 600;
  letter-spacing: -0.015em;
}
</style>
