<script lang="ts">
import type { Component } from 'vue'

export interface MenuItem {
  label: string
  icon?: Component
  danger?: boolean
  disabled?: boolean
  /** Draws a rule above it. */
  divided?: boolean
  run(): unknown
}
</script>

<script setup lang="ts">
import { ChevronDown, Ellipsis } from '@lucide/vue'
import { NButton, NPopover } from 'naive-ui'
import { ref, useTemplateRef, watch } from 'vue'
import IconButton from './IconButton.vue'

/** With `text` the trigger is a button that shows the label; without, an ellipsis. */
withDefaults(
  defineProps<{ items: MenuItem[]; label: string; text?: boolean; quaternary?: boolean; size?: 'small' | 'medium' }>(),
  {
    size: 'small',
  },
)

const open = ref(false)
const anchor = useTemplateRef('anchor')
const menu = useTemplateRef('menu')
const choices = (): HTMLElement[] => [...(menu.value?.querySelectorAll<HTMLElement>('button:enabled') ?? [])]

watch(menu, () => choices()[0]?.focus({ preventScroll: true }), { flush: 'post' })

function step(by: number): void {
  const all = choices()
  all.at((all.indexOf(document.activeElement as HTMLElement) + by) % all.length)?.focus()
}

function close(chosen?: MenuItem): void {
  open.value = false
  anchor.value?.querySelector('button')?.focus()
  chosen?.run()
}
</script>

<template>
  <NPopover
    v-model:show="open"
    trigger="click"
    placement="bottom-end"
    :show-arrow="false"
    :animated="false"
    style="padding: 4px"
  >
    <template #trigger>
      <span ref="anchor" class="anchor">
        <NButton
          v-if="text"
          :quaternary="quaternary"
          :size="size"
          icon-placement="right"
          aria-haspopup="menu"
          :aria-expanded="open"
        >
          {{ label }}<template #icon><ChevronDown :size="14" /></template>
        </NButton>
        <IconButton v-else :icon="Ellipsis" :label="label" :size="size" aria-haspopup="menu" :aria-expanded="open" />
      </span>
    </template>
    <div
      ref="menu"
      role="menu"
      :aria-label="label"
      @keydown.down.prevent="step(1)"
      @keydown.up.prevent="step(-1)"
      @keydown.esc.stop="close()"
      @keydown.tab="close()"
    >
      <template v-for="item in items" :key="item.label">
        <hr v-if="item.divided" />
        <button
          type="button"
          role="menuitem"
          tabindex="-1"
          class="row"
          :class="{ danger: item.danger }"
          :disabled="item.disabled"
          @click="close(item)"
        >
          <component :is="item.icon" v-if="item.icon" :size="14" />{{ item.label }}
        </button>
      </template>
    </div>
  </NPopover>
</template>

<style scoped>
.anchor {
  display: inline-flex;
}
[role='menuitem'] {
  width: 100%;
  min-width: 180px;
  padding: 5px 12px 5px 9px;
  border: 0;
  border-radius: 4px;
  background: none;
  color: var(--text);
  font: inherit;
  text-align: left;
  cursor: pointer;
}
[role='menuitem'] svg {
  color: var(--text-3);
}
[role='menuitem']:is(:hover:enabled, :focus-visible) {
  background: var(--accent-soft);
  outline-offset: -2px;
}
[role='menuitem']:disabled {
  opacity: 0.45;
  cursor: default;
}
.danger,
[role='menuitem'].danger svg {
  color: var(--danger);
}
hr {
  margin: 4px -4px;
  border: 0;
  border-top: 1px solid var(--border);
}
</style>
