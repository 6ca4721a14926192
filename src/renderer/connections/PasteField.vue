<script setup lang="ts">
import { ClipboardPaste } from '@lucide/vue'
import { NInput } from 'naive-ui'
import { ref } from 'vue'
import FormField from '../components/FormField.vue'
import { parseConnectionUrl } from './connection-url'
import { applyPasted, type Draft } from './draft'

const draft = defineModel<Draft>({ required: true })
const text = ref('')
const error = ref<string>()
const rawPassword = ref<string>()
const example =
  draft.value.preset.role === 'source' ? 'mysql://user:password@host:3306' : 'https://user:password@host:9200'

function apply(): void {
  if (!text.value.trim()) return
  const pasted = parseConnectionUrl(text.value)
  if (!pasted) error.value = `That is not a URL that Millrace knows. Write it as ${example}`
  else if (!applyPasted(draft.value, pasted))
    error.value = `That kind of server cannot be a ${draft.value.preset.role}.`
  else {
    // The text may hold a password, so it does not stay on screen.
    text.value = ''
    rawPassword.value = pasted.rawPassword
  }
}

function paste(event: ClipboardEvent): void {
  event.preventDefault()
  error.value = undefined
  text.value = event.clipboardData?.getData('text') ?? ''
  apply()
}

function useRawPassword(): void {
  draft.value.secrets.password = rawPassword.value
  rawPassword.value = undefined
}
</script>

<template>
  <FormField label="Paste a URL to fill in the form" :error="error">
    <NInput
      v-model:value="text"
      :placeholder="example"
      :input-props="{ spellcheck: false, autocomplete: 'off' }"
      @input="error = undefined"
      @paste="paste"
      @blur="apply"
      @keydown.enter.prevent="apply"
    >
      <template #prefix><ClipboardPaste :size="14" class="muted" /></template>
    </NInput>
  </FormField>
  <p v-if="rawPassword" class="small muted">
    The % signs in the password were read as URL escapes.
    <button type="button" class="link-button" @click="useRawPassword">Take it as written</button>
  </p>
</template>
