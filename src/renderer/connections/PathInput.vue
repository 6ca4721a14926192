<script setup lang="ts">
import { FolderOpen } from '@lucide/vue'
import IconButton from '../components/IconButton.vue'
import TextInput from '../components/TextInput.vue'

const props = defineProps<{ title: string }>()
const path = defineModel<string | undefined>({ required: true })
// A browser cannot know a path, and the engine may be on another machine.
const shell = window.millrace

async function browse(): Promise<void> {
  path.value = (await shell?.pickFile(props.title)) ?? path.value
}

/** A one-line field would drop the line breaks that PEM needs. */
function keepPem(event: ClipboardEvent): void {
  const text = event.clipboardData?.getData('text') ?? ''
  if (!text.trimStart().startsWith('-----BEGIN CERTIFICATE')) return
  event.preventDefault()
  path.value = text
}
</script>

<template>
  <div class="row path">
    <TextInput v-model="path" :placeholder="shell ? '' : 'A path on the engine’s machine'" @paste="keepPem" />
    <IconButton v-if="shell" :icon="FolderOpen" label="Browse" size="medium" @click="browse" />
  </div>
</template>

<style scoped>
.path {
  gap: 4px;
}
</style>
