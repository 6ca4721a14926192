<script setup lang="ts">
import { computed, ref, shallowRef } from 'vue'
import type { Connection, ConnectionChange, SavedConnection, SecretName, Secrets } from '../../engine/api'
import CheckField from '../components/CheckField.vue'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import FormField from '../components/FormField.vue'
import { engine } from '../engine-client/client'
import { plural } from '../format'
import { useConnections } from '../stores/connections'
import { secretLabel } from './ask-secrets'
import ConnectionUsers from './ConnectionUsers.vue'
import { addressOf, type Spec } from './presets'
import SecretInput from './SecretInput.vue'

interface Question extends ConnectionChange {
  connection: Connection
  before?: SavedConnection
}

const connections = useConnections()
const question = shallowRef<Question>()
const open = ref(false)
const typed = ref<Secrets>({})
const none = ref(false)
let answer: ((agreed: boolean) => void) | undefined

const moving = computed(() => {
  const { tasks = [], drafts = [] } = question.value ?? {}
  const counts = [tasks.length && plural(tasks.length, 'task'), drafts.length && plural(drafts.length, 'draft')]
  return counts.filter(Boolean).join(' and ')
})
const complete = computed(() => none.value || question.value?.missing.every((name) => typed.value[name]))

function placeOf(spec: Spec): string {
  const feed = spec.kind === 'tidb' ? (spec.changefeed?.topic ?? spec.changefeed?.directory) : undefined
  const tunnel = spec.ssh && `, through ${spec.ssh.user} at ${spec.ssh.host}:${spec.ssh.port ?? 22}`
  return `${spec.user ? `${spec.user} at ` : ''}${addressOf(spec)}${tunnel ?? ''}${feed ? `, changefeed ${feed}` : ''}`
}

function close(agreed: boolean): void {
  answer?.(agreed)
  answer = undefined
  open.value = false
}

/** Saves the connection, after asking for whatever the engine needs first. Gives nothing if the user cancels. */
async function save(connection: Connection, secrets: Secrets, copyOf?: string): Promise<SavedConnection | undefined> {
  const change = await engine.previewConnection(connection, secrets, copyOf)
  const { tasks, drafts, missing } = change
  question.value = { ...change, connection, before: connections.withId(connection.id) }
  none.value = false
  open.value = tasks.length + drafts.length + missing.length > 0
  const agreed = !open.value || (await new Promise<boolean>((resolve) => (answer = resolve)))
  const entered = Object.fromEntries(missing.map((name: SecretName) => [name, typed.value[name] ?? '']))
  typed.value = {}
  if (!agreed) return undefined
  const move = { tasks, drafts: drafts.map(({ id }) => id) }
  return engine.saveConnection(connection, { ...secrets, ...entered }, { copyOf, move })
}

defineExpose({ save })
</script>

<template>
  <ConfirmDialog
    :show="open"
    :title="moving ? `Move ${moving}?` : 'Log in again'"
    :confirm="moving ? 'Move and save' : 'Save'"
    :danger="!!moving"
    :disabled="!complete"
    :typed="moving && question?.before?.production ? question.before.name : undefined"
    :action="async () => close(true)"
    @update:show="close(false)"
  >
    <template v-if="question">
      <template v-if="moving">
        <dl v-if="question.before" class="places">
          <dt class="muted">From</dt>
          <dd class="break">{{ placeOf(question.before.spec) }}</dd>
          <dt class="muted">To</dt>
          <dd class="break">
            <strong>{{ placeOf(question.connection.spec) }}</strong>
          </dd>
        </dl>
        <ConnectionUsers :tasks="question.tasks" :drafts="question.drafts" />
        <p class="muted">
          A running task connects there at once. To leave these where they are, cancel and make a new connection.
        </p>
      </template>
      <p v-else class="muted">
        A saved secret is sent only to the server, user, tunnel and certificate that it was entered for.
      </p>
      <FormField v-for="name in question.missing" :key="name" :label="secretLabel(question.connection.spec, name)"
        ><SecretInput v-model="typed[name]"
      /></FormField>
      <CheckField v-if="question.missing.length" v-model:checked="none">This login needs none</CheckField>
    </template>
  </ConfirmDialog>
</template>

<style scoped>
.places {
  display: grid;
  grid-template-columns: auto minmax(0, 1fr);
  gap: 4px 12px;
  margin: 0;
}
dd {
  margin: 0;
}
</style>
