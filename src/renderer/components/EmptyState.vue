<script setup lang="ts">
import type { Component } from 'vue'

defineProps<{ icon: Component; title: string; text?: string }>()
</script>

<template>
  <div class="empty">
    <span class="emblem tone-neutral"><component :is="icon" :size="20" :stroke-width="1.75" /></span>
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
  width: 42px;
  margin-bottom: 10px;
}
p {
  max-width: 420px;
}
.actions {
  margin-top: 14px;
}
</style>
