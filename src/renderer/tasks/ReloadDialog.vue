<script setup lang="ts">
import type { TaskSummary } from '../../engine/api'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import { engine } from '../engine-client/client'
import { unlockTask } from './start'

const props = defineProps<{ summary: TaskSummary; index?: string }>()
const show = defineModel<boolean>('show', { required: true })

async function reload(): Promise<void> {
  const { name } = props.summary.task
  if (await unlockTask(name)) await engine.reloadTask(name, props.index ? [props.index] : undefined)
}
</script>

<template>
  <ConfirmDialog
    v-model:show="show"
    :title="`Reload ${index ?? summary.task.name}?`"
    confirm="Reload"
    :action="reload"
    :typed="summary.production ? summary.task.name : undefined"
  >
    <p>
      Millrace reads {{ index ? 'the tables of this index' : 'every table' }} again, rewrites the documents, and removes
      those whose rows are gone. Searches keep working meanwhile.
    </p>
    <p v-if="['paused', 'stopped'].includes(summary.status.state.kind)" class="muted">
      The reload waits until you start the task.
    </p>
  </ConfirmDialog>
</template>
