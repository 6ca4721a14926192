<script setup lang="ts">
import CopyButton from './CopyButton.vue'

withDefaults(defineProps<{ text: string; label: string; maxHeight?: number }>(), { maxHeight: 320 })
</script>

<template>
  <div class="code-block">
    <pre tabindex="0" role="group" :aria-label="label" :style="{ maxHeight: `${maxHeight}px` }">{{ text }}</pre>
    <CopyButton class="copy" :text="text" :label="`Copy ${label}`" />
  </div>
</template>

<style scoped>
.code-block {
  position: relative;
  min-width: 0;
}
pre {
  padding: 8px 44px 8px 12px;
  overflow: auto;
  border: 1px solid var(--border);
  border-radius: 6px;
  background: var(--sunken);
  color: var(--text);
  line-height: 1.6;
  white-space: pre-wrap;
  overflow-wrap: anywhere;
}
.copy {
  position: absolute;
  top: 4px;
  right: 8px;
}
</style>
