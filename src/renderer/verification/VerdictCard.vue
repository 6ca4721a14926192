<script setup lang="ts">
import { NButton } from 'naive-ui'
import { computed } from 'vue'
import type { ReportFormat, Verification } from '../../engine/api'
import { useAttempt } from '../app/attempt'
import ActionMenu, { type MenuItem } from '../components/ActionMenu.vue'
import NoticeBox from '../components/NoticeBox.vue'
import ProblemNote from '../components/ProblemNote.vue'
import ProgressBar from '../components/ProgressBar.vue'
import { engine } from '../engine-client/client'
import { formatCount, formatLag, formatTime, plural } from '../format'
import { saveText } from '../sharing/save-text'
import IndexTable from './IndexTable.vue'
import VerdictMark from './VerdictMark.vue'
import { useVerifications } from './verifications'

const props = defineProps<{ verification: Verification }>()

const FORMATS: ReportFormat[] = ['html', 'json', 'csv']
const verifications = useVerifications()
const attempt = useAttempt()
const verdict = computed(() => props.verification.summary)
const running = computed(() => props.verification.state === 'running')

const facts = computed(() => {
  const { options, startedAt, endedAt, progress, servers, rejects } = props.verification
  return [
    formatTime(startedAt),
    running.value && progress.total > 0 && `${formatCount(progress.done)} of about ${formatCount(progress.total)}`,
    !running.value && endedAt && `took ${formatLag(endedAt - startedAt)}`,
    options.rowsPerSecond && `at most ${formatCount(options.rowsPerSecond)} rows/s`,
    rejects > 0 && plural(rejects, 'reject'),
    !running.value && [...new Set(servers.map(({ product, version }) => `${product} ${version}`))].join(' and '),
  ]
    .filter(Boolean)
    .join(' · ')
})

async function saveReport(format: ReportFormat, mask: boolean): Promise<boolean> {
  const { id, task, startedAt } = props.verification
  const stamp = new Date(startedAt).toISOString().slice(0, 19).replaceAll(':', '')
  return saveText(`${task}-verification-${stamp}.${format}`, await engine.renderReport(id, format, mask))
}

const reports = computed((): MenuItem[] => [
  ...(props.verification.options.mask ? [true] : [false, true]).flatMap((mask, group) =>
    FORMATS.map((format, at) => ({
      label: format.toUpperCase() + (mask ? ', values masked' : ''),
      divided: group > 0 && at === 0,
      run: () => attempt(() => saveReport(format, mask), 'Saved the report.'),
    })),
  ),
  {
    label: 'Copy the command that repeats it',
    divided: true,
    run: () => attempt(() => navigator.clipboard.writeText(props.verification.command), 'Copied.'),
  },
])
</script>

<template>
  <section class="card" aria-label="Result">
    <div class="stack card-body top">
      <div class="row heading">
        <span class="emblem" :class="`tone-${verdict.tone}`"><VerdictMark :tone="verdict.tone" :size="20" /></span>
        <div class="grow">
          <h2 aria-live="polite">{{ verdict.headline }}</h2>
          <p class="break">{{ verdict.coverage }}</p>
          <p class="small muted num">{{ facts }}</p>
        </div>
        <div class="row">
          <NButton v-if="running" @click="attempt(() => engine.cancelVerification(verification.id))">Cancel</NButton>
          <NButton
            v-else-if="verification.state !== 'finished'"
            type="primary"
            :disabled="verifications.running"
            @click="attempt(() => verifications.start(verification.options, verification.id))"
            >Resume the check</NButton
          >
          <ActionMenu v-if="!running" text size="medium" label="Report" :items="reports" />
        </div>
      </div>
      <ProgressBar
        v-if="verification.state !== 'finished'"
        :value="verification.progress.done / Math.max(1, verification.progress.total)"
        :tone="running ? 'accent' : 'neutral'"
        label="Progress of the check"
      />
      <NoticeBox
        v-if="verdict.repair"
        role="status"
        :tone="verdict.repair.left.length ? 'warn' : 'ok'"
        :title="verdict.repair.done"
      >
        <p v-for="line in verdict.repair.left" :key="line">{{ line }}</p>
      </NoticeBox>
      <ProblemNote v-if="verification.problem && verification.state === 'failed'" :problem="verification.problem" />
    </div>
    <IndexTable
      v-if="verification.indices.length"
      :indices="verification.indices"
      :counts-only="verification.options.level === 'counts'"
    />
  </section>
</template>

<style scoped>
.top:not(:last-child) {
  border-bottom: 1px solid var(--border);
}
.heading {
  gap: 14px;
}
.emblem {
  width: 40px;
}
h2 {
  font-size: 16px;
  letter-spacing: -0.01em;
}
</style>
