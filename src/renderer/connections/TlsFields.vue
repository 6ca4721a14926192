<script setup lang="ts">
import CheckField from '../components/CheckField.vue'
import ChoiceSelect from '../components/ChoiceSelect.vue'
import FormField from '../components/FormField.vue'
import NoticeBox from '../components/NoticeBox.vue'
import TextInput from '../components/TextInput.vue'
import { isSql, type Draft } from './draft'
import PathInput from './PathInput.vue'

const draft = defineModel<Draft>({ required: true })

const MODES: { value: Draft['useTls']; label: string }[] = [
  { value: 'offered', label: 'Whenever the server offers it' },
  { value: 'always', label: 'Always' },
  { value: 'never', label: 'Never' },
]
const HINTS: Record<Draft['useTls'], string> = {
  offered: 'Any certificate is accepted. A server that has used TLS once must go on using it.',
  always: 'A server without TLS is refused.',
  never: 'Rows travel in the clear, unless they go through an SSH tunnel.',
}
</script>

<template>
  <div v-if="isSql(draft.preset)" class="form-grid">
    <FormField label="Encrypt with TLS" class="wide" :hint="HINTS[draft.useTls]"
      ><ChoiceSelect v-model="draft.useTls" :options="MODES"
    /></FormField>
    <template v-if="draft.useTls !== 'always'">
      <CheckField
        class="wide"
        :checked="draft.options.allowPublicKeyRetrieval ?? false"
        @update:checked="draft.options.allowPublicKeyRetrieval = $event"
        >Allow public key retrieval, which MySQL 8 needs for a login without TLS</CheckField
      >
      <NoticeBox v-if="draft.options.allowPublicKeyRetrieval" class="wide" tone="warn">
        Anyone on the network path can send a key of their own and read the password.
      </NoticeBox>
    </template>
  </div>
  <p v-else class="muted">An https:// URL is encrypted, and verified against the usual authorities.</p>
  <div v-if="draft.useTls === 'always' || !isSql(draft.preset)" class="form-grid">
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
