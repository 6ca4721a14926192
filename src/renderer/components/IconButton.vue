<script setup lang="ts">
import { NButton } from 'naive-ui'
import type { Component } from 'vue'

withDefaults(defineProps<{ icon: Component; label: string; size?: 'tiny' | 'small' | 'medium' }>(), { size: 'small' })
</script>

<template>
  <NButton quaternary :size="size" class="icon-button" :aria-label="label" :title="label">
    <component :is="icon" :size="size === 'tiny' ? 13 : 15" />
  </NButton>
</template>

<style scoped>
.icon-button {
  flex: none;
  width: var(--n-height);
  padding: 0;
  color: var(--text-2);
}
</style>
