<script setup lang="ts">
import { KeyRound } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, nextTick, onBeforeUnmount, ref, useTemplateRef, watch } from 'vue'
import type { Connection, Hop, SavedConnection, SecretName } from '../../engine/api'
import CheckField from '../components/CheckField.vue'
import ChoiceSelect from '../components/ChoiceSelect.vue'
import DisclosureSection from '../components/DisclosureSection.vue'
import FormField from '../components/FormField.vue'
import ProblemNote from '../components/ProblemNote.vue'
import TextInput from '../components/TextInput.vue'
import { engine } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { plural } from '../format'
import { useApp } from '../stores/app'
import { useConnections } from '../stores/connections'
import AddressFields from './AddressFields.vue'
import AdvancedFields from './AdvancedFields.vue'
import ChangefeedFields from './ChangefeedFields.vue'
import * as drafts from './draft'
import PasteField from './PasteField.vue'
import { isEncrypted, isSameAccount, isUnverified, PRESETS, type Role } from './presets'
import SaveQuestion from './SaveQuestion.vue'
import SshFields from './SshFields.vue'
import TestChecklist from './TestChecklist.vue'
import TlsFields from './TlsFields.vue'

/** Put it in a form that calls `save` on submit. Typed secrets live only as long as this component. */
const props = defineProps<{ role: Role; connection?: Connection & Partial<SavedConnection>; copyOf?: string }>()
const emit = defineEmits<{ saved: [connection: SavedConnection] }>()

const app = useApp()
const connections = useConnections()
const { connection } = props
const draft = ref(connection ? drafts.draftOf(connection, connection.known) : drafts.newDraft(props.role))
const presets = PRESETS.filter(({ role }) => role === props.role).map((value) => ({ value, label: value.label }))
const endpoint = computed(() => drafts.endpointOf(draft.value))
const known = computed((): SecretName[] =>
  connection && isSameAccount(connection.spec, endpoint.value.spec) ? (connection.known ?? []) : [],
)

const tried = ref(false)
const errors = computed(() => (tried.value ? drafts.errorsOf(draft.value) : {}))
const sshOpen = ref(false)
const feedOpen = ref(true)
const outcome = useTemplateRef('outcome')
const question = useTemplateRef('question')

const tlsSummary = computed(() => {
  const { spec } = endpoint.value
  if (!isEncrypted(spec)) return 'host' in spec && spec.tls === undefined ? 'When offered' : 'Off'
  return isUnverified(spec) ? 'On, not verified' : draft.value.tls.fingerprint ? 'On, pinned' : 'On, verified'
})

const testing = useRequest(() =>
  engine.testConnection(endpoint.value, drafts.secretsOf(draft.value), draft.value.id || props.copyOf),
)
const saving = useRequest(async () => {
  const saved = await question.value?.save(
    drafts.connectionOf(draft.value),
    drafts.secretsOf(draft.value),
    props.copyOf,
  )
  if (!saved) return
  // The form stays on the screen while its dialog fades, and a second click must not add a second connection.
  draft.value.id = saved.id
  await connections.refresh()
  emit('saved', saved)
})

// A result says nothing about values that were typed after it.
const tested = (): string => JSON.stringify([endpoint.value, drafts.secretsOf(draft.value)])
watch(tested, () => [testing, saving].forEach((request) => request.reset()), { flush: 'sync' })

async function submit(request: typeof testing | typeof saving): Promise<void> {
  drafts.tidyAddress(draft.value)
  tried.value = true
  if (Object.keys(errors.value).some((key) => key.startsWith('ssh'))) sshOpen.value = true
  if (Object.keys(errors.value).length > 0 || request.busy) return
  await request.run()
  await nextTick()
  outcome.value?.scrollIntoView({ block: 'nearest', behavior: 'smooth' })
}

function trust(hop: Hop): void {
  drafts.trustFingerprint(draft.value, hop)
  void submit(testing)
}

onBeforeUnmount(() => (draft.value.secrets = {}))
defineExpose({ save: () => submit(saving) })
</script>

<template>
  <div class="stack">
    <PasteField v-model="draft" />
    <hr />
    <div class="form-grid">
      <FormField label="Type"
        ><ChoiceSelect
          :model-value="draft.preset"
          :options="presets"
          @update:model-value="drafts.choosePreset(draft, $event)"
      /></FormField>
      <FormField label="Name"><TextInput v-model="draft.name" placeholder="Optional" /></FormField>
    </div>
    <AddressFields v-model="draft" :errors="errors" :known="known" />
    <p v-if="app.info" class="row small muted">
      <KeyRound :size="13" />
      {{
        app.info.keychain
          ? 'Secrets go to the system keychain, never to a file.'
          : 'No keychain here: after a restart, Millrace asks for secrets again.'
      }}
    </p>
    <CheckField v-model:checked="draft.production"
      >Production: mark it in colour, and confirm risky actions by name</CheckField
    >

    <div class="divided sections">
      <DisclosureSection v-if="draft.preset.kind === 'tidb'" v-model:open="feedOpen" title="Changefeed"
        ><ChangefeedFields v-model="draft.changefeed"
      /></DisclosureSection>
      <DisclosureSection title="TLS" :summary="tlsSummary"><TlsFields v-model="draft" /></DisclosureSection>
      <DisclosureSection
        v-model:open="sshOpen"
        title="SSH tunnel"
        :summary="draft.useSsh ? (draft.ssh.host ?? 'On') : 'Off'"
        ><SshFields v-model="draft" :errors="errors" :known="known"
      /></DisclosureSection>
      <DisclosureSection title="Advanced"
        ><AdvancedFields v-model="draft.options" :preset="draft.preset"
      /></DisclosureSection>
    </div>

    <div v-if="testing.value || testing.problem || saving.problem" ref="outcome" class="stack outcome">
      <TestChecklist v-if="testing.value" :test="testing.value" @trust="trust" />
      <ProblemNote v-if="saving.problem ?? testing.problem" :problem="(saving.problem ?? testing.problem)!" />
    </div>
    <div class="row form-actions">
      <NButton :loading="testing.busy" @click="submit(testing)">Test</NButton>
      <span class="grow small muted"
        ><template v-if="connection?.usedBy?.length"
          >Changes reach the {{ plural(connection.usedBy.length, 'task') }} using it.</template
        ></span
      >
      <slot />
      <NButton type="primary" attr-type="submit" :loading="saving.busy">Save</NButton>
    </div>
    <SaveQuestion ref="question" />
  </div>
</template>

<style scoped>
hr {
  width: 100%;
  margin: 2px 0;
  border: 0;
  border-top: 1px solid var(--border);
}
.sections {
  border-block: 1px solid var(--border);
}
.outcome {
  scroll-margin-bottom: 80px;
}
</style>
