<script setup lang="ts" generic="Value">
import { ChevronDown } from '@lucide/vue'

// The platform's own select: Naive UI's has no role or name that a screen reader could announce.
defineOptions({ inheritAttrs: false })
defineProps<{ options: readonly { value: Value; label: string; disabled?: boolean }[]; size?: 'small' }>()
const model = defineModel<Value>({ required: true })
</script>

<template>
  <span class="choice-select" :class="[size, $attrs.class]">
    <select v-model="model" v-bind="{ ...$attrs, class: undefined }">
      <option v-for="(option, at) in options" :key="at" :value="option.value" :disabled="option.disabled">
        {{ option.label }}
      </option>
    </select>
    <ChevronDown :size="14" />
  </span>
</template>

<style scoped>
.choice-select {
  position: relative;
  display: inline-flex;
  align-items: center;
  min-width: 0;
}
select {
  width: 100%;
  height: 32px;
  padding: 0 28px 0 11px;
  border: 1px solid var(--border-strong);
  border-radius: 6px;
  background: var(--surface);
  color: var(--text);
  font: inherit;
  text-overflow: ellipsis;
  appearance: none;
  cursor: pointer;
}
select:hover:enabled {
  border-color: var(--accent);
}
select:disabled {
  opacity: 0.55;
  cursor: not-allowed;
}
.small select {
  height: 28px;
}
svg {
  position: absolute;
  right: 9px;
  color: var(--text-3);
  pointer-events: none;
}
</style>
