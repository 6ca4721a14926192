<script setup lang="ts">
import { computed, watch } from 'vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { plural } from '../format'
import FileDialog from './FileDialog.vue'

const props = defineProps<{ names: string[] }>()
const show = defineModel<boolean>('show', { required: true })
const only = computed(() => (props.names.length === 1 ? props.names[0] : undefined))
const file = useRequest(() => engine.exportTasks(props.names))

watch(show, (shown) => shown && (file.reset(), file.run()))
</script>

<template>
  <FileDialog
    v-model:show="show"
    :title="`Export ${only ?? plural(names.length, 'task')}`"
    :file-name="`${only ?? 'tasks'}.yaml`"
    :file="file"
  >
    <p class="muted">
      The file holds no secrets or local paths. A teammate can import it, or run it with <code>millrace run</code>.
    </p>
  </FileDialog>
</template>
