<script setup lang="ts">
import { LoaderCircle } from '@lucide/vue'
import { NCheckbox } from 'naive-ui'
import { computed, ref, watch } from 'vue'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { plural } from '../format'
import { useTasks } from '../stores/tasks'
import { unlockTask } from '../tasks/start'
import RebuildChanges from './RebuildChanges.vue'

const props = defineProps<{ task: string; index: string; offerNewMapping?: boolean }>()
const show = defineModel<boolean>('show', { required: true })
const tasks = useTasks()

const MOST_NAMED = 5
const newMapping = ref(false)
const options = computed(() => ({ newMapping: newMapping.value }))
const preview = useRequest(() => engine.previewRebuild(props.task, props.index, undefined, options.value))
const outdated = computed(() => {
  const paths = preview.value?.outdated ?? []
  const more = paths.length > MOST_NAMED ? ` and ${plural(paths.length - MOST_NAMED, 'more field')}` : ''
  return paths.slice(0, MOST_NAMED).join(', ') + more
})

watch(show, async (shown) => {
  if (!shown) return
  preview.reset()
  newMapping.value = props.offerNewMapping
  if (await unlockTask(props.task)) await preview.run()
  else show.value = false
})

async function start(): Promise<void> {
  await engine.startRebuild(props.task, props.index, undefined, options.value)
  await tasks.refresh()
}
</script>

<template>
  <ConfirmDialog
    v-model:show="show"
    :title="`Rebuild ${index}?`"
    confirm="Start the rebuild"
    :action="start"
    :disabled="!preview.value || preview.busy"
    :width="640"
  >
    <ol class="steps">
      <li>Millrace loads a new index beside the one that readers use. The target needs room for both.</li>
      <li>You swap them once the new one is verified. Searches keep working throughout.</li>
      <li v-if="preview.value && !preview.value.rollbackLimit">
        The old one stays current, so you can roll back until you finish the rebuild.
      </li>
    </ol>
    <ProblemNote v-if="preview.problem" :problem="preview.problem" />
    <p v-else-if="!preview.value" class="row muted" role="status">
      <LoaderCircle :size="16" class="spin" />Comparing with the live index…
    </p>
    <template v-else>
      <div v-if="preview.value.renewable">
        <NCheckbox v-model:checked="newMapping" @update:checked="preview.run()">Use the new default mapping</NCheckbox>
        <p class="small muted hint">
          <template v-if="outdated">Without it, searches go on missing values in {{ outdated }}.</template>
          It changes only the fields that Millrace mapped. Check your queries against the differences first.
        </p>
      </div>
      <RebuildChanges :preview="preview.value" />
    </template>
  </ConfirmDialog>
</template>

<style scoped>
.steps {
  display: grid;
  gap: 4px;
  padding-left: 18px;
}
.hint {
  padding-left: 24px;
}
</style>
