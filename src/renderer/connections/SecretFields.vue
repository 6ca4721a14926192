<script setup lang="ts">
import { reactive } from 'vue'
import type { MissingSecret } from '../../engine/api'
import FormField from '../components/FormField.vue'
import { engine } from '../engine-client/client'
import { useConnections } from '../stores/connections'
import { secretLabel } from './ask-secrets'
import SecretInput from './SecretInput.vue'

const props = defineProps<{ missing: MissingSecret[] }>()

const connections = useConnections()

/** By label, so that ends that share a secret are asked for it once. */
const typed = reactive<Record<string, string | undefined>>({})

/** Two connections to one account have a secret each, and only their names tell them apart. */
function labelOf({ secret, endpoint: { spec } }: MissingSecret): string {
  const label = secretLabel(spec, secret)
  const twin = props.missing.some(
    ({ secret, endpoint }) =>
      endpoint.spec.connection !== spec.connection && secretLabel(endpoint.spec, secret) === label,
  )
  const name = twin && connections.withId(spec.connection)?.name
  return name ? `${label} (${name})` : label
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
