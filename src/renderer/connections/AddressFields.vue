<script setup lang="ts">
import { computed } from 'vue'
import type { SecretName } from '../../engine/api'
import FormField from '../components/FormField.vue'
import NumberInput from '../components/NumberInput.vue'
import SegmentedChoice from '../components/SegmentedChoice.vue'
import TextInput from '../components/TextInput.vue'
import { isSql, tidyAddress, usesApiKey, type Draft, type DraftErrors } from './draft'
import SecretInput from './SecretInput.vue'

defineProps<{ errors: DraftErrors; known: SecretName[] }>()
const draft = defineModel<Draft>({ required: true })

const LOGINS = [
  { value: 'password', label: 'User and password' },
  { value: 'apiKey', label: 'API key' },
] as const
const isSearch = computed(() => draft.value.preset.kind === 'elasticsearch')
const isCloud = computed(() => draft.value.preset.id === 'elastic-cloud')
const urlHint = computed(() =>
  isSearch.value && !isCloud.value ? 'For several nodes, put commas between their URLs.' : draft.value.preset.hint,
)
</script>

<template>
  <div v-if="isSql(draft.preset)" class="form-grid host-and-port">
    <FormField label="Host" :error="errors.host" :hint="draft.preset.hint">
      <TextInput v-model="draft.options.host" :placeholder="draft.preset.example" @blur="tidyAddress(draft)" />
    </FormField>
    <FormField label="Port"
      ><NumberInput
        v-model="draft.options.port"
        :min="1"
        :max="65535"
        :precision="0"
        :placeholder="`${draft.preset.port}`"
    /></FormField>
  </div>
  <FormField v-else :label="isCloud ? 'Cloud ID or URL' : 'URL'" :error="errors.urls" :hint="urlHint">
    <TextInput v-model="draft.urls" :placeholder="draft.preset.example" @blur="tidyAddress(draft)" />
  </FormField>
  <SegmentedChoice v-if="isSearch" v-model="draft.login" label="Way of logging in" :options="LOGINS" />
  <FormField v-if="usesApiKey(draft)" label="Encoded API key"
    ><SecretInput v-model="draft.secrets.apiKey" :known="known.includes('apiKey')"
  /></FormField>
  <div v-else class="form-grid">
    <FormField label="User" :error="errors.user"
      ><TextInput v-model="draft.options.user" :placeholder="isSql(draft.preset) ? '' : 'None'"
    /></FormField>
    <FormField label="Password"
      ><SecretInput v-model="draft.secrets.password" :known="known.includes('password')"
    /></FormField>
  </div>
</template>

<style scoped>
.host-and-port {
  grid-template-columns: minmax(0, 1fr) 96px;
}
</style>
