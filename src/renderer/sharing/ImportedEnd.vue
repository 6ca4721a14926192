<script setup lang="ts">
import { computed } from 'vue'
import type { ImportedTask } from '../../engine/api'
import ChoiceSelect from '../components/ChoiceSelect.vue'
import FormField from '../components/FormField.vue'
import TextInput from '../components/TextInput.vue'
import PathInput from '../connections/PathInput.vue'
import { addressOf, isUnverified, presetOf } from '../connections/presets'
import { useConnections } from '../stores/connections'
import { blanksOf, type EndChoice } from './adjustments'

const props = defineProps<{ match: ImportedTask['matches'][number] }>()
const choice = defineModel<EndChoice>({ required: true })
const connections = useConnections()
const endpoint = computed(() => props.match.endpoint)

const options = computed(() => [
  { value: undefined, label: `As in the file: ${addressOf(endpoint.value.spec)}` },
  ...connections
    .ofRole(endpoint.value.role)
    .filter(({ spec }) => spec.kind === endpoint.value.spec.kind)
    .map(({ id, name, production }) => ({ value: id, label: production ? `${name} (production)` : name })),
])
const hint = computed(() => {
  const { spec } = endpoint.value
  if (choice.value.connection) {
    return choice.value.connection === props.match.connection
      ? 'Your own connection to the same server.'
      : `In place of ${addressOf(spec)}.`
  }
  const traits = [
    spec.user && `as ${spec.user}`,
    spec.ssh && `through ${spec.ssh.host}`,
    isUnverified(spec) && 'certificate not verified',
    spec.tls === false && 'TLS off',
    'host' in spec && spec.allowPublicKeyRetrieval && 'public key retrieval allowed',
  ]
  return [presetOf(endpoint.value).label, ...traits].filter(Boolean).join(', ')
})
</script>

<template>
  <div class="stack">
    <FormField :label="endpoint.role === 'target' ? 'Target' : `Source ${match.name}`" :hint="hint"
      ><ChoiceSelect v-model="choice.connection" :options="options"
    /></FormField>
    <FormField
      v-for="blank in choice.connection ? [] : blanksOf(endpoint.spec)"
      :key="blank.key"
      :label="blank.label"
      :hint="`The file leaves this to you: ${blank.written}`"
    >
      <PathInput v-if="blank.isFile" v-model="choice.values[blank.key]" :title="blank.label" />
      <TextInput v-else v-model="choice.values[blank.key]" />
    </FormField>
  </div>
</template>
