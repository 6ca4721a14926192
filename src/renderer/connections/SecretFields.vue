<script setup lang="ts">
import { reactive } from 'vue'
import type { MissingSecret } from '../../engine/api'
import FormField from '../components/FormField.vue'
import { engine } from '../engine-client/client'
import { addressOf } from './presets'
import SecretInput from './SecretInput.vue'

const props = defineProps<{ missing: MissingSecret[] }>()

/** By label, which names the server and user, so that ends that share an account are asked for once. */
const typed = reactive<Record<string, string | undefined>>({})

function labelOf({ secret, endpoint: { spec } }: MissingSecret): string {
  if (secret === 'apiKey') return `API key for ${addressOf(spec)}`
  if (secret === 'password') return `Password for ${spec.user} at ${addressOf(spec)}`
  return `SSH ${spec.ssh?.auth === 'key' ? 'passphrase' : 'password'} for ${spec.ssh?.user} at ${spec.ssh?.host}`
}

/** An empty field stands for an account without a password, unless `skipEmpty` leaves it to be asked for later. */
async function save(skipEmpty = false): Promise<void> {
  for (const missing of props.missing) {
    const value = typed[labelOf(missing)]
    if (value || !skipEmpty) await engine.saveSecrets(missing.endpoint, { [missing.secret]: value ?? '' })
  }
}

defineExpose({ save })
</script>

<template>
  <FormField v-for="label in new Set(missing.map(labelOf))" :key="label" :label="label"
    ><SecretInput v-model="typed[label]"
  /></FormField>
</template>
