<script setup lang="ts">
import type { SecretName } from '../../engine/api'
import CheckField from '../components/CheckField.vue'
import ChoiceSelect from '../components/ChoiceSelect.vue'
import FormField from '../components/FormField.vue'
import NumberInput from '../components/NumberInput.vue'
import TextInput from '../components/TextInput.vue'
import type { Draft, DraftErrors } from './draft'
import PathInput from './PathInput.vue'
import SecretInput from './SecretInput.vue'

defineProps<{ errors: DraftErrors; known: SecretName[] }>()
const draft = defineModel<Draft>({ required: true })

const WAYS = [
  { value: 'agent', label: 'SSH agent' },
  { value: 'key', label: 'Private key' },
  { value: 'password', label: 'Password' },
]
</script>

<template>
  <CheckField v-model:checked="draft.useSsh">Connect through an SSH server</CheckField>
  <div v-if="draft.useSsh" class="form-grid">
    <FormField label="SSH host" :error="errors.sshHost"
      ><TextInput v-model="draft.ssh.host" placeholder="bastion.example.com"
    /></FormField>
    <FormField label="SSH port"
      ><NumberInput v-model="draft.ssh.port" :min="1" :max="65535" :precision="0" placeholder="22"
    /></FormField>
    <FormField label="SSH user" :error="errors.sshUser"><TextInput v-model="draft.ssh.user" /></FormField>
    <FormField label="Log in with"><ChoiceSelect v-model="draft.ssh.auth" :options="WAYS" /></FormField>
    <FormField v-if="draft.ssh.auth === 'key'" label="Key file" :error="errors.sshKey"
      ><PathInput v-model="draft.ssh.keyFile" title="Choose the private key"
    /></FormField>
    <FormField v-if="draft.ssh.auth !== 'agent'" :label="draft.ssh.auth === 'key' ? 'Passphrase' : 'SSH password'">
      <SecretInput v-model="draft.secrets.sshPassword" :known="known.includes('sshPassword')" />
    </FormField>
    <FormField class="wide" label="Host key" hint="Test the connection to see the server's key and confirm it."
      ><TextInput v-model="draft.ssh.hostKey" placeholder="SHA256:…"
    /></FormField>
  </div>
</template>
