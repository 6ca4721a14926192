<script setup lang="ts" generic="Value">
import { useId, type Component } from 'vue'

/** An option with an icon shows only that. */
defineProps<{ label: string; options: readonly { value: Value; label: string; icon?: Component }[] }>()
const model = defineModel<Value>({ required: true })
const group = useId()
</script>

<template>
  <div class="segments" role="radiogroup" :aria-label="label">
    <label v-for="option in options" :key="option.label" :title="option.icon && option.label">
      <input v-model="model" type="radio" :name="group" :value="option.value" />
      <component :is="option.icon" v-if="option.icon" :size="14" />
      <span :class="{ 'sr-only': option.icon }">{{ option.label }}</span>
    </label>
  </div>
</template>

<style scoped>
.segments {
  display: inline-flex;
  flex: none;
  gap: 2px;
  width: fit-content;
  padding: 2px;
  border: 1px solid var(--border);
  border-radius: 7px;
  background: var(--sunken);
}
label {
  position: relative;
  display: flex;
  align-items: center;
  height: 24px;
  padding: 0 10px;
  border-radius: 5px;
  color: var(--text-3);
  font-size: 12px;
  font-weight: 500;
  white-space: nowrap;
}
label:hover {
  color: var(--text);
}
label:has(:checked) {
  background: var(--surface);
  color: var(--text);
  box-shadow: 0 0 0 1px var(--border-strong);
}
label:has(:focus-visible) {
  outline: 2px solid var(--accent);
}
input {
  position: absolute;
  inset: 0;
  z-index: 1;
  width: 100%;
  height: 100%;
  margin: 0;
  opacity: 0;
  cursor: pointer;
}
</style>
