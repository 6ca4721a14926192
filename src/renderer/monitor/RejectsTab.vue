<script setup lang="ts">
import { CircleCheck, RotateCw, ScanSearch } from '@lucide/vue'
import { NButton } from 'naive-ui'
import { computed, ref, shallowRef, watch } from 'vue'
import type { Reject, TaskSummary } from '../../engine/api'
import { useAttempt } from '../app/attempt'
import EmptyState from '../components/EmptyState.vue'
import IconButton from '../components/IconButton.vue'
import PagerBar from '../components/PagerBar.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { engine, onEngineUp } from '../engine-client/client'
import { useRequest } from '../engine-client/request'
import { formatAgo, formatTime, plural } from '../format'
import { useApp } from '../stores/app'
import { isLive } from '../tasks/health'
import InspectDialog from '../verification/InspectDialog.vue'

const props = defineProps<{ summary: TaskSummary }>()

const PAGE = 50
const app = useApp()
const attempt = useAttempt()
const name = computed(() => props.summary.task.name)
const offset = ref(0)
const inspecting = ref(false)
const chosen = shallowRef<Reject>()

const page = useRequest(() => engine.listRejects(name.value, offset.value, PAGE))
onEngineUp(page.run)
// A retry that fails again leaves the count as it was, so the page follows every status.
watch(
  () => props.summary.status,
  () => page.busy || page.run(),
)
watch(offset, () => page.run())

function retry(only?: Reject): Promise<void> {
  const keys = only && [{ index: only.index, table: only.table, key: only.key }]
  const done = isLive(props.summary.status.state)
    ? 'Reading again from the source.'
    : 'They are retried when the task next runs.'
  return attempt(() => engine.retryRejects(name.value, keys), done)
}
</script>

<template>
  <ProblemNote v-if="page.problem" :problem="page.problem" />
  <section v-else-if="page.value" class="card" aria-label="Rejected rows">
    <template v-if="page.value.total">
      <div class="card-head">
        <h2>{{ plural(page.value.total, 'rejected row') }}</h2>
        <span class="grow muted">A retry reads the row again. Any later successful write clears it too.</span>
        <NButton size="small" @click="retry()"
          ><template #icon><RotateCw :size="14" /></template>Retry all</NButton
        >
      </div>
      <table class="data-table">
        <thead>
          <tr>
            <th style="width: 26%">Row</th>
            <th>Why</th>
            <th>When</th>
            <th><span class="sr-only">Actions</span></th>
          </tr>
        </thead>
        <tbody>
          <tr v-for="reject in page.value.items" :key="`${reject.index} ${reject.table} ${reject.key}`">
            <th scope="row" class="break">
              <code>{{ reject.key }}</code>
              <p class="small muted">{{ reject.table }}</p>
            </th>
            <td class="break">
              {{ reject.message }}
              <p class="small muted">{{ reject.remedy }}</p>
            </td>
            <td class="muted nowrap" :title="formatTime(reject.at)">{{ formatAgo(reject.at, app.now) }}</td>
            <td class="num">
              <IconButton
                :icon="ScanSearch"
                :label="`Inspect ${reject.key}`"
                @click="((chosen = reject), (inspecting = true))"
              />
              <IconButton :icon="RotateCw" :label="`Retry ${reject.key}`" @click="retry(reject)" />
            </td>
          </tr>
        </tbody>
      </table>
    </template>
    <EmptyState
      v-else
      :icon="CircleCheck"
      title="No rejected rows"
      text="A row that cannot be written is listed here with the reason, and the others keep flowing."
    />
    <PagerBar v-model="offset" :total="page.value.total" :size="PAGE" />
  </section>
  <InspectDialog v-model:show="inspecting" :status="summary.status" :row="chosen" />
</template>

<style scoped>
tbody :is(th, td) {
  vertical-align: top;
}
</style>
