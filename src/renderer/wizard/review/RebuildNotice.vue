<script setup lang="ts">
import { watch } from 'vue'
import type { IndexChange, Task } from '../../../engine/api'
import NoticeBox from '../../components/NoticeBox.vue'
import ProblemNote from '../../components/ProblemNote.vue'
import { engine } from '../../engine-client/client'
import { useRequest } from '../../engine-client/request'
import RebuildChanges from '../../monitor/RebuildChanges.vue'

const props = defineProps<{ task: Task; change: IndexChange }>()

const preview = useRequest(() => engine.previewRebuild(props.task.name, props.change.index, props.task))
watch(() => props.change, preview.run, { immediate: true })
</script>

<template>
  <NoticeBox tone="retry" :title="`${change.index} needs a new index`">
    <p>
      {{ change.needsRebuild.slice(0, 3).join(' ') }}
      <template v-if="!preview.problem">
        Saving loads one beside the live index and keeps both current. You swap them on the task's page.
      </template>
    </p>
    <RebuildChanges v-if="preview.value" class="more" :preview="preview.value" />
    <ProblemNote v-else-if="preview.problem" class="more" :problem="preview.problem" />
  </NoticeBox>
</template>

<style scoped>
.more {
  margin-top: 8px;
}
</style>
