<script setup lang="ts">
import { LoaderCircle } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed } from 'vue'
import type { TargetSpecOf, Task } from '../../../engine/api'
import NoticeBox from '../../components/NoticeBox.vue'
import ProblemNote from '../../components/ProblemNote.vue'
import { addressOf } from '../../connections/presets'
import { targetCan } from '../../engine-client/capabilities'
import { formatCompact, formatCount, formatDuration, plural } from '../../format'
import { indexNoun } from '../../mapping/vocabulary'
import { useConnections } from '../../stores/connections'
import { useTasks } from '../../stores/tasks'
import { useWizard } from '../context'
import EditImpact from './EditImpact.vue'
import FigureRow from './FigureRow.vue'
import IndexList from './IndexList.vue'
import RebuildNotice from './RebuildNotice.vue'
import TaskOptions from './TaskOptions.vue'
import { errorsOf, findingsOf, rebuildsOf, stopperOf } from './verdict'

const { task, base, step, check } = useWizard()
const connections = useConnections()
const tasks = useTasks()

const target = computed(() => task.value.target!)
const searchSpec = computed(() => targetCan(target.value).search && (target.value as TargetSpecOf<'elasticsearch'>))
const errors = computed(() => errorsOf(check.value))
const stopper = computed(() => stopperOf(check.value))
const failing = computed(() =>
  findingsOf(check.value).filter(({ id, level }) => id === 'rule-fails' && level === 'warning'),
)
const halted = computed(() => {
  const kind = base && tasks.named(base.name)?.status.state.kind
  return kind === 'paused' || kind === 'stopped' || kind === 'failed' ? kind : undefined
})
const production = computed(() => connections.matching({ role: 'target', spec: target.value })?.production)

const figures = computed(() => {
  const { indices, estimatedRows = 0, estimatedSeconds = 0 } = check.value ?? {}
  const shown = (text: string): string => (indices ? text : '…')
  return Object.entries({
    Tables: shown(formatCount(indices?.reduce((sum, { tables }) => sum + tables.length, 0) ?? 0)),
    [indexNoun(target.value.kind)[1]]: shown(formatCount(indices?.length ?? 0)),
    'Rows, estimated': shown(formatCompact(estimatedRows)),
    [base ? 'A full load, estimated' : 'Load, estimated']: shown(
      task.value.mode === 'follow' ? 'None' : formatDuration(Math.max(1, estimatedSeconds)),
    ),
  }).map(([label, value]) => ({ label, value }))
})
</script>

<template>
  <div class="page-body review">
    <div class="stack">
      <ProblemNote v-if="check.problem" :problem="check.problem">
        <NButton size="small" :loading="check.busy" @click="check.run()">Try again</NButton>
      </ProblemNote>
      <NoticeBox
        v-else-if="errors.length"
        tone="danger"
        role="alert"
        :title="stopper ? 'This edit cannot be saved' : `The pre-check found ${plural(errors.length, 'problem')}`"
      >
        {{ stopper ? `${stopper.subject}: ${stopper.title}` : errors[0]!.title }}
        <template #actions><NButton size="small" @click="step = 'precheck'">Show</NButton></template>
      </NoticeBox>
      <NoticeBox
        v-if="failing.length && !stopper"
        tone="warn"
        :title="`Rows of ${failing.length > 1 ? plural(failing.length, 'table') : failing[0]!.subject} will be rejects`"
      >
        {{ failing[0]!.title }}
        <template #actions><NButton size="small" @click="step = 'precheck'">Show</NButton></template>
      </NoticeBox>
      <RebuildNotice
        v-for="change in stopper ? [] : rebuildsOf(check.value).slice(0, 5)"
        :key="change.index"
        :task="task as Task"
        :change="change"
      />
      <NoticeBox v-if="halted && !stopper" :title="`The task ${halted === 'failed' ? 'has' : 'is'} ${halted}`">
        The edit waits until you start it. The documents stay as they are until then.
      </NoticeBox>
      <NoticeBox v-if="production" tone="production" title="The target is marked as production" />

      <EditImpact v-if="check.value" :checked="check.value" />
      <FigureRow class="card" :figures="figures" />

      <section class="card" aria-labelledby="wizard-touched">
        <div class="card-head">
          <h2 id="wizard-touched" class="nowrap">What will be touched</h2>
          <span class="muted truncate">on {{ addressOf(target) }}</span>
        </div>
        <IndexList v-if="check.value" :checked="check.value" />
        <p v-else-if="!check.problem" class="card-body row muted" role="status">
          <LoaderCircle :size="16" class="spin" />Checking both servers…
        </p>
        <ul class="small muted also">
          <li>
            {{ Object.values(task.sources).map(addressOf).join(', ') }} is only read: no table locks, helper tables or
            writes.
          </li>
          <template v-if="searchSpec">
            <li v-if="!searchSpec.plainIndex">
              A new index is created as <code>name-000001</code>, behind its name as an alias.
            </li>
            <li>Each index gets a longer <code>gc_deletes</code>, so that a late write cannot undo a delete.</li>
            <li>
              During a large load, a new index refreshes only when it is searched (<code>search.idle.after</code>).
            </li>
            <li>
              One document in <code>{{ searchSpec.leaseIndex ?? 'millrace_runs' }}</code> records which run may write.
            </li>
          </template>
        </ul>
      </section>
    </div>
    <TaskOptions />
  </div>
</template>

<style scoped>
.review {
  display: grid;
  grid-template-columns: minmax(0, 1fr) clamp(360px, 38%, 520px);
  grid-auto-rows: max-content;
  gap: 12px;
  align-items: start;
  padding-top: 0;
  padding-bottom: 14px;
}
.also {
  margin-top: -1px;
  padding: 10px 16px 12px 32px;
  border-top: 1px solid var(--border);
}
.also code {
  font-size: 11px;
}
</style>
