<script setup lang="ts">
import { CircleCheck, FlaskConical, LoaderCircle } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref } from 'vue'
import { useAttempt } from '../app/attempt'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { engine } from '../engine-client/client'
import { useDemo } from '../stores/demo'

/** Without `offer` the card shows only once the demo has been started. */
const props = defineProps<{ offer?: boolean }>()
const demo = useDemo()
const attempt = useAttempt()
const asking = ref(false)
const removing = ref(false)

const kind = computed(() => demo.state?.kind)
const visible = computed(() => kind.value && (props.offer || !['off', 'unavailable'].includes(kind.value)))
const installs = computed(() => (demo.state?.kind === 'off' ? demo.state.installs : []))
const title = computed(
  () =>
    ({ starting: 'Starting the demo', running: 'The demo is running' })[kind.value as string] ?? 'No servers at hand?',
)

// The card follows the start by its events, so the dialog need not wait for it.
const start = async (): Promise<void> => void attempt(() => engine.startDemo())
</script>

<template>
  <section v-if="visible && demo.state" class="card card-body stack" aria-label="Demo">
    <div class="row heading">
      <span class="emblem tone-retry"><FlaskConical :size="17" /></span>
      <div class="grow">
        <h2>{{ title }}</h2>
        <p class="muted">A real MariaDB and search server on this machine, with a made-up shop that keeps changing.</p>
      </div>
      <NButton v-if="kind === 'off'" @click="installs.length ? (asking = true) : start()">Try the demo</NButton>
      <NButton v-if="kind === 'failed'" @click="start">Try again</NButton>
      <NButton v-if="kind !== 'off' && kind !== 'unavailable'" @click="removing = true">{{
        kind === 'starting' ? 'Cancel' : 'Remove the demo'
      }}</NButton>
    </div>
    <ol v-if="kind === 'starting'" class="plain-list steps" aria-live="polite">
      <li v-for="(step, at) in demo.steps" :key="at" class="row">
        <CircleCheck v-if="at < demo.steps.length - 1" :size="14" class="toned tone-ok" />
        <LoaderCircle v-else :size="14" class="spin toned tone-accent" />{{ step }}
      </li>
    </ol>
    <ProblemNote
      v-if="'problem' in demo.state"
      :problem="demo.state.problem"
      :tone="kind === 'failed' ? 'danger' : 'neutral'"
    />
    <ConfirmDialog
      v-model:show="asking"
      title="Install what the demo needs?"
      confirm="Install and start"
      :action="start"
    >
      <ul class="installs">
        <li v-for="item in installs" :key="item">{{ item }}</li>
      </ul>
      <p class="muted">Its servers listen on this machine only. You can remove them and their data at any time.</p>
    </ConfirmDialog>
    <ConfirmDialog
      v-model:show="removing"
      title="Remove the demo?"
      confirm="Remove"
      danger
      :action="() => engine.stopDemo()"
    >
      <p>This removes the demo's task, its servers and their data. Your own tasks stay.</p>
    </ConfirmDialog>
  </section>
</template>

<style scoped>
.card-body {
  padding: 16px 18px;
}
.heading {
  gap: 14px;
}
.steps {
  margin-left: 48px;
  line-height: 1.9;
}
.installs {
  padding-left: 18px;
}
</style>
