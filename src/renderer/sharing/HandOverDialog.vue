<script setup lang="ts">
import { computed, ref } from 'vue'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import NoticeBox from '../components/NoticeBox.vue'
import { engine } from '../engine-client/client'
import FileDialog from './FileDialog.vue'
import { fileNameOf } from './save-text'

const props = defineProps<{ name: string }>()
const show = defineModel<boolean>('show', { required: true })
const text = ref<string>()
const showFile = ref(false)
const fileName = computed(() => fileNameOf(`${props.name}-handover.yaml`))

async function handOver(): Promise<void> {
  text.value = await engine.handOver(props.name)
  showFile.value = true
}
</script>

<template>
  <ConfirmDialog v-model:show="show" :title="`Hand over ${name}?`" confirm="Stop and export" :action="handOver">
    <p>
      The task stops here, and you get a file with its checkpoint. A server or a teammate continues from there, without
      a reload.
    </p>
    <p class="muted">Changes wait in the source's log meanwhile, so start it again before the log expires.</p>
  </ConfirmDialog>
  <FileDialog
    v-model:show="showFile"
    :title="`Hand-over of ${name}`"
    :file-name="fileName"
    :file="{ busy: false, value: text }"
  >
    <NoticeBox tone="ok" title="The task has stopped here.">
      On the server, set any variables that the file names, then run <code>millrace run {{ fileName }}</code
      >.
    </NoticeBox>
  </FileDialog>
</template>
