<script setup lang="ts">
defineProps<{ tokens: readonly string[]; label: string }>()
</script>

<template>
  <ul class="plain-list row wrap" :aria-label="label">
    <li v-for="(token, at) in tokens" :key="at" class="mono break">{{ token }}</li>
  </ul>
</template>

<style scoped>
ul {
  gap: 4px;
}
li {
  padding: 0 6px;
  border-radius: 4px;
  background: var(--accent-soft);
  color: var(--accent);
  font-size: 11.5px;
}
</style>
