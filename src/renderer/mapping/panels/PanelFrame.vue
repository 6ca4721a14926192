<script setup lang="ts">
import { X } from '@lucide/vue'
import { onBeforeUnmount, onMounted, useTemplateRef } from 'vue'
import IconButton from '../../components/IconButton.vue'
import { useMapping } from '../context'

defineProps<{ title: string; subtitle?: string }>()
const { opened } = useMapping()
const panel = useTemplateRef('panel')
const opener = document.activeElement as HTMLElement | null

// The focus follows a button into the panel and back, but stays in a name that is being edited on the canvas.
onMounted(() => {
  const typing = opener instanceof HTMLInputElement
  if (!typing && !panel.value?.contains(document.activeElement)) panel.value?.focus({ preventScroll: true })
})
onBeforeUnmount(() => panel.value?.contains(document.activeElement) && opener?.focus({ preventScroll: true }))

function escape(event: KeyboardEvent): void {
  if (!event.defaultPrevented) opened.value = undefined
}
</script>

<template>
  <section ref="panel" class="panel" tabindex="-1" :aria-label="title" @keydown.esc="escape">
    <div class="row head">
      <h3 class="truncate">{{ title }}</h3>
      <span class="muted small truncate grow">{{ subtitle }}</span>
      <slot name="actions" />
      <IconButton :icon="X" label="Close the panel" @click="opened = undefined" />
    </div>
    <div class="stack body"><slot /></div>
  </section>
</template>

<style scoped>
.panel {
  z-index: 3;
  display: flex;
  flex: none;
  flex-direction: column;
  max-height: 52%;
  border-top: 1px solid var(--border-strong);
  outline: none;
  background: var(--surface);
  box-shadow: 0 -6px 16px -10px rgb(0 0 0 / 25%);
}
.head {
  flex: none;
  height: 40px;
  padding: 0 8px 0 16px;
}
.body {
  gap: 10px;
  padding: 2px 16px 14px;
  overflow: auto;
}
.body > :deep(*) {
  flex-shrink: 0;
}
</style>
