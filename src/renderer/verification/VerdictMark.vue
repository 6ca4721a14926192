<script setup lang="ts">
import { ShieldAlert, ShieldCheck, ShieldEllipsis, ShieldHalf, ShieldX } from '@lucide/vue'
import type { Component } from 'vue'
import type { Tone } from '../theme/tokens'

defineProps<{ tone: Tone; size: number }>()
const ICONS: Partial<Record<Tone, Component>> = {
  accent: ShieldHalf,
  ok: ShieldCheck,
  warn: ShieldAlert,
  danger: ShieldX,
}
</script>

<template>
  <component :is="ICONS[tone] ?? ShieldEllipsis" :size="size" class="toned" :class="`tone-${tone}`" />
</template>
