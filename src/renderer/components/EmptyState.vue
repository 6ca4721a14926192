<script setup lang="ts">
import type { Component } from 'vue'

defineProps<{ icon: Component; title: string; text?: string }>()
</script>

<template>
  <div class="empty">
    <span class="emblem"><component :is="icon" :size="20" :stroke-width="1.75" /></span>
    <strong>{{ title }}</strong>
    <p v-if="text" class="muted">{{ text }}</p>
    <div v-if="$slots.default" class="row actions"><slot /></div>
  </div>
</template>

<style scoped>
.empty {
  display: flex;
  flex-direction: column;
  align-items: center;
  gap: 2px;
  padding: 40px 24px;
  text-align: center;
}
.emblem {
  display: grid;
  place-items: center;
  width: 42px;
  height: 42px;
  margin-bottom: 10px;
  border: 1px solid var(--border);
  border-radius: 12px;
  background: var(--sunken);
  color: var(--text-3);
}
p {
  max-width: 420px;
}
.actions {
  margin-top: 14px;
}
</style>
