<script setup lang="ts">
import { NInput } from 'naive-ui'
import { ref } from 'vue'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import FormField from '../components/FormField.vue'
import NoticeBox from '../components/NoticeBox.vue'
import NumberInput from '../components/NumberInput.vue'
import { engine } from '../engine-client/client'
import { unlockTask } from '../tasks/start'
import FileDialog from './FileDialog.vue'

const props = defineProps<{ name: string }>()
const show = defineModel<boolean>('show', { required: true })
const slices = ref<number | undefined>(4)
const image = ref('')
const text = ref<string>()
const showFile = ref(false)

async function plan(): Promise<void> {
  if (!(await unlockTask(props.name))) return
  text.value = await engine.exportKubernetes(props.name, { slices: slices.value!, image: image.value.trim() })
  showFile.value = true
}
</script>

<template>
  <ConfirmDialog
    v-model:show="show"
    :title="`Export ${name} for Kubernetes`"
    confirm="Stop and make the manifests"
    :action="plan"
    :disabled="!slices"
  >
    <p>
      Each pod of an Indexed Job loads one slice. One follower then carries on from the log position that is recorded
      now, so the log must outlast the load.
    </p>
    <NoticeBox tone="warn" title="This stops the task here, and creates its indices on the target." />
    <div class="form-grid">
      <FormField label="Slices" hint="One pod each."
        ><NumberInput v-model="slices" :min="1" :precision="0"
      /></FormField>
      <FormField label="Image" hint="Built from Millrace's Dockerfile."
        ><NInput v-model:value="image" placeholder="millrace, at this version"
      /></FormField>
    </div>
  </ConfirmDialog>
  <FileDialog
    v-model:show="showFile"
    :title="`Manifests for ${name}`"
    :file-name="`${name}-kubernetes.yaml`"
    :file="{ busy: false, value: text }"
  >
    <p class="muted">Secrets go by reference: create the Secret that the manifests name before you apply them.</p>
  </FileDialog>
</template>
