<script setup lang="ts">
import { FileInput } from '@lucide/vue'
import { ref } from 'vue'
import { useRouter } from 'vue-router'
import { droppedFile } from './incoming'

const router = useRouter()
const hovering = ref(false)

window.addEventListener('dragenter', (event) => (hovering.value = event.dataTransfer?.types.includes('Files') ?? false))

function drop(event: DragEvent): void {
  hovering.value = false
  droppedFile.value = event.dataTransfer?.files[0]
  if (droppedFile.value) void router.push('/import')
}
</script>

<template>
  <div v-if="hovering" class="drop-target" @dragover.prevent @dragleave="hovering = false" @drop.prevent="drop">
    <p class="row"><FileInput :size="20" />Drop a task file to import it</p>
  </div>
</template>

<style scoped>
.drop-target {
  position: fixed;
  inset: 0;
  z-index: 9000;
  display: grid;
  place-items: center;
  background: color-mix(in srgb, var(--accent-soft) 92%, transparent);
  outline: 2px dashed var(--accent);
  outline-offset: -16px;
}
p {
  color: var(--accent);
  font-size: 17px;
  font-weight: 600;
  pointer-events: none;
}
</style>
