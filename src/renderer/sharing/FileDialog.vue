<script setup lang="ts">
import { Download } from '@lucide/vue'
import { NButton, NSkeleton } from 'naive-ui'
import { computed } from 'vue'
import type { Problem } from '../../engine/api'
import { useAttempt } from '../app/attempt'
import AppDialog from '../components/AppDialog.vue'
import CodeBlock from '../components/CodeBlock.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { saveText } from './save-text'

/** Shows a file that the engine has made, to copy or to save. */
const props = defineProps<{
  title: string
  fileName: string
  file: { busy: boolean; value?: string; problem?: Problem }
}>()
const show = defineModel<boolean>('show', { required: true })
const attempt = useAttempt()
const ready = computed(() => props.file.value !== undefined && !props.file.busy)

async function save(): Promise<boolean> {
  const saved = await saveText(props.fileName, props.file.value!)
  if (saved) show.value = false
  return saved
}
</script>

<template>
  <AppDialog v-model:show="show" :title="title" :width="680" @submit="ready && attempt(save, `Saved ${fileName}.`)">
    <slot />
    <ProblemNote v-if="file.problem" :problem="file.problem" />
    <CodeBlock v-else-if="file.value !== undefined" :text="file.value" label="the file" :max-height="360" />
    <NSkeleton v-else height="160px" :sharp="false" />
    <template #footer>
      <NButton @click="show = false">Close</NButton>
      <NButton type="primary" attr-type="submit" :disabled="!ready"
        ><template #icon><Download :size="15" /></template>Save file</NButton
      >
    </template>
  </AppDialog>
</template>
