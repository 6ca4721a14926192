<script setup lang="ts">
import { CircleAlert, CircleCheck, Info, RefreshCw, TriangleAlert } from '@lucide/vue'
import type { Component } from 'vue'
import type { Tone } from '../theme/tokens'

withDefaults(defineProps<{ tone?: Tone; title?: string; icon?: Component }>(), { tone: 'accent' })

const ICONS: Partial<Record<Tone, Component>> = {
  ok: CircleCheck,
  warn: TriangleAlert,
  production: TriangleAlert,
  danger: CircleAlert,
  retry: RefreshCw,
}
</script>

<template>
  <div class="notice" :class="`tone-${tone}`">
    <component :is="icon ?? ICONS[tone] ?? Info" :size="16" class="toned mark" />
    <div class="grow break">
      <p v-if="title" class="title">{{ title }}</p>
      <div class="text"><slot /></div>
    </div>
    <div v-if="$slots.actions" class="row actions"><slot name="actions" /></div>
  </div>
</template>

<style scoped>
.notice {
  display: flex;
  gap: 10px;
  padding: 10px 12px;
  border: 1px solid color-mix(in srgb, var(--tone) 22%, transparent);
  border-radius: var(--radius);
  background: var(--tone-soft);
  text-align: left;
}
.mark {
  margin-top: 2px;
}
.title {
  color: var(--text);
  font-weight: 560;
  white-space: pre-line;
}
.text {
  color: var(--text-2);
}
.actions {
  align-self: center;
}
</style>
