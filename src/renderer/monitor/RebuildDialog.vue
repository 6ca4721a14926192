<script setup lang="ts">
import ConfirmDialog from '../components/ConfirmDialog.vue'
import { engine } from '../engine-client/client'
import { useTasks } from '../stores/tasks'
import { unlockTask } from '../tasks/start'

const props = defineProps<{ task: string; index: string }>()
const show = defineModel<boolean>('show', { required: true })
const tasks = useTasks()

async function start(): Promise<void> {
  if (await unlockTask(props.task)) await engine.startRebuild(props.task, props.index)
  await tasks.refresh()
}
</script>

<template>
  <ConfirmDialog v-model:show="show" :title="`Rebuild ${index}?`" confirm="Start the rebuild" :action="start">
    <ol class="steps">
      <li>Millrace loads a new index with the task's present mapping, beside the one that readers use.</li>
      <li>You swap the alias once the new one has caught up. It is verified first.</li>
      <li>The old one stays current, so you can roll back until you finish the rebuild.</li>
    </ol>
    <p class="muted">Searches keep working throughout. The target needs room for a second copy.</p>
  </ConfirmDialog>
</template>

<style scoped>
.steps {
  display: grid;
  gap: 4px;
  padding-left: 18px;
}
</style>
