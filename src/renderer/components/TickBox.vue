<script setup lang="ts">
/** A checkbox without visible words. It needs `label` unless it stands in one. */
defineProps<{ label?: string; checked: boolean; mixed?: boolean }>()
defineEmits<{ toggle: [checked: boolean] }>()
</script>

<template>
  <input
    type="checkbox"
    :aria-label="label"
    :checked="checked"
    :indeterminate="mixed"
    @change="$emit('toggle', !checked)"
  />
</template>

<style scoped>
input {
  display: block;
  width: 16px;
  height: 16px;
  margin: 0;
  border: 1px solid var(--text-3);
  border-radius: 4px;
  background: var(--surface);
  appearance: none;
  cursor: pointer;
}
input:hover {
  border-color: var(--accent);
}
input:is(:checked, :indeterminate) {
  border-color: var(--accent);
  background: var(--accent);
}
input:is(:checked, :indeterminate)::after {
  display: block;
  height: 100%;
  background: var(--on-accent);
  clip-path: polygon(16% 52%, 27% 41%, 42% 56%, 73% 25%, 84% 36%, 42% 78%);
  content: '';
}
input:indeterminate::after {
  clip-path: inset(43% 22%);
}
</style>
