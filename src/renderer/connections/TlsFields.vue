<script setup lang="ts">
import CheckField from '../components/CheckField.vue'
import FormField from '../components/FormField.vue'
import NoticeBox from '../components/NoticeBox.vue'
import TextInput from '../components/TextInput.vue'
import { isSql, type Draft } from './draft'
import PathInput from './PathInput.vue'

const draft = defineModel<Draft>({ required: true })
</script>

<template>
  <CheckField v-if="isSql(draft.preset)" v-model:checked="draft.useTls">Encrypt with TLS</CheckField>
  <p v-else class="muted">An https:// URL is encrypted, and verified against the usual authorities.</p>
  <div v-if="draft.useTls || !isSql(draft.preset)" class="form-grid">
    <FormField label="CA file" hint="Or paste the certificate itself."
      ><PathInput v-model="draft.tls.ca" title="Choose the CA file"
    /></FormField>
    <FormField label="Pinned fingerprint" hint="SHA-256. A test offers the server's own."
      ><TextInput v-model="draft.tls.fingerprint"
    /></FormField>
    <FormField label="Client certificate"
      ><PathInput v-model="draft.tls.cert" title="Choose the client certificate"
    /></FormField>
    <FormField label="Client key"><PathInput v-model="draft.tls.key" title="Choose the client key" /></FormField>
    <CheckField
      class="wide"
      :checked="draft.tls.verify !== false"
      @update:checked="draft.tls.verify = $event ? undefined : false"
      >Verify the server's certificate</CheckField
    >
    <NoticeBox v-if="draft.tls.verify === false" class="wide" tone="warn">
      Anyone on the network path can pose as this server and read the password. Pin its fingerprint instead.
    </NoticeBox>
  </div>
</template>
