<script setup lang="ts">
import { X } from '@lucide/vue'
import { NModal } from 'naive-ui'
import { useId, useTemplateRef } from 'vue'
import IconButton from './IconButton.vue'

withDefaults(defineProps<{ title: string; width?: number }>(), { width: 520 })
const show = defineModel<boolean>('show', { required: true })
/** Sent by Enter in a field, and by a button with `attr-type="submit"`. */
defineEmits<{ submit: [] }>()
const titleId = useId()
const form = useTemplateRef('form')

function focusFirstField(): void {
  if (form.value?.querySelector('.content')?.contains(document.activeElement)) return
  form.value?.querySelector<HTMLElement>('.content :is(input, textarea, select)')?.focus({ preventScroll: true })
}
</script>

<template>
  <NModal v-model:show="show" :mask-closable="false" transform-origin="center" @after-enter="focusFirstField">
    <div class="dialog" role="dialog" aria-modal="true" :aria-labelledby="titleId" :style="{ width: `${width}px` }">
      <form ref="form" novalidate @submit.prevent="$emit('submit')">
        <h2 :id="titleId" class="break">{{ title }}</h2>
        <div class="content stack"><slot /></div>
        <div v-if="$slots.footer" class="row footer"><slot name="footer" /></div>
        <IconButton class="close" :icon="X" label="Close" @click="show = false" />
      </form>
    </div>
  </NModal>
</template>

<style scoped>
.dialog {
  max-width: calc(100vw - 32px);
  border: 1px solid var(--border);
  border-radius: 12px;
  background: var(--surface);
  color: var(--text);
  box-shadow: 0 20px 60px rgb(0 0 0 / 28%);
}
form {
  display: flex;
  flex-direction: column;
  max-height: calc(100vh - 48px);
}
h2 {
  padding: 16px 52px 10px 20px;
  font-size: 15px;
}
.content {
  position: relative;
  padding: 4px 20px 20px;
  overflow: auto;
}
.content > :deep(*) {
  flex-shrink: 0;
}
.footer {
  justify-content: flex-end;
  padding: 12px 20px;
  border-top: 1px solid var(--border);
}
.close {
  position: absolute;
  top: 13px;
  right: 14px;
}
</style>
