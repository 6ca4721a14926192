<script setup lang="ts">
import { CircleCheck, CircleX, LoaderCircle, RefreshCw, TriangleAlert } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed } from 'vue'
import type { Finding } from '../../../engine/api'
import NoticeBox from '../../components/NoticeBox.vue'
import ProblemNote from '../../components/ProblemNote.vue'
import ChoicePicker from '../../consent/ChoicePicker.vue'
import { plural } from '../../format'
import { indexNoun } from '../../mapping/vocabulary'
import { useWizard } from '../context'
import FindingGroup from './FindingGroup.vue'
import ModeChoice from './ModeChoice.vue'
import { findingsOf, rebuildsOf } from './verdict'

const { task, check, choice } = useWizard()

const of = (...levels: Finding['level'][]): Finding[] =>
  levels.flatMap((wanted) => findingsOf(check.value).filter(({ level }) => level === wanted))
const noun = computed(() => indexNoun(task.value.target?.kind))
const occupied = computed(() => check.value?.indices.filter(({ question }) => question !== undefined) ?? [])
const rebuilds = computed(() => rebuildsOf(check.value))

const verdict = computed(() => {
  const [errors, warnings] = [of('error').length, of('warning').length]
  const passed = `${plural(of('pass').length, 'check')} passed. The pre-check changes nothing.`
  if (!check.value)
    return {
      icon: LoaderCircle,
      tone: 'accent',
      title: 'Checking both servers…',
      text: 'The pre-check changes nothing.',
    }
  if (errors) return { icon: CircleX, tone: 'danger', title: `${plural(errors, 'problem')} to fix first`, text: passed }
  if (warnings)
    return { icon: TriangleAlert, tone: 'warn', title: `Ready, with ${plural(warnings, 'warning')}`, text: passed }
  return { icon: CircleCheck, tone: 'ok', title: 'Ready to start', text: passed }
})
</script>

<template>
  <div class="page-body" tabindex="0" role="group" aria-label="Pre-check">
    <ProblemNote v-if="check.problem" :problem="check.problem">
      <NButton size="small" :loading="check.busy" @click="check.run()">Try again</NButton>
    </ProblemNote>
    <div v-else class="card row verdict" :class="`tone-${verdict.tone}`">
      <span class="emblem"><component :is="verdict.icon" :size="20" :class="{ spin: !check.value }" /></span>
      <div class="grow" role="status">
        <h2>{{ verdict.title }}</h2>
        <p class="muted">{{ verdict.text }}</p>
      </div>
      <ModeChoice />
      <NButton :loading="check.busy && !!check.value" :disabled="!check.value" @click="check.run()">
        <template #icon><RefreshCw :size="14" /></template>Check again
      </NButton>
    </div>

    <NoticeBox v-if="rebuilds.length" :title="`${plural(rebuilds.length, ...noun)} cannot take this change in place`">
      The review offers to rebuild {{ rebuilds.length > 1 ? 'them' : 'it' }} without downtime.
    </NoticeBox>
    <section v-if="occupied.length" class="card card-body row occupied" aria-label="Existing documents">
      <div class="grow">
        <h2>{{ plural(occupied.length, ...noun) }} already {{ occupied.length > 1 ? 'exist' : 'exists' }}</h2>
        <p class="muted truncate mono">
          {{
            occupied
              .slice(0, 20)
              .map(({ name }) => name)
              .join(', ')
          }}
        </p>
      </div>
      <ChoicePicker v-model="choice" class="policy" />
    </section>

    <FindingGroup title="To fix" :findings="of('error')" />
    <FindingGroup title="To know" :findings="of('warning', 'info')" />
    <FindingGroup title="Passed" :findings="of('pass', 'skipped')" />
  </div>
</template>

<style scoped>
.page-body {
  gap: 12px;
  padding-top: 0;
  outline-offset: -2px;
}
.verdict {
  gap: 14px;
  padding: 16px;
}
.verdict h2 {
  font-size: 15px;
}
.emblem {
  display: grid;
  place-items: center;
  width: 40px;
  height: 40px;
  border-radius: 50%;
  background: var(--tone-soft);
  color: var(--tone);
}
.occupied {
  align-items: flex-start;
  gap: 24px;
}
.policy {
  width: 431px;
}
</style>
