<script setup lang="ts">
import { ChevronRight } from '@lucide/vue'

defineProps<{ title: string; summary?: string }>()
const open = defineModel<boolean>('open', { default: false })
</script>

<template>
  <div class="disclosure">
    <button type="button" class="row" :aria-expanded="open" @click="open = !open">
      <ChevronRight :size="14" class="muted" />
      <span class="title">{{ title }}</span>
      <span v-if="summary" class="muted truncate">{{ summary }}</span>
    </button>
    <div v-if="open" class="stack inside"><slot /></div>
  </div>
</template>

<style scoped>
button {
  width: 100%;
  padding: 8px 0;
  border: 0;
  background: none;
  color: inherit;
  font: inherit;
  text-align: left;
  cursor: pointer;
}
.title {
  flex: none;
  font-weight: 540;
}
button:hover .title {
  color: var(--accent);
}
svg {
  transition: rotate 0.12s;
}
[aria-expanded='true'] svg {
  rotate: 90deg;
}
.inside {
  padding: 2px 0 14px 22px;
}
</style>
