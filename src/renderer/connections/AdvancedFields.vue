<script setup lang="ts">
import CheckField from '../components/CheckField.vue'
import FormField from '../components/FormField.vue'
import NumberInput from '../components/NumberInput.vue'
import TextInput from '../components/TextInput.vue'
import type { Draft } from './draft'
import type { Preset } from './presets'

defineProps<{ preset: Preset }>()
const options = defineModel<Draft['options']>({ required: true })
</script>

<template>
  <div class="form-grid">
    <FormField label="Time-out, in seconds"
      ><NumberInput v-model="options.timeoutSeconds" :min="1" placeholder="Automatic"
    /></FormField>
    <FormField v-if="preset.kind === 'mysql'" label="Replica id" hint="Must differ from every other replica's.">
      <NumberInput v-model="options.serverId" :min="1" :max="4294967295" :precision="0" placeholder="Random" />
    </FormField>
    <template v-if="preset.role === 'source' && preset.kind === 'hbase'">
      <FormField label="Seconds between scans for changes"
        ><NumberInput v-model="options.pollSeconds" :min="0.1" placeholder="2"
      /></FormField>
      <FormField label="Seconds between full comparisons" hint="These catch deletes."
        ><NumberInput v-model="options.reconcileSeconds" :min="1" placeholder="300"
      /></FormField>
    </template>
    <template v-if="preset.kind === 'elasticsearch'">
      <FormField label="Lease index"><TextInput v-model="options.leaseIndex" placeholder="millrace_runs" /></FormField>
      <FormField label="Server version" hint="For a user who may not ask the server."
        ><TextInput v-model="options.server" placeholder="Such as elasticsearch 8.8"
      /></FormField>
      <FormField label="Mapping type" hint="Elasticsearch 5 and 6 only."
        ><TextInput v-model="options.typeName"
      /></FormField>
      <CheckField v-model:checked="options.discover" class="wide"
        >Discover the other nodes and balance between them</CheckField
      >
      <CheckField v-model:checked="options.compress" class="wide">Compress requests, for a slow link</CheckField>
      <CheckField v-model:checked="options.plainIndex" class="wide"
        >Create plain indices, without an alias (rules out rebuilds)</CheckField
      >
    </template>
  </div>
</template>
