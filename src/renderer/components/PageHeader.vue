<script setup lang="ts">
import { ChevronRight } from '@lucide/vue'
import { watchEffect } from 'vue'
import { RouterLink, type RouteLocationRaw } from 'vue-router'

const props = defineProps<{ title: string; subtitle?: string; back?: { to: RouteLocationRaw; label: string } }>()
watchEffect(() => (document.title = `${props.title} – Millrace`))
</script>

<template>
  <header class="page-header">
    <div class="grow">
      <div class="row">
        <template v-if="back">
          <RouterLink class="back" :to="back.to">{{ back.label }}</RouterLink>
          <ChevronRight :size="15" class="muted" />
        </template>
        <h1 class="truncate">{{ title }}</h1>
        <slot name="badge" />
      </div>
      <slot name="subtitle"
        ><p v-if="subtitle" class="muted">{{ subtitle }}</p></slot
      >
    </div>
    <div class="row"><slot /></div>
  </header>
</template>

<style scoped>
.page-header {
  display: flex;
  align-items: center;
  gap: 16px;
  padding: 20px var(--gutter) 14px;
}
.back {
  color: var(--text-3);
  font-size: 19px;
  letter-spacing: -0.015em;
  text-decoration: none;
  white-space: nowrap;
}
.back:hover {
  color: var(--text);
}
h1 {
  margin-right: 2px;
}
</style>
