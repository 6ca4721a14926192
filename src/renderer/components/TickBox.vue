<script setup lang="ts">
/** A checkbox without visible words, for selecting rows. */
defineProps<{ label: string; checked: boolean; mixed?: boolean }>()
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
  width: 14px;
  height: 14px;
  margin: 0;
  accent-color: var(--accent);
  cursor: pointer;
}
</style>
